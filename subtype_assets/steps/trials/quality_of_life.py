"""A trial's quality of life over time: completion, change from baseline and deterioration."""

from dataclasses import replace
from typing import Any

import pandas as pd

from subtype_assets.methods.profiles.association import MIN_DESCRIBED
from subtype_assets.methods.quality_of_life import (
    CHANGE_COLUMNS,
    from_baseline,
    mean_changes,
    time_to_deterioration,
)
from subtype_assets.methods.significance import benjamini_hochberg
from subtype_assets.methods.survival.treatment import (
    has_enough_events,
    overall_effects,
    treatment_effects,
)
from subtype_assets.steps import tables
from subtype_assets.steps.loading import load_follow_up
from subtype_assets.steps.trials import tables as declared
from subtype_assets.steps.trials.arms import follow_up_by_arm
from subtype_assets.steps.trials.data import RowCollector, TableRows, TrialData, labellings
from subtype_assets.store.step import Inputs, Result

_WRITTEN = (declared.QOL_COMPLETION, declared.QOL_CHANGE, declared.QOL_DETERIORATION)


def build(inputs: Inputs, cohort: str, is_discovery: bool, settings: dict[str, Any]) -> Result:
    """`settings` is the block `trial: quality_of_life`. The endpoints are given if one is death.

    Subtypes that an outcome shaped are judged on the held-out patients only.
    """
    data = TrialData.load(inputs)
    evidence, column = next(iter(labellings(inputs, data, is_discovery)[1].items()))
    data = replace(data, patients=data.patients.assign(subtype=data.patients[column]))
    scores = inputs.frame("scores", tables.QOL_SCORES).astype({"patient": object})
    scores = scores[scores["patient"].isin(data.patients["patient"])].astype({"is_baseline": bool})
    scores.loc[scores["is_baseline"], "visit"] = scores.loc[scores["is_baseline"], "visit"].min()
    visits = _visits(scores)
    scores["time_days"] = scores["time_days"].fillna(scores["visit"].map(visits["time_days"]))
    ends = pd.DataFrame({"time": float("nan"), "event": False}, data.patients["patient"])
    if inputs.under("endpoints"):
        found = load_follow_up(inputs, data.patients, settings["death"], data.patients["cohort"])
        ends = ends.assign(time=found.time, event=found.event)
    collected, fixed = RowCollector(_WRITTEN), {"cohort": cohort, "evidence": evidence}
    parts = [({"population": "itt"}, data), *data.subtypes()]
    for key, part in parts:
        collected.add(_completion(part, scores, visits, ends["time"]), **fixed, **key)
    for scale, own in scores.groupby("scale"):
        later = from_baseline(own).drop_duplicates(["patient", "visit"], keep="last")
        for key, part in parts:
            collected.add(_changes(part, later, visits), **fixed, **key, scale=scale)
        if scale in settings["scales"]:
            deaths = ends["time"][ends["event"]] if settings["counts_death"] else None
            rule = settings["points"], settings["confirmed"], deaths
            times = time_to_deterioration(own, str(scale), *rule)
            collected.add(_deterioration(data, times), **fixed, scale=scale)
    written = collected.frames()
    worsened = written[declared.QOL_DETERIORATION]
    tests = worsened.groupby("scale")["interaction_p_value"].first().astype(float)
    rates = worsened["scale"].map(pd.Series(benjamini_hochberg(tests.to_numpy()), tests.index))
    worsened["fdr"] = rates.where(worsened["interaction_p_value"].notna())
    summary = {"patients": scores["patient"].nunique(), "visits": len(visits)}
    return Result(written, summary | {"knows_deaths": bool(inputs.under("endpoints"))})


def _visits(scores: pd.DataFrame) -> pd.DataFrame:
    """Those at which five patients answered, with the median day on which they did."""
    forms = scores.drop_duplicates(["patient", "visit"]).groupby("visit")
    visits = forms.agg(
        time_days=("time_days", "median"), is_baseline=("is_baseline", "all"), n=("score", "size")
    )
    return visits[visits.pop("n") >= MIN_DESCRIBED]


def _completion(
    data: TrialData, scores: pd.DataFrame, visits: pd.DataFrame, followed: pd.Series
) -> TableRows:
    """A form is expected of whoever gave one, or had not died or left by the visit's median day."""
    patients = data.patients["patient"]
    for visit, day, is_baseline in visits.itertuples():
        has_answered = patients.isin(scores.loc[scores["visit"] == visit, "patient"])
        is_expected = has_answered | is_baseline | ~(patients.map(followed) < day)
        flags = {"patients": True, "expected": is_expected, "completed": has_answered}
        rows = pd.DataFrame(flags).groupby(data.patients["arm"]).sum().reset_index()
        rows["rate"] = rows["completed"] / rows["expected"]
        when = {"visit": visit, "time_days": day, "is_baseline": is_baseline}
        yield declared.QOL_COMPLETION, rows.assign(**when)


def _changes(data: TrialData, later: pd.DataFrame, visits: pd.DataFrame) -> TableRows:
    later = later.merge(data.patients[["patient", "arm"]].astype(object))
    later = later[later.groupby(["visit", "arm"])["arm"].transform("size") >= MIN_DESCRIBED]
    rows = [
        (visit, visits["time_days"][visit], *row)
        for visit, own in later.groupby("visit")
        for row in mean_changes(own, data.control)
    ]
    yield declared.QOL_CHANGE, pd.DataFrame(rows, columns=["visit", "time_days", *CHANGE_COLUMNS])


def _deterioration(data: TrialData, times: pd.DataFrame) -> TableRows:
    data = data.where(data.patients["patient"].isin(times.index))
    data = replace(data, patients=data.patients.join(times, "patient"))
    ratios = []
    if len(own := data.compared):
        ratios.append(overall_effects(own.outcome("stratum"), own.column("arm"), own.control))
    if len(own := data.labelled("subtype").compared):
        arms, subtypes = own.column("arm"), own.column("subtype")
        effects = treatment_effects(own.outcome("stratum"), arms, subtypes, own.control)
        ratios.append(effects.within_subtypes)
        if has_enough_events(own.column("event").sum(), arms, subtypes):
            ratios[0]["interaction_p_value"] = effects.interaction_p
    by_arm = {
        (row.get("subtype"), row["level"]): row for own in ratios for row in own.to_dict("records")
    }
    for key, part in (({"population": "itt"}, data), *data.subtypes()):
        for row in dict(follow_up_by_arm(part, []))[declared.ARM_SUMMARY].to_dict("records"):
            ratio = by_arm.get((key.get("subtype"), row["arm"]), {})
            yield declared.QOL_DETERIORATION, pd.DataFrame([ratio | row | key])
