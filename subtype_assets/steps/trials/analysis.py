"""One trial, or several stratified by trial: what treatment does, overall and in each subtype."""

from typing import Any

import pandas as pd

from subtype_assets.ingest.endpoints import DAYS
from subtype_assets.methods.significance import benjamini_hochberg
from subtype_assets.methods.survival.covariates import ALPHA
from subtype_assets.methods.survival.logrank import logrank
from subtype_assets.methods.survival.randomisation import p_after_migration
from subtype_assets.methods.survival.restricted import common_horizon, restricted_differences
from subtype_assets.methods.survival.treatment import (
    interaction_test,
    overall_effects,
    subgroup_forest,
    treatment_effects,
    trial_heterogeneity,
)
from subtype_assets.steps.outcomes.performance import PERFORMANCE
from subtype_assets.steps.outcomes.survival_tables import HAZARD_RATIOS
from subtype_assets.steps.trials import tables as declared
from subtype_assets.steps.trials.arms import baseline_by_arm, follow_up_by_arm
from subtype_assets.steps.trials.data import Collected, Rows, TrialData, labellings
from subtype_assets.steps.trials.profile import auc, baseline, benefit
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import Table

_WRITTEN = (
    HAZARD_RATIOS,
    PERFORMANCE,
    declared.TRIAL_TESTS,
    declared.RESPONSE_TESTS,
    declared.BENEFIT_RATES,
    declared.TREATMENT_CURVES,
    declared.ARM_SUMMARY,
    declared.LANDMARK_RATES,
    declared.ARM_CHARACTERISTICS,
    declared.RESTRICTED_MEANS,
    declared.SUBGROUP_EFFECTS,
    declared.BASELINE_TABLE,
)


def build(
    inputs: Inputs,
    name: str,
    is_discovery: bool,
    endpoints: list[str],
    settings: dict[str, Any],
    seed: int,
) -> Result:
    """`settings` is the study's `trial` block, with `subgroups` filled in."""
    data = TrialData.load(inputs)
    unlabelled, columns = labellings(inputs, data, is_discovery)
    collected = Collected(_WRITTEN)
    collect = collected.add
    collect(baseline(data.labelled("subtype"), seed), cohort=name)
    collect(baseline_by_arm(data.described, seed), cohort=name)
    for evidence, column in columns.items():
        collect(benefit(data.labelled(column)), cohort=name, evidence=evidence)
    for endpoint in endpoints:
        followed, analysis = data.followed(inputs, endpoint), {"cohort": name, "endpoint": endpoint}
        horizon = _horizon(followed, settings["rmst_months"])
        subgroups = [n for n in settings["subgroups"] if n in data.variables]
        collect(_overall(followed.compared, horizon, subgroups), **analysis, evidence=unlabelled)
        collect(_evaluable(followed.compared), **analysis, evidence=unlabelled)
        for key, part in followed.described.populations():
            described = follow_up_by_arm(part, settings["landmark_months"])
            collect(described, **analysis, **key, evidence=unlabelled)
        for evidence, column in columns.items():
            labelled, level = followed.labelled(column), analysis | {"evidence": evidence}
            for key, part in labelled.described.subtypes():
                collect(follow_up_by_arm(part, settings["landmark_months"]), **level, **key)
            collect(_within_subtypes(labelled.compared, horizon, seed), **level)
            collect(_between_subtypes(labelled, horizon, subgroups), **level)
            collect(
                auc(inputs, labelled, endpoint, evidence, settings["auc_months"], seed), **level
            )
    arms = {"arms": sorted(set(data.column("arm"))), "control": data.control}
    return Result(collected.frames(), {"trials": data.trials, "patients": len(data)} | arms)


def _horizon(data: TrialData, months: float | None) -> float:
    """One horizon for every restricted mean of an endpoint, so that they can be compared."""
    if months:
        return months * DAYS["months"]
    cells = data.patients.groupby(["cohort", "arm", "subtype"]).ngroup()
    days = common_horizon(data.outcome(), cells)
    return days // DAYS["months"] * DAYS["months"] or days


def _overall(data: TrialData, horizon: float, subgroups: list[str]) -> Rows:
    """Everyone who was given an arm, with a subtype or without: the trial's own result."""
    if not len(data):
        return
    outcome, arms = data.outcome("stratum"), data.column("arm")
    yield HAZARD_RATIOS, _ratios(overall_effects(outcome, arms, data.control), "treatment")
    test = logrank(outcome, arms)
    yield _test(data, "treatment_logrank", test.statistic, test.df, test.p_value)
    if len(data.trials) > 1:
        differs = trial_heterogeneity(outcome, arms, data.column("cohort"))
        yield _test(data, "treatment_heterogeneity", *differs)
    yield _restricted(data, "arm", data.control, horizon)
    if subgroups:
        forest = subgroup_forest(outcome, arms, data.control, data.variables[subgroups])
        yield _subgroups(forest, "treatment")


