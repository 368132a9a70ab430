"""One trial, or several stratified by trial: what treatment does, overall and in each subtype."""

from dataclasses import replace
from typing import Any

from subtype_assets.steps.outcomes.performance import PERFORMANCE
from subtype_assets.steps.outcomes.survival_tables import HAZARD_RATIOS
from subtype_assets.steps.trials import effects, responses
from subtype_assets.steps.trials import tables as declared
from subtype_assets.steps.trials.arms import baseline_by_arm, follow_up_by_arm
from subtype_assets.steps.trials.data import RowCollector, TableRows, TrialData, labellings
from subtype_assets.steps.trials.profile import auc, baseline, benefit
from subtype_assets.steps.trials.rows import TrialPlan
from subtype_assets.store.step import Inputs, Result

_WRITTEN = (
    HAZARD_RATIOS,
    PERFORMANCE,
    declared.TRIAL_TESTS,
    declared.RESPONSE_TESTS,
    declared.BENEFIT_RATES,
    declared.TREATMENT_CURVES,
    declared.TREATMENT_INCIDENCE,
    declared.ARM_SUMMARY,
    declared.LANDMARK_RATES,
    declared.ARM_RESPONSES,
    declared.ARM_CHARACTERISTICS,
    declared.RESTRICTED_MEANS,
    declared.PERIOD_EFFECTS,
    declared.SUBGROUP_EFFECTS,
    declared.SUBGROUP_RESPONSES,
    declared.BASELINE_TABLE,
)


def build(
    inputs: Inputs,
    name: str,
    is_discovery: bool,
    endpoints: list[str],
    binary: list[str],
    from_landmark: list[str],
    settings: dict[str, Any],
) -> Result:
    """Some `endpoints` are `binary`; some count `from_landmark`. `settings` make a `TrialPlan`."""
    data, plan = TrialData.load(inputs), TrialPlan(**settings)
    unlabelled, columns = labellings(inputs, data, is_discovery)
    collected, fixed = RowCollector(_WRITTEN), {"cohort": name, "evidence": unlabelled}
    collected.add(baseline(data.labelled("subtype"), plan.seed), **fixed)
    collected.add(baseline_by_arm(data.described, plan.seed), **fixed)
    for evidence, column in columns.items():
        collected.add(benefit(data.labelled(column)), cohort=name, evidence=evidence)
    for endpoint in endpoints:
        if endpoint in binary:
            rows = _response(data.assessed(inputs, endpoint), plan, columns)
        else:
            followed = data.followed(inputs, endpoint)
            if endpoint in from_landmark:  # treatment has had a say in who reached it
                followed = replace(followed, is_randomised=False)
            rows = _time_to_event(inputs, followed, endpoint, plan, columns)
        collected.add(rows, **fixed, endpoint=endpoint)
    for measure in (measure for measure in declared.MEASURES if measure not in endpoints):
        rows = _rates(data.responding(data.patients[measure]), columns)
        collected.add(rows, **fixed, endpoint=measure)
    summary = {"trials": data.trials, "patients": len(data), "from_landmark": from_landmark}
    summary |= {"arms": sorted(set(data.column("arm"))), "control": data.control}
    summary |= {"covariates": list(data.variables.filter(plan.covariates))}
    return Result(collected.frames(), summary)


def _time_to_event(
    inputs: Inputs, data: TrialData, endpoint: str, plan: TrialPlan, columns: dict[str, str]
) -> TableRows:
    horizon = effects.horizon_of(data, plan.rmst_months)
    cuts = effects.cuts_of(data.compared, plan.period_months)
    if len(data.compared):
        yield from effects.overall(data.compared, plan, horizon, cuts)
    for key, part in data.described.populations():
        yield from _keyed(follow_up_by_arm(part, plan.landmark_months), **key)
    for evidence, column in columns.items():
        labelled = data.labelled(column)
        for key, part in labelled.described.subtypes():
            yield from _keyed(
                follow_up_by_arm(part, plan.landmark_months), evidence=evidence, **key
            )
        if len(compared := labelled.compared):
            yield from _keyed(
                effects.within_subtypes(compared, plan, horizon, cuts), evidence=evidence
            )
        yield from _keyed(effects.between_subtypes(labelled, plan, horizon), evidence=evidence)
        yield from auc(inputs, labelled, endpoint, evidence, plan.auc_months, plan.seed)


def _response(data: TrialData, plan: TrialPlan, columns: dict[str, str]) -> TableRows:
    yield from _rates(data, columns)
    if len(data.compared):
        yield from responses.overall(data.compared, plan)
    for evidence, column in columns.items():
        if len(compared := data.labelled(column).compared):
            yield from _keyed(responses.within_subtypes(compared, plan), evidence=evidence)


def _rates(data: TrialData, columns: dict[str, str]) -> TableRows:
    for key, part in data.described.populations():
        yield from _keyed(responses.rates_by_arm(part), **key)
    for evidence, column in columns.items():
        for key, part in data.labelled(column).described.subtypes():
            yield from _keyed(responses.rates_by_arm(part), evidence=evidence, **key)


def _keyed(rows: TableRows, **key: str) -> TableRows:
    return ((table, frame.assign(**key)) for table, frame in rows)
