"""Which samples did not pass their checks, and whether the data drew any warning."""

from collections.abc import Iterator

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.findings.record import Finding, Topic
from subtype_assets.report.results import Results

CHECKS = {
    "empty": "constant or nearly empty",
    "depth": "with very few reads",
    "scale": "on another scale",
    "noise": "without signal",
    "duplicate": "duplicating another patient's",
    "outlier": "far from all others",
    "sex": "with expression that contradicts the recorded sex",
}


def findings(results: Results) -> Iterator[Finding]:
    found = results.table("sample_checks")
    if len(found) and found["check"].ne("outlier").any():
        text = f"{fates(found)} The view `sample_checks` names them."
        yield Finding(Topic.SAMPLES, "sample_checks", text)
    if len(warned := results.table("data_warnings")):
        places = words.join(warned["cohort"].fillna("the study's own data").unique())
        text = (
            f"Yes: {words.count(len(warned), 'warning')}, about {places}. See the report's "
            "Warnings, or the view `data_warnings`."
        )
        yield Finding(Topic.WARNINGS, "data_warnings", text)


def fates(found: pd.DataFrame) -> str:
    """Each sample counts once, under the gravest thing found."""
    is_excluded = found["outcome"] == "excluded"
    stands_for_set = ~is_excluded & found["copy_set"].isin(found["copy_set"][is_excluded].dropna())
    samples = found.assign(order=found["check"].map(list(CHECKS).index))[~stands_for_set]
    samples = samples.sort_values(["outcome", "order"]).drop_duplicates(["cohort", "sample"])
    sentences = []
    for outcome, fate in {"excluded": "Left out", "flagged": "Flagged and kept"}.items():
        counts = samples.loc[samples["outcome"] == outcome, "check"].value_counts(sort=False)
        kinds = [f"{words.count(n, 'sample')} {CHECKS[check]}" for check, n in counts.items()]
        sentences += [f"{fate}: {words.join(kinds)}."] if kinds else []
    return " ".join(sentences + ["One of each set of copies stays."] * bool(stands_for_set.any()))
