"""What a reader must know of an endpoint: its landmark, cut-off, entry and competing events."""

import pandas as pd

from subtype_assets.ingest.visits import follows_visit
from subtype_assets.report import words
from subtype_assets.report.results import Results

_ROLES = {"discovery": "discovery", "pooled": "validation"}
_MONTHS = (1, 3, 6, 12, 24, 36, 60, 120)
_LEAST_AT_RISK = 10


def cohorts_of(results: Results, population: str) -> list[str]:
    """Those behind `discovery`, `pooled` or a cohort's name."""
    if population not in _ROLES:
        return [population]
    return list(results.table("study_cohorts", role=_ROLES[population])["cohort"])


def is_stratified(results: Results, population: str) -> bool:
    """Whether its groups are compared within each of several cohorts."""
    is_pooled = population == "discovery" and results.settings.get("pool_cohorts", True)
    return len(cohorts_of(results, population)) > 1 and not is_pooled


def notes(results: Results, population: str, endpoint: str) -> list[str]:
    """Sentences on all that sets it apart from plain follow-up. They count the study's patients."""
    if not len(rows := _rows(results, population, endpoint)):
        return []
    said, followed = _limits(results, rows), words.count(int(rows["patients"].sum()), "patient")
    if late := int(rows["late_entries"].sum()):
        said.append(f"Delayed entry is allowed for ({late:,} of {followed} entered late).")
    if competing := int(rows["competing_events"].sum()):
        said.append(f"Of {followed} with follow-up, {competing:,} had a competing event.")
    is_counted = rows["is_blank_counted"].astype(bool)
    said += _blanks(rows)
    if rows["is_response"].any() and (lacking := int(rows["left_out"][~is_counted].sum())):
        who = "Others" if is_counted.any() else "Those"
        said.append(
            f"{who} without a recorded response are left out ({words.count(lacking, 'patient')})."
        )
    return said


def footnote(results: Results, population: str, endpoint: str) -> str:
    """As `notes`, to end the caption of a table, which has its own counts and may be read alone."""
    if not len(rows := _rows(results, population, endpoint)):
        return ""
    said = _limits(results, rows)
    if rows["late_entries"].any():
        said.append("Delayed entry is allowed for.")
    said += _blanks(rows)
    if rows["is_response"].any() and rows["left_out"][~rows["is_blank_counted"].astype(bool)].any():
        who = "Others" if _blanks(rows) else "Those"
        said.append(f"{who} without a recorded response are left out.")
    return "".join(f" {sentence}" for sentence in said)


def _blanks(rows: pd.DataFrame) -> list[str]:
    is_counted = rows["is_blank_counted"].astype(bool)
    if not is_counted.any():
        return []
    where = "" if is_counted.all() else f" in {words.join(rows['cohort'][is_counted])}"
    return [f"A patient{where} without a recorded response counts as not responding."]


def _limits(results: Results, rows: pd.DataFrame) -> list[str]:
    """Where follow-up starts and ends."""
    said = []
    if rows["landmark_days"].count():
        landmarks = _each(rows, rows["landmark_days"].map(words.months, na_action="ignore"))
        said.append(f"Time counts from a landmark at {landmarks}, for those still followed then.")
    if len(trials := results.table("trials")) and "later_visit_days" in trials:
        later = rows[~rows["is_response"]].merge(trials.dropna(subset="later_visit"), on="cohort")
        early = [
            row.later_visit
            for row in later.itertuples()
            if not follows_visit(row.landmark_days, row.later_visit_days)
        ]
        if early:
            said.append(
                f"Time counts from before the visit that formed the groups ({early[0]}), so any "
                "comparison of them is biased."
            )
    if rows["cutoff"].count():
        said.append(f"The data cut-off is {_each(rows, rows['cutoff'])}.")
    return said


def clock(results: Results, population: str, endpoint: str) -> str:
    """The name of a curve's time axis."""
    rows = _rows(results, population, endpoint)
    return "Months from the landmark" if len(rows) and rows["landmark_days"].count() else "Months"


def cause_specific(results: Results, population: str, endpoint: str) -> str:
    """A sentence for the caption of Cox models, if events compete."""
    rows = _rows(results, population, endpoint)
    return " The ratios are cause-specific." if len(rows) and rows["competing_events"].any() else ""


def left_out(results: Results) -> dict[str, str]:
    """The figures of any section that an endpoint's kind rules out, and why."""
    found: dict[str, str] = {}
    rows = results.table("study_endpoints")
    if not len(rows):
        return found
    if names := words.join(rows.loc[rows["competing_events"] > 0, "endpoint"].unique()):
        found[f"Kaplan-Meier curves, medians, AUC, calibration and nomogram for {names}"] = (
            "They would overstate the risk of an event that others compete with. Its hazard "
            "ratios and C-indices, and any features or signature chosen by it, are cause-specific."
        )
    if names := words.join(rows.loc[rows["late_entries"] > 0, "endpoint"].unique()):
        found[f"Permutation tests, Gray's test, AUC and Brier score for {names}"] = (
            "They do not hold with delayed entry. Chi-square tests of the hazards stand in, and a "
            "signature is cut at its median."
        )
    names = words.join(rows.loc[rows["is_response"], "endpoint"].unique())
    if names and (results.has("signature_pairs") or results.has("published_calls")):
        found[f"Risk scores and published classes against {names}"] = (
            "They are judged on times to events only."
        )
    return found


def incidence_at(curves: pd.DataFrame) -> pd.DataFrame:
    """Rows of cumulative_incidence at round `days`, while each group is well followed."""
    groups = [own.sort_values("time_days") for _, own in curves.groupby("subtype")]
    end = min(curves["time_days"].max(), *map(_well_followed, groups))
    rows = []
    for days in (m * words.DAYS_PER_MONTH for m in _MONTHS if m * words.DAYS_PER_MONTH <= end):
        for own in groups:
            earlier = own[own["time_days"] <= days]
            row = earlier.iloc[-1].to_dict() if len(earlier) else {"estimate": 0.0}
            rows.append(row | {"subtype": own["subtype"].iloc[0], "days": days})
    return pd.DataFrame(rows, columns=["subtype", "days", "estimate", "lower", "upper"])


def _well_followed(curve: pd.DataFrame) -> float:
    """Until when ten patients would be at risk, had no event removed any. An event is no loss."""
    at_risk = curve["at_risk"].astype(float)
    free = (1 - (curve["events"] + curve["competing"]) / at_risk.clip(lower=1)).cumprod()
    is_enough = (at_risk > 0) & (at_risk >= _LEAST_AT_RISK * free.shift(fill_value=1))
    if is_enough.iloc[-1] and not free.iloc[-1]:
        return float("inf")
    return curve["time_days"].where(is_enough, 0).max()


def _rows(results: Results, population: str, endpoint: str) -> pd.DataFrame:
    rows = results.table("study_endpoints", endpoint=endpoint)
    return rows[rows["cohort"].isin(cohorts_of(results, population))] if len(rows) else rows


def _each(rows: pd.DataFrame, values: pd.Series) -> str:
    """The value that all cohorts share, or each one's own."""
    if values.nunique(dropna=False) == 1:
        return values.iloc[0]
    pairs = zip(values, rows["cohort"], strict=True)
    return words.join(f"{value} in {cohort}" for value, cohort in pairs if pd.notna(value))
