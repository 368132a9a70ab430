"""What became of each patient of a study's cohorts."""

import pandas as pd

from subtype_assets.report.results import Results

_SOURCES = ("labels", "discovery_calls", "assignments", "exclusions")


def fates_of(results: Results) -> pd.DataFrame:
    """A row for each patient: a subtype or the reason for none, and the arm, if in a trial.

    `call` is the subtype too, but stays where the group is too small to be analysed.
    """
    key = ["cohort", "patient"]
    trials = results.table("trial_patients")
    sources = [trials, *map(results.table, _SOURCES)]
    columns = [*key, "subtype", "confidence", "reason", "arm"]
    rows = pd.concat(f.reindex(columns=columns).astype(object) for f in sources if len(f))
    fates = rows.groupby(key).first().reset_index()
    if len(trials):  # a trial's own calls decide, also where there is none
        own = fates[key].merge(trials, how="left", indicator=True)
        fates["subtype"] = fates["subtype"].where(own["_merge"] != "both", own["subtype"])
    fates["call"] = fates["subtype"]
    strays = results.table("recurrence", is_compared=False).reindex(columns=["cohort", "subtype"])
    is_stray = pd.MultiIndex.from_frame(fates[["cohort", "subtype"]]).isin(
        [*strays.itertuples(index=False)]
    )
    is_stray &= ~fates["cohort"].isin(trials.get("cohort", []))  # whose arms compare every group
    fates.loc[is_stray, ["subtype", "reason"]] = None, "in a group too small to compare"
    unexplained = fates["subtype"].isna() & fates["reason"].isna()
    reasons = fates["reason"].where(~unexplained, "no sample").astype("string")
    called = rows.dropna(subset=["subtype", "confidence"]).drop_duplicates([*key, "subtype"])
    called = called[[*key, "subtype", "confidence"]].rename(columns={"subtype": "call"})
    fates = fates.drop(columns="confidence").astype({"call": object}).merge(called, how="left")
    return fates.assign(reason=reasons.str.replace("_", " ").where(fates["subtype"].isna()))
