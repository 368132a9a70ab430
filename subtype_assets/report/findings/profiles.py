"""What marks each group. The same data made the groups, so none of this tests them."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.transfer.model import LEAST_LOCKED
from subtype_assets.report import words
from subtype_assets.report.findings.record import Finding, Topic
from subtype_assets.report.results import Results

BURDENS = {
    "mutations_per_megabase": "Mutations per megabase",
    "mutations_in_panel": "Mutations in the genes that every panel covers",
    "fraction_altered": "Fraction of the genome altered",
}


_MARKED = 1.5  # times the other patients' perturbation, and the references'


_GENE_SET_FDR = 0.1

_Marks = Iterator[tuple[Any, str]]


def findings(results: Results) -> Iterator[Finding]:
    kinds = {
        "clinical_tests": _clinical,
        "mutation_tests": _mutations,
        "burden_tests": _burdens,
        "markers": _markers,
        "enrichment": _gene_sets,
        "immune_tests": _immune,
        "drug_tests": _drugs,
        "perturbations": _perturbed,
    }
    too_few = results.table("subtypes").query(f"patients < {LEAST_LOCKED}")["subtype"].tolist()
    for table, describe in kinds.items():
        for group, text in describe(results) if results.has(table) else []:
            if group in too_few:
                continue
            yield Finding(
                Topic.MARKS,
                table.removesuffix("_tests"),
                text,
                subtype=group,
                groups=[group],
                population="discovery",
            )


def _clinical(results: Results) -> _Marks:
    """Each group's strongest variables, from those that the study names if there are any."""
    tests = results.table("clinical_tests", cohort="discovery")
    named = tests["variable"].isin([results.settings["guide"], *results.settings["covariates"]])
    found = tests[named] if named.any() else tests
    found = found[(found["fdr"] < ALPHA) & (found["level"].isna() | (found["z"] > 0))]
    found = found.sort_values("z", key=abs, ascending=False)
    for group, rows in found.drop_duplicates(["subtype", "variable"]).groupby("subtype"):
        marks = [
            f"{row.variable} {'high' if row.z > 0 else 'low'} (median {words.number(row.median)})"
            if pd.isna(row.level)
            else f"{row.variable} {row.level} ({row.observed / row.patients:.0%})"
            for row in rows.head(3).itertuples()
        ]
        yield group, f"{', '.join(marks)}."


def _mutations(results: Results) -> _Marks:
    """A heavily mutated group is enriched for every long gene, so a gene must survive that too."""
    tests = results.table("mutation_tests").sort_values(["p_value", "gene"])
    found = tests[(tests["fdr"] < ALPHA) & (tests["z"] > 0) & (tests["z_given_burden"] > 2)]
    for group, rows in found.groupby("subtype"):
        genes = (f"{r.gene} ({r.observed / r.patients:.0%})" for r in rows.head(3).itertuples())
        yield group, f"Mutated more often: {', '.join(genes)}."


def _burdens(results: Results) -> _Marks:
    tests = results.table("burden_tests").sort_values(["median", "subtype"])
    highest = tests.drop_duplicates("measure", keep="last")
    for row in highest[(highest["fdr"] < ALPHA) & (highest["z"] > 0)].itertuples():
        yield row.subtype, f"{BURDENS[row.measure]}: highest, median {words.number(row.median)}."


def raised_features(results: Results) -> pd.DataFrame:
    """The rows of `markers` in which a group is above all others, the leading ones first."""
    markers = results.table("markers").sort_values(["subtype", "rank"], kind="stable")
    raised = markers[markers["other"].isna() & (markers["direction"] == "up")]
    return raised[raised["is_highest"]]


def _markers(results: Results) -> _Marks:
    has_several_views = results.table("markers")["view"].nunique() > 1
    for group, rows in raised_features(results).query("is_marker").groupby("subtype"):
        held = sorted(rows["view"].value_counts().index[:3])
        most = 3 if len(held) == 1 else 2
        parts = [
            ", ".join(_spelled(results, view, rows.loc[rows["view"] == view, "feature"].head(most)))
            + (f" ({view})" if has_several_views else "")
            for view in held
        ]
        yield group, f"Markers: {'; '.join(parts)}."


def _spelled(results: Results, view: str, features: pd.Series) -> pd.Series:
    """In words, if the view is a questionnaire's scales."""
    return features.map(names) if (names := results.scale_names(view)) else features


def _gene_sets(results: Results) -> _Marks:
    table = results.table("enrichment")
    raised = table[(table["fdr"] < _GENE_SET_FDR) & (table["nes"] > 0)]
    for group, rows in raised.sort_values("nes", ascending=False).groupby("subtype"):
        yield group, f"Raised: {', '.join(map(_plain, rows['gene_set'][:2]))}."


def _plain(name: str) -> str:
    return re.sub("^(HALLMARK|GOBP|REACTOME|WP|KEGG)_", "", name).replace("_", " ").lower()


def _immune(results: Results) -> _Marks:
    for group, names in _leading(results.table("immune_tests", kind="cell_type"), 1, 2):
        yield group, f"Larger estimated share of {names}."
    for group, names in _leading(results.table("immune_tests", kind="checkpoint"), 1, 3):
        yield group, f"Checkpoint genes raised: {names}."


def _drugs(results: Results) -> _Marks:
    tests = results.table("drug_tests")
    with_accuracy = tests.assign(
        name=[f"{r.drug} (Spearman {r.cv_spearman:.2f} in cell lines)" for r in tests.itertuples()]
    )
    for group, names in _leading(with_accuracy, -1, 1):
        yield group, f"Predicted, untested in patients: more sensitive to {names}."


def _leading(tests: pd.DataFrame, sign: int, most: int) -> _Marks:
    """For each group, the names in which it is most clearly high (or low, -1)."""
    found = tests[(tests["fdr"] < ALPHA) & (sign * tests["z"] > 0)].sort_values(["p_value", "name"])
    for group, rows in found.groupby("subtype"):
        yield group, words.join(rows["name"].head(most))


def _perturbed(results: Results) -> _Marks:
    """Among thousands of genes some stand out in any cut of a continuum, so only for subtypes."""
    if not len(results.table("structure", verdict="subtypes")):
        return
    sizes = results.table("perturbations")
    sizes = sizes.assign(ratio=sizes["perturbation"] / sizes["in_others"].clip(lower=1))
    marked = sizes[sizes["ratio"] >= _MARKED].sort_values(["ratio", "gene"], ascending=False)
    for group, rows in marked.groupby("subtype"):
        yield group, f"Most perturbed: {', '.join(rows['gene'].head(3))}."
