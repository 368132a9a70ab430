"""Outcomes by subtype in the validation cohorts: the pooled answer, and each cohort's part."""

from typing import Any

import pandas as pd

from subtype_assets.methods.survival.comparison import deciding
from subtype_assets.report import endpoint_words, words
from subtype_assets.report.blocks import Block, Figure, Listing, Section, Tabs, listing
from subtype_assets.report.figures.survival import draw_forest, forest_size
from subtype_assets.report.results import Results
from subtype_assets.report.sections.survival import (
    analysis_blocks,
    curves_figure,
    methods_text,
    ratios_of,
)

_POOLED = "pooled"
_EVIDENCE = "independent"
_STRAYS = (
    "A group was compared in a cohort if it had 30 patients there, or 5 and half of its share in "
    "discovery. "
)


def replication(found: Section, results: Results) -> None:
    """Add to the validation section."""
    analyses = deciding(results.table("survival_tests", evidence=_EVIDENCE))
    pooled = analyses[analyses["cohort"] == _POOLED] if len(analyses) else analyses
    if not len(pooled):
        needs = "It needs `endpoints` in a validation cohort whose patients get calls."
        found.skipped["Survival in validation cohorts"] = needs
        return
    panels: dict[str, list[Block]] = {}
    for row in pooled.itertuples():
        analysis = {"cohort": _POOLED, "endpoint": row.endpoint, "evidence": _EVIDENCE}
        own = analyses[(analyses["endpoint"] == row.endpoint) & (analyses["cohort"] != _POOLED)]
        own = own[own["patients"] > 0].sort_values("cohort")
        panels[words.endpoint(row.endpoint)] = _blocks(results, analysis, own)
    if results.has("replication"):
        pairs = results.table("replication")
        headings = {"endpoint": "Endpoint", "worse": "Worse in discovery", "better": "Better"}
        headings |= {"discovery_p_value": "p there", "outcome": "In validation", "p_value": "p"}
        caption = "Replication of each difference between two groups that discovery showed."
        shown = pairs.assign(outcome=pairs["outcome"].str.replace("_", " "))
        found.blocks.append(listing(caption, shown, headings))
    found.blocks += [Tabs(panels)] if len(panels) > 1 else next(iter(panels.values()))
    has_strays = results.table("recurrence", is_compared=False)["patients"].any()
    compared = _STRAYS if has_strays else ""
    if not len(results.table("survival_tests", cohort="discovery")):  # whose section says it
        found.methods.append(methods_text(results, pooled))
        found.skipped |= endpoint_words.left_out(results)
    found.methods.append(
        "In validation, outcomes were compared in each cohort and in all together, stratified by "
        f"cohort. The pooled test of {words.endpoint(pooled['endpoint'].iloc[0])} is primary; "
        f"the others are "
        f"adjusted for false discoveries. {compared}Heterogeneity is Cochran's Q, with "
        "random-effects ratios (DerSimonian and Laird 1986)."
    )


def _blocks(results: Results, analysis: dict[str, Any], cohorts: pd.DataFrame) -> list[Block]:
    if len(cohorts) < 2:
        return analysis_blocks(results, analysis)
    headings = {"cohort": "Cohort", "patients": "Patients", "events": "Events"}
    tests = listing(
        "The test in each cohort.",
        cohorts.assign(
            test=cohorts["test"].map(words.TESTS).map(words.capital),
            p_value=list(map(words.test_p_text, cohorts["test"], cohorts["p_value"])),
        ),
        headings | {"test": "Test", "p_value": "p", "fdr": "FDR"},
    )
    curves: dict[str, list[Block]] = {
        cohort: [curves_figure(results, analysis | {"cohort": cohort})]
        for cohort in cohorts["cohort"]
    }
    together = analysis_blocks(results, analysis)
    return [*_forest(results, analysis), tests, Tabs({"All cohorts": together} | curves)]


def _forest(results: Results, analysis: dict[str, Any]) -> list[Block]:
    ratios, kind = ratios_of(results, endpoint=analysis["endpoint"], evidence=_EVIDENCE)
    ratios = ratios[ratios["variable"] == "subtype"]
    tests = results.table("survival_tests", test="heterogeneity", **analysis).set_index("term")
    pooled = ratios[(ratios["cohort"] == _POOLED) & (ratios["model"] == "unadjusted")]
    rows: list[dict[str, Any]] = []
    for together in pooled.sort_values("level").to_dict("records"):
        same = ratios[ratios["term"] == together["term"]]
        contrast = f"{together['level']} vs {together['reference']}"
        heading = {"label": f"{results.noun} {contrast}", "is_heading": True}
        if contrast in tests.index:
            heading["note"] = f"heterogeneity {words.p_text(tests.loc[contrast, 'p_value'])}"
        own = same[(same["cohort"] != _POOLED) & (same["model"] == "unadjusted")]
        random = same[same["model"] == "random_effects"].assign(cohort="Random effects")
        colour = {"colour": results.colours[together["level"]]}
        rows += [
            heading,
            *own.sort_values("cohort").assign(label=own["cohort"]).to_dict("records"),
            together | colour | {"label": "Pooled", "note": words.p_text(together["p_value"])},
            *random.assign(label=random["cohort"], **colour).to_dict("records"),
        ]
    if not rows:
        return []
    endpoint = words.shorten(words.endpoint(analysis["endpoint"]))
    columns = ["label", "hr", "lower", "upper", "colour", "note", "is_heading"]
    caption = f"Unadjusted {kind}s in each cohort, and pooled with the cohorts as strata."
    return [
        Figure(
            words.file_name("validation_forest", analysis["endpoint"]),
            f"{caption} {words.evidence_text(_EVIDENCE)}",
            draw_forest,
            {
                "rows": pd.DataFrame(rows).reindex(columns=columns),
                "axis_name": f"{words.capital(kind)} for {endpoint}",
            },
            forest_size(len(rows)),
        ),
        _as_text(
            words.file_name("ratios_by_cohort", analysis["endpoint"]),
            f"{words.capital(kind)}s for {endpoint}, by cohort. They are unadjusted.",
            rows,
        ),
    ]


def _as_text(name: str, caption: str, rows: list[dict[str, Any]]) -> Listing:
    """The rows of a forest plot."""
    table = pd.DataFrame(rows)
    is_heading = table["is_heading"].notna()
    table = table.assign(compared=table["label"].where(is_heading).ffill())[~is_heading]
    table = table.astype({"patients": "Int64", "events": "Int64"}).assign(
        ratio=list(map(words.ratio_text, table["hr"], table["lower"], table["upper"]))
    )
    headings = {"compared": "Compared", "label": "In", "ratio": "Ratio (95% interval)"}
    return listing(caption, table, headings | {"patients": "Patients", "events": "Events"}, name)
