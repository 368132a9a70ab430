"""Rates of a binary response by subtype, for the sections on discovery and on validation."""

from typing import Any

from subtype_assets.report import endpoint_words, words
from subtype_assets.report.blocks import Block, Figure, listing
from subtype_assets.report.figures.response import draw_rates, rates_size
from subtype_assets.report.palette import MUTED
from subtype_assets.report.results import Results

METHOD = (
    "Response was compared by the Cochran-Mantel-Haenszel test with 10,200 permutations. Rates "
    "have Clopper-Pearson intervals. Unadjusted odds ratios and differences are Mantel and "
    "Haenszel's, the latter with Newcombe's interval in one cohort and Sato's in several; adjusted "
    "odds ratios are from logistic models (statsmodels)."
)


def rates_figure(results: Results, analysis: dict[str, Any], title: str, is_key: bool) -> Figure:
    rates = results.table("response_rates", **analysis).set_index("subtype")
    colours = results.colours | dict.fromkeys(sorted({*rates.index} - {*results.groups}), MUTED)
    caption = "Response rates with exact 95% intervals. "
    if endpoint_words.is_stratified(results, analysis["cohort"]):
        caption += "They are of all cohorts together; the test and the ratios compare within each. "
    data = {
        "rates": rates[["patients", "responders", "rate", "lower", "upper"]].reset_index(),
        "colours": {name: colour for name, colour in colours.items() if name in rates.index},
    }
    return Figure(
        words.file_name("response", *analysis.values()),
        caption + words.evidence_text(analysis["evidence"]),
        draw_rates,
        data | {"title": title, "endpoint": analysis["endpoint"]},
        rates_size(len(rates)),
        is_key=is_key,
    )


def rates_listing(results: Results, analysis: dict[str, Any]) -> Block:
    rates = results.table("response_rates", **analysis).sort_values("subtype")
    gaps = {
        row.level: f"{100 * row.difference:+.1f} ({100 * row.lower:.1f} to {100 * row.upper:.1f})"
        for row in results.table("response_differences", **analysis).dropna().itertuples()
    }
    for reference in results.table("response_differences", **analysis).get("reference", []):
        gaps[reference] = "reference"
    shown = rates.assign(
        rate=list(map(words.share_text, rates["rate"], rates["lower"], rates["upper"])),
        gap=[gaps.get(name, "–") for name in rates["subtype"]],
    )
    return listing(
        f"Rates of {words.endpoint(analysis['endpoint'])} by group, with 95% intervals. "
        "Differences are in percentage points."
        + endpoint_words.footnote(results, analysis["cohort"], analysis["endpoint"]),
        shown,
        {"subtype": "Group", "patients": "Patients", "responders": "Responders"}
        | {"rate": "Rate", "gap": "Difference"},
        words.file_name("response", *analysis.values()),
    )
