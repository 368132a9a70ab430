"""Clinical variables and known classes by subtype."""

import numpy as np
import pandas as pd

from subtype_assets.methods.error_rates import FDR
from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, Listing, Section, alternatives, listing
from subtype_assets.report.characteristics import table_one
from subtype_assets.report.figures.grids import draw_abundance
from subtype_assets.report.results import Results
from subtype_assets.report.sections.across_cohorts import clinical_numbers, pairs_replicated

_MOST_ROWS = 24


def section(results: Results) -> Section | None:
    tests = results.table("clinical_tests", cohort="discovery")
    screen = results.table("clinical_screen", cohort="discovery")
    if not len(tests):
        needs = {"Clinical profile": "It needs a `clinical` table with baseline variables."}
        blocks = _tables_one(results) + _known_classes(results)
        return Section("Clinical profile", blocks, skipped=needs)
    screen = screen.sort_values("p_value")
    named = [results.settings["guide"], *results.settings["covariates"]]
    leading = list(dict.fromkeys(n for n in [*named, *screen["variable"]] if n))
    blocks = [
        *_circular(results),
        *_tables_one(results),
        *_references(results),
        *_abundance(results, tests, leading),
        *clinical_numbers(results),
        listing(
            "Tests of every clinical variable across all groups.",
            screen.assign(test=screen["test"].str.replace("_", " ")),
            {
                "variable": "Variable",
                "test": "Test",
                "patients": "Patients",
                "p_value": "p",
                "fdr": "FDR",
            },
        ),
        listing(
            "Clinical variables in each group against the rest: counts for a level, the median for "
            "a number.",
            tests.sort_values("p_value").astype({"observed": "Int64"}),
            {
                "variable": "Variable",
                "level": "Level",
                "subtype": "Group",
                "observed": "Observed",
                "expected": "Expected",
                "median": "Median",
                "z": "Z",
                "fdr": "FDR",
            },
        ),
    ]
    if len(pairs := results.table("clinical_pairs", cohort="discovery")):
        caption = "Numeric clinical variables in each pair of groups, by the rank-sum test."
        headings = {"variable": "Variable", "subtype": "Group", "other": "Other"}
        headings |= {"superiority": "Chance of the higher value", "p_value": "p", "fdr": "FDR"}
        blocks.append(listing(caption, pairs.sort_values("p_value"), headings))
    return Section(
        "Clinical profile",
        blocks + pairs_replicated(results) + _known_classes(results),
        [
            f"{words.count(len(screen), 'clinical variable')} were compared across groups by "
            "chi-square or Kruskal-Wallis tests, and each group with the rest by a Z-score under "
            "permutation of the labels, with false discovery rates."
        ],
    )


def table_one_of(results: Results, cohort: str = "discovery") -> Listing | None:
    """The patients of discovery or of a validation cohort, overall and by group."""
    rows = results.table("characteristics", cohort=cohort)
    if not len(rows):
        return None
    tests = results.table("clinical_screen", cohort=cohort)
    p_values = dict(zip(tests["variable"], tests["p_value"], strict=True))
    caption = (
        f"Characteristics of the patients in {cohort}, overall and by {results.noun}, with "
        "unadjusted chi-square or Kruskal-Wallis tests."
    )
    name = "table_1" if cohort == "discovery" else words.file_name("table_1", cohort)
    return table_one(caption, rows, "subtype", results.groups, p_values, name=name)


def _tables_one(results: Results) -> list[Block]:
    tables = {c: table_one_of(results, c) for c in ["discovery", *results.under("validation")]}
    return alternatives({cohort: [table] for cohort, table in tables.items() if table})


def _references(results: Results) -> list[Block]:
    rows = results.table("reference_characteristics")
    panels: dict[str, list[Block]] = {}
    for cohort, own in rows.groupby("cohort", sort=False) if len(rows) else ():
        caption = f"Characteristics of the references and the cases in {cohort}."
        name, roles = words.file_name("references", cohort), ["References", "Cases"]
        own = own.assign(role=own["role"].str.capitalize())
        panels[f"References in {cohort}"] = [
            table_one(caption, own, "role", roles, None, False, name)
        ]
    return alternatives(panels)


def _circular(results: Results) -> list[Block]:
    if not results.has("clustered_variables"):
        return []
    names = words.join(results.table("clustered_variables")["variable"])
    return [
        f"The groups were made from {names}, or from near-copies. Tests on those only describe "
        "them, here and in every "
        "other cohort: their p-values are no evidence."
    ]


def _abundance(results: Results, tests: pd.DataFrame, variables: list[str]) -> list[Block]:
    """The leading categorical variables, whole, as far as the figure has room."""
    cells = tests.dropna(subset="level")
    levels = cells.groupby("variable")["level"].nunique().reindex(variables).dropna()
    shown = levels[levels <= 8].cumsum().loc[lambda rows: rows <= _MOST_ROWS]
    if not len(shown):
        return []
    cells = pd.concat(cells[cells["variable"] == name] for name in shown.index)
    total = cells.groupby(["variable", "level"])["patients"].transform("sum")
    share = cells["expected"] / cells["patients"]
    variance = share * (1 - share) / cells["patients"] * (total - cells["patients"]) / (total - 1)
    drawn = cells[["subtype"]].assign(
        label=cells["variable"].map(lambda name: words.shorten(name)) + ": " + cells["level"],
        observed=cells["observed"] / cells["patients"],
        expected=share,
        margin=1.96 * np.sqrt(variance),
        is_marked=cells["fdr"] < FDR,
    )
    caption = (
        "Observed share of each level (dot; filled if FDR < 0.05) against the 95% range that "
        "chance would give (grey bar)."
    )
    data = {"cells": drawn, "colours": results.colours}
    return [Figure("clinical", caption, draw_abundance, data, (7.0, 0.8 + 0.2 * shown.iloc[-1]))]


def _known_classes(results: Results) -> list[Block]:
    blocks: list[Block] = []
    for row in (
        results.table("agreement")
        .dropna(subset=["ari"] if results.has("agreement") else [])
        .itertuples()
    ):
        caption = (
            f"{row.variable} by group: adjusted Rand index {row.ari:.2f}, NMI {row.nmi:.2f}, "
            f"purity {row.purity:.0%}, in {row.patients:,} patients."
        )
        if row.is_guide:
            caption += (
                " As the guide it could steer the result, so this is no independent evidence."
            )
        if pd.notna(row.classifier_accuracy):
            caption += (
                f" K-means alone recovers it in {row.unsupervised_accuracy:.0%} of patients, and "
                f"a cross-validated linear classifier in {row.classifier_accuracy:.0%}."
            )
        counts = results.table("known_classes", variable=row.variable)
        crossed = counts.pivot(index="level", columns="subtype", values="patients")
        blocks.append(Listing(caption, crossed.rename_axis("Level").reset_index()))
    return blocks
