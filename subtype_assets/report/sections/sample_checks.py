"""How many samples failed, were copies, or look doubtful."""

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Finding, Question, Section, listing
from subtype_assets.report.results import Results

_CHECKS = {
    "empty": "constant or nearly empty",
    "depth": "with very few reads",
    "scale": "on another scale",
    "noise": "without signal",
    "duplicate": "duplicating another patient's",
    "outlier": "far from all others",
    "sex": "with expression that contradicts the recorded sex",
}


def section(results: Results) -> Section | None:
    if not (summary := results.summary("sample_checks")):
        return None
    found, keeps = results.table("sample_checks"), results.settings["keep_suspect_samples"]
    blocks: list[Block] = [_scope(results)]
    findings = []
    if len(found):
        outcome = _outcome(found)
        blocks = [outcome, _counts(found), *blocks]
        if found["check"].ne("outlier").any():
            findings = [
                Finding(Question.SAMPLES, f"{outcome} The view `sample_checks` names them.")
            ]
    else:
        blocks.insert(0, "No sample was left out or flagged.")
    fate = "flagged and kept" if keeps else f"left out ({summary['excluded']:,} in all)"
    method = f"Before normalisation, failed samples and copies were sought, to be {fate}."
    return Section("Sample checks", blocks, findings, [method])


def _outcome(found: pd.DataFrame) -> str:
    """Each sample counts once, under the gravest thing found."""
    is_excluded = found["outcome"] == "excluded"
    stands_for_set = ~is_excluded & found["copy_set"].isin(found["copy_set"][is_excluded].dropna())
    samples = found.assign(order=found["check"].map(list(_CHECKS).index))[~stands_for_set]
    samples = samples.sort_values(["outcome", "order"]).drop_duplicates(["cohort", "sample"])
    sentences = []
    for outcome, fate in {"excluded": "Left out", "flagged": "Flagged and kept"}.items():
        counts = samples.loc[samples["outcome"] == outcome, "check"].value_counts(sort=False)
        kinds = [f"{words.count(n, 'sample')} {_CHECKS[check]}" for check, n in counts.items()]
        sentences += [f"{fate}: {words.join(kinds)}."] if kinds else []
    return " ".join(sentences + ["One of each set of copies stays."] * bool(stands_for_set.any()))


def _counts(found: pd.DataFrame) -> Block:
    counts = pd.crosstab([found["cohort"], found["view"], found["check"]], found["outcome"])
    counts = counts.reindex(columns=["excluded", "flagged"], fill_value=0).reset_index()
    return listing(
        "Samples that did not pass a check. The SQL view `sample_checks` names each.",
        counts.assign(check=counts["check"].map(_CHECKS)),
        {
            "cohort": "Cohort",
            "view": "View",
            "check": "Samples",
            "excluded": "Left out",
            "flagged": "Flagged and kept",
        },
    )


def _scope(results: Results) -> str:
    text = (
        "Copies were sought within and between the discovery cohorts, among samples with at least "
        "20 different values."
    )
    if views := results.summary("sample_screen")["not_checked_for_failure"]:
        text += (
            f" Failures and outliers were not sought in {words.join(views)}: that needs at least "
            "50 measurements of 8 samples in each cohort."
        )
    if compared := results.summary("sample_checks")["sex_compared"]:
        return f"{text} XIST or Y genes gave a check of sex in {words.count(compared, 'sample')}."
    return f"{text} Sex was not checked: that needs a column `sex`, and XIST or Y genes that vary."