def _evaluable(data: TrialData) -> Rows:
    """Whether those who have a subtype stand for the trial, in prognosis and in benefit."""
    has_subtype = data.patients["subtype"].notna().to_numpy()
    if has_subtype.all() or not has_subtype.any():
        return
    for key, part in data.populations():
        if key["population"] != "itt" and len(part := part.compared):
            effects = overall_effects(part.outcome("stratum"), part.column("arm"), part.control)
            name = key["population"]
            qualifier = f" in the {name.replace('_', ' ')}"
            yield HAZARD_RATIOS, _ratios(effects, f"treatment_{name}", qualifier)
    test = logrank(data.outcome("arm", "stratum"), has_subtype)
    yield _test(data, "evaluable_logrank", test.statistic, test.df, test.p_value)
    factors = data.column("arm"), has_subtype, data.column("cohort")
    yield _test(data, "evaluable_interaction", *interaction_test(data.outcome("stratum"), *factors))


def _within_subtypes(data: TrialData, horizon: float, seed: int) -> Rows:
    if not len(data):
        return
    arms, subtypes, trials = map(data.column, ("arm", "subtype", "cohort"))
    outcome = data.outcome("stratum")
    effects = treatment_effects(outcome, arms, subtypes, data.control, trials)
    table, test = _test(data, *effects.tests.iloc[0])
    if effects.interaction_p < ALPHA and not data.is_before_treatment:
        test["migration_p_value"] = p_after_migration(
            lambda moved: interaction_test(outcome, arms, moved, trials)[2],
            subtypes,
            arms == data.control,
            trials,
            seed,
        )
    yield table, test.assign(coefficients=len(set(arms)) * len(set(subtypes)) - 1)
    table, test = _test(data, *effects.tests.iloc[-1])
    yield table, test.assign(term="arm")
    within, ratios = effects.within_subtypes, effects.interactions
    yield HAZARD_RATIOS, _ratios(within, "treatment_in_subtype", " in " + within["subtype"])
    versus = ": " + ratios["subtype"] + " vs " + ratios["other"]
    yield HAZARD_RATIOS, _ratios(ratios, "interaction", versus)
    for key, own in data.subtypes():
        table, means = _restricted(own, "arm", data.control, horizon)
        yield table, means.assign(**key)


def _between_subtypes(data: TrialData, horizon: float, subgroups: list[str]) -> Rows:
    """Prognosis within arms, to which single-arm trials contribute too."""
    subtypes = data.column("subtype")
    if len(names := set(subtypes)) < 2:
        return
    reference = "low" if "low" in names else min(names)
    outcome = data.outcome("arm", "stratum")
    test = logrank(outcome, subtypes)
    yield _test(data, "subtype_within_arms", test.statistic, test.df, test.p_value)
    yield _restricted(data, "subtype", reference, horizon)
    forest = subgroup_forest(outcome, subtypes, reference, data.variables[subgroups])
    yield _subgroups(forest, "subtype")


def _test(
    data: TrialData, name: str, statistic: float, df: int, p_value: float
) -> tuple[Table, pd.DataFrame]:
    row = {"test": name, "statistic": statistic, "df": df, "p_value": p_value}
    row |= {"patients": len(data), "events": data.column("event").sum()}
    row |= {"trials": ", ".join(data.trials), "is_randomised": data.is_randomised}
    return declared.TRIAL_TESTS, pd.DataFrame([row])


def _ratios(effects: pd.DataFrame, model: str, qualifier: pd.Series | str = "") -> pd.DataFrame:
    """Rows of HAZARD_RATIOS, in which the variable is a pair of arms and the level a subtype."""
    arms = effects["level"] + " vs " + effects["reference"]
    return effects.assign(
        model=model,
        term=arms + qualifier,
        variable=arms,
        level=effects.get("subtype"),
        reference=effects.get("other", effects["reference"]),
    )


def _restricted(
    data: TrialData, column: str, reference: str, horizon: float
) -> tuple[Table, pd.DataFrame]:
    means = restricted_differences(data.outcome(), data.column(column), reference, horizon)
    contrast = "treatment" if column == "arm" else column
    fixed = {"contrast": contrast, "reference": reference, "horizon_days": horizon}
    return declared.RESTRICTED_MEANS, means.assign(**fixed)


def _subgroups(forest: pd.DataFrame, contrast: str) -> tuple[Table, pd.DataFrame]:
    tests = forest.groupby("variable")["interaction_p"].first()
    rates = pd.Series(benjamini_hochberg(tests.to_numpy()), tests.index)
    adjusted = {"p_value": forest["interaction_p"], "fdr": forest["variable"].map(rates)}
    return declared.SUBGROUP_EFFECTS, forest.assign(contrast=contrast, **adjusted)
