"""Survival by subtype in the validation cohorts: the pooled answer, and each cohort's part."""

from typing import Any

import pandas as pd

from subtype_assets.methods.transfer.order import expected_order, is_reversed
from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, Finding, Question, Section, Tabs, listing
from subtype_assets.report.figures.survival import draw_forest, forest_size
from subtype_assets.report.results import Results
from subtype_assets.report.sections.survival import (
    ALPHA,
    Wording,
    analysis_blocks,
    curves_figure,
    excess_events,
    headline,
)

_POOLED = "pooled"
_EVIDENCE = "independent"
_STRAYS = (
    "A group was compared in a cohort if it had 30 patients there, or 5 and half of its share in "
    "discovery. "
)


def replication(found: Section, results: Results) -> None:
    """Add to the validation section."""
    analyses = results.table("survival_tests", test="logrank", evidence=_EVIDENCE)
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
        panels[row.endpoint] = _blocks(results, analysis, own)
        if row.is_primary:
            text = _answer(results, analysis, len(own))
            found.findings.append(Finding(Question.ELSEWHERE, text))
    found.blocks += [Tabs(panels)] if len(panels) > 1 else next(iter(panels.values()))
    has_strays = results.table("recurrence", is_compared=False)["patients"].any()
    compared = _STRAYS if has_strays else ""
    found.methods.append(
        "In validation, survival was compared in each cohort and in all together, stratified by "
        f"cohort. The pooled test of {pooled['endpoint'].iloc[0]} is primary; the others are "
        f"adjusted for false discoveries. {compared}Heterogeneity is Cochran's Q, with "
        "random-effects ratios (DerSimonian and Laird 1986)."
    )


def _blocks(results: Results, analysis: dict[str, Any], cohorts: pd.DataFrame) -> list[Block]:
    if len(cohorts) < 2:
        return analysis_blocks(results, analysis)
    headings = {"cohort": "Cohort", "patients": "Patients", "events": "Events"}
    tests = listing(
        "The log-rank test in each cohort.", cohorts, headings | {"p_value": "p", "fdr": "FDR"}
    )
    curves: dict[str, list[Block]] = {
        cohort: [curves_figure(results, analysis | {"cohort": cohort})]
        for cohort in cohorts["cohort"]
    }
    together = analysis_blocks(results, analysis)
    return [*_forest(results, analysis), tests, Tabs({"All cohorts": together} | curves)]


def _forest(results: Results, analysis: dict[str, Any]) -> list[Figure]:
    ratios = results.table(
        "hazard_ratios", endpoint=analysis["endpoint"], evidence=_EVIDENCE, variable="subtype"
    )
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
    columns = ["label", "hr", "lower", "upper", "colour", "note", "is_heading"]
    caption = "Unadjusted hazard ratios in each cohort, and pooled by a Cox model stratified by "
    return [
        Figure(
            words.file_name("validation_forest", analysis["endpoint"]),
            f"{caption}cohort. {words.evidence_text(_EVIDENCE)}",
            draw_forest,
            {
                "rows": pd.DataFrame(rows).reindex(columns=columns),
                "axis_name": f"Hazard ratio for {words.shorten(analysis['endpoint'], 16)}",
            },
            forest_size(len(rows)),
        )
    ]


def _answer(results: Results, analysis: dict[str, Any], cohorts: int) -> str:
    """A significant difference has held only if discovery is known to order the groups alike."""
    details, (verdict, order) = [], _held(results, analysis)
    ratios = results.table("hazard_ratios", model="unadjusted", **analysis)
    if len(ratios) == 1:
        row = ratios.iloc[0]
        ratio = words.ratio_text(row["hr"], row["lower"], row["upper"])
        details.append(f"The hazard ratio of {row['level']} against {row['reference']} is {ratio}.")
    spread = results.table("survival_tests", test="heterogeneity", **analysis)
    if len(differing := spread.loc[spread["fdr"] < ALPHA, "term"]):
        details.append(f"The cohorts disagree on {words.join(differing)}.")
    place = f" in {words.count(cohorts, 'cohort')}{' together' if cohorts > 1 else ''}"
    return headline(results, analysis, Wording(verdict, place, order, details))


def _held(results: Results, analysis: dict[str, Any]) -> tuple[str, str]:
    """The verdict on a significant difference, and how its order compares with discovery's."""
    here, ranks = excess_events(results, analysis), pd.Series()
    if results.has("risk_order"):
        order = results.table("risk_order", endpoint=analysis["endpoint"])
        ranks = order.set_index("subtype")["rank"]
    has_turned = is_reversed(here, ranks)
    if has_turned is None:
        return "Not confirmed", f"; discovery gives those two no order for {analysis['endpoint']}"
    there = expected_order(here, ranks)
    theirs, ours = (there.idxmax(), there.idxmin()), (here.idxmax(), here.idxmin())
    if theirs == ours:
        return "Yes", ", as in discovery"
    if theirs == ours[::-1]:
        return "No", "; in discovery those two were the other way round"
    told = f"; in discovery, of these {results.nouns}, {theirs[0]} fared worst and {theirs[1]} best"
    if has_turned:
        return "No", f"{told}, and one of those pairs has changed places"
    return "Yes", f"{told}, and both pairs keep their order"
