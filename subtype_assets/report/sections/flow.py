"""The patient-flow diagram: who entered each cohort, who was left out, and who was analysed."""

from textwrap import wrap

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Figure, Section, listing
from subtype_assets.report.fates import fates_of
from subtype_assets.report.figures.trial import FLOW_CHARACTERS, draw_flow, flow_size
from subtype_assets.report.results import Results

_MOST_COHORTS = 30
_MOST_LINES = 6


def section(results: Results) -> Section | None:
    if not (results.has("survival_tests") or results.has("trials")):
        return None
    fates, cohorts = fates_of(results), results.table("study_cohorts")
    cohorts = cohorts.sort_values(["role", "cohort"])
    rows = [
        _boxes(results, row.cohort, row.role, fates[fates["cohort"] == row.cohort])
        for row in cohorts.head(_MOST_COHORTS).itertuples()
    ]
    caption = (
        "Each cohort's patients, those left out, those with a group, and their follow-up. A trial "
        "starts from its clinical table, and any other cohort from the patients with a sample."
    )
    if len(cohorts) > _MOST_COHORTS:
        caption += f" The first {_MOST_COHORTS} of {len(cohorts)} cohorts are drawn."
    fate = ("left out: " + fates["reason"]).fillna(
        f"{results.noun} " + fates["subtype"].astype("string")
    )
    counts = fates.assign(fate=fate).groupby(["cohort", "fate"]).size().reset_index(name="patients")
    headings = {"cohort": "Cohort", "fate": "What became of them", "patients": "Patients"}
    figure = Figure("flow", caption, draw_flow, {"cohorts": rows}, flow_size(rows))
    caption = "Disposition of patients, by cohort. Each is counted once."
    return Section("Patient flow", [figure, listing(caption, counts, headings)])


def _boxes(results: Results, cohort: str, role: str, fates: pd.DataFrame) -> list[list[str]]:
    grouped = fates.dropna(subset="subtype")
    sizes = grouped["subtype"].value_counts().sort_index()
    if role == "discovery":
        part = f"{len(results.table('labels', cohort=cohort)):,} in discovery"
    else:
        part = "for validation"
    boxes = [
        [words.shorten(cohort, 19), words.count(len(fates), "patient"), part],
        [f"{len(fates) - len(grouped):,} left out", *_counts(fates["reason"])],
        [
            f"{len(grouped):,} with a {results.noun}",
            ", ".join(f"{name}\xa0{size:,}" for name, size in sizes.items()),
            *_counts(grouped["arm"]),
        ],
        ["Followed up", *_followed(results, cohort, role, len(grouped))],
    ]
    return [
        [part for line in lines for part in wrap(line, width, subsequent_indent="   ", max_lines=8)]
        for lines, width in zip(boxes, FLOW_CHARACTERS, strict=True)
    ]


def _counts(values: pd.Series) -> list[str]:
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    lines = [f"{count:,} {name}" for name, count in counts.head(_MOST_LINES).items()]
    return lines + [f"{counts.iloc[_MOST_LINES:].sum():,} others"] * (len(counts) > _MOST_LINES)


def _followed(results: Results, cohort: str, role: str, grouped: int) -> list[str]:
    """From the tests that count these patients; discovery cohorts may only be counted together."""
    tests = results.table("survival_tests")
    if not len(tests):
        return ["no endpoint"]
    tests = tests[tests["evidence"] != "cross_validated"]
    together = len(results.table("study_cohorts", role=role)) > 1
    for name in [cohort, *["discovery"] * (role == "discovery")]:
        for test in (["subtype_within_arms"], ["logrank", "cmh"]):
            rows = tests[(tests["cohort"] == name) & tests["test"].isin(test)]
            if len(rows):
                is_shared = together and name != cohort
                total = len(results.table("labels")) if is_shared else grouped
                lines = [
                    f"{row.endpoint}: {row.patients:,} ({row.events:,}\xa0events)"
                    + f", {total - row.patients:,}\xa0not" * (total > row.patients)
                    for row in rows.head(_MOST_LINES).itertuples()
                ]
                return [f"of all {total:,} in discovery"] * is_shared + lines
    return ["nobody"]
