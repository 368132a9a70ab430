"""Other people's classifiers beside the study's subtypes."""

from typing import Any

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, Listing, Section, Tabs
from subtype_assets.report.figures.survival import curves_size, draw_curves
from subtype_assets.report.results import Results

_RULES = {
    "pearson": "the highest Pearson correlation with its centroids",
    "spearman": "the highest Spearman correlation with its centroids",
    "template": "the nearest template (Hoshida 2010), with p from 1,000 draws of genes",
}
_CENTRES = {
    "median": "centred on its median",
    "mean": "centred on its mean",
    "z": "standardised",
    "robust": "scaled to its central 95%",
}


def section(results: Results) -> Section | None:
    if not (names := results.under("published_calls")):
        return None
    methods = [_method(name, results.summary(f"published_calls/{name}")) for name in names]
    panels = {n: [text, *_blocks(results, n)] for n, text in zip(names, methods, strict=True)}
    agreement = ["Agreement with the groups is the adjusted Rand index."]
    return Section("Published classifiers", [Tabs(panels)], [*methods, *agreement])


def _method(name: str, summary: dict[str, Any]) -> str:
    text = (
        f"The classifier {name} ({summary['genes']:,} genes) called by {_RULES[summary['rule']]}."
    )
    is_alone = summary["centre"] == "none" or summary["centre_on"]
    if summary["rule"] == "template":
        text += f" There is no call if {'p' if is_alone else 'the FDR'} exceeds 0.05."
    if summary["min_score"] is not None:
        text += f" There is no call below {summary['min_score']:g}."
    if summary["centre"] == "none":
        return f"{text} Genes were not centred, so no call depends on another patient."
    text += f" Each gene was {_CENTRES[summary['centre']]} in "
    if summary["centre_on"]:
        return f"{text}{summary['centre_on']}, so no call elsewhere depends on another patient."
    return f"{text}each cohort, so a call depends on the other patients there."


def _blocks(results: Results, name: str) -> list[Block]:
    summary = results.summary(f"published_calls/{name}")
    calls = results.table("published_calls", classifier=name)
    measured = [f"{share:.0%} in {cohort}" for cohort, share in summary["coverage"].items()]
    blocks: list[Block] = [
        f"It called {calls['subtype'].count():,} of {words.count(len(calls), 'patient')}. Of its "
        f"genes, these were measured: {words.join(measured)}."
    ]
    overlap = results.table("published_overlap", classifier=name)
    for cohort in sorted(set(overlap["cohort"]), key=lambda own: (own != "discovery", own)):
        rows = overlap[overlap["cohort"] == cohort]
        counts = pd.crosstab(rows["subtype"], rows["level"], rows["patients"], aggfunc="sum")
        caption = f"Patients in {cohort}. The adjusted Rand index is {rows['ari'].iloc[0]:.2f}."
        table = counts.fillna(0).astype(int).rename_axis(index="Subtype", columns=None)
        called = f"against_{name}" if cohort == "discovery" else f"against_{name}_{cohort}"
        blocks.append(Listing(caption, table.reset_index(allow_duplicates=True), name=called))
        tests = results.table("published_tests", classifier=name, cohort=cohort)
        blocks += [
            _curves(results, test, summary["classes"]) for test in tests.iloc[:1].itertuples()
        ]
    return blocks


def _curves(results: Results, test: Any, classes: list[str]) -> Figure:
    analysis = {"classifier": test.classifier, "cohort": test.cohort, "endpoint": test.endpoint}
    curves = results.table("published_curves", **analysis).rename(columns={"level": "subtype"})
    return Figure(
        words.file_name("published", *analysis.values()),
        f"Outcome by published class in {test.cohort}. The test is exploratory, and not adjusted.",
        draw_curves,
        {
            "curves": curves,
            "colours": results.colours_of(classes),
            "title": f"{test.classifier}: {words.TESTS[test.test]}, {words.p_text(test.p_value)}",
            "endpoint": test.endpoint,
        },
        curves_size(curves["subtype"].nunique()),
    )
