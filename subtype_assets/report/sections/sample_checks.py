"""How many samples failed, were copies, or look doubtful."""

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Section, listing
from subtype_assets.report.findings.samples import CHECKS, fates
from subtype_assets.report.results import Results


def section(results: Results) -> Section | None:
    if not (summary := results.summary("sample_checks")):
        return None
    found, keeps = results.table("sample_checks"), results.settings["keep_suspect_samples"]
    blocks: list[Block] = [_scope(results)]
    if len(found):
        blocks = [fates(found), _counts(found), *blocks]
    else:
        blocks.insert(0, "No sample was left out or flagged.")
    fate = "flagged and kept" if keeps else f"left out ({summary['excluded']:,} in all)"
    method = f"Before normalisation, failed samples and copies were sought, to be {fate}."
    return Section("Sample checks", blocks, [method])


def _counts(found: pd.DataFrame) -> Block:
    counts = pd.crosstab([found["cohort"], found["view"], found["check"]], found["outcome"])
    counts = counts.reindex(columns=["excluded", "flagged"], fill_value=0).reset_index()
    return listing(
        "Samples that did not pass a check. The SQL view `sample_checks` names each.",
        counts.assign(check=counts["check"].map(CHECKS)),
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
