"""What treatment does to the time to an event: overall, within subtypes, and over time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.survival.adjustment import marker_by_arm
from subtype_assets.methods.survival.gray import gray_test
from subtype_assets.methods.survival.logrank import logrank
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.restricted import (
    common_horizon,
    restricted_differences,
    restricted_interaction,
)
from subtype_assets.methods.survival.treatment import (
    TreatmentEffects,
    arm_proportionality,
    effects_by_period,
    interaction_test,
    overall_effects,
    subgroup_forest,
    treatment_effects,
    trial_heterogeneity,
)
from subtype_assets.steps.outcomes.survival_tables import HAZARD_RATIOS
from subtype_assets.steps.trials import tables as declared
from subtype_assets.steps.trials.data import TableRows, TrialData
from subtype_assets.steps.trials.rows import (
    TrialPlan,
    adjusted_row,
    can_compare_evaluable,
    interaction_row,
    row_of_test,
    subgroup_rows,
)
from subtype_assets.store.tables import Table
from subtype_assets.units import DAYS


def horizon_of(data: TrialData, months: float | None) -> float:
    """One horizon for every restricted mean of an endpoint, so that they can be compared."""
    if months:
        return months * DAYS["months"]
    cells = data.patients.groupby(["cohort", "arm", "subtype"]).ngroup()
    days = common_horizon(data.outcome().cause_specific(), cells)
    return days // DAYS["months"] * DAYS["months"] or days


def cuts_of(data: TrialData, months: Sequence[float]) -> list[float]:
    """Where follow-up is cut: as planned or, if the arms' hazards are not proportional, in two."""
    if months or not len(data):
        return [month * DAYS["months"] for month in sorted(set(months))]
    parts = [(data, ["stratum"]), (data.labelled("subtype"), ["stratum", "subtype"])]
    tests = (arm_proportionality(d.outcome(*by), d.column("arm")) for d, by in parts if len(d))
    if not any(p_value < ALPHA for _, _, p_value in tests):
        return []
    days = float(np.median(data.column("time")[data.column("event")]))
    return [round(days / DAYS["months"]) * DAYS["months"] or days]


def overall(data: TrialData, plan: TrialPlan, horizon: float, cuts: list[float]) -> TableRows:
    """Everyone who was given an arm, with a subtype or without: the trial's own result."""
    outcome, arms = data.outcome("stratum"), data.column("arm")
    yield _ratios(overall_effects(outcome, arms, data.control), "treatment")
    if len((covariates := data.covariates(plan.covariates)).columns):
        effects = overall_effects(outcome, arms, data.control, covariates)
        yield _ratios(effects, "treatment_adjusted", ", adjusted")
    tests = {"logrank": logrank} | ({"gray": gray_test} if data.has_competing else {})
    for name, compare in tests.items():
        test = compare(outcome, arms)
        yield row_of_test(data, f"treatment_{name}", test.statistic, test.df, test.p_value)
    if len(data.trials) > 1:
        differs = trial_heterogeneity(outcome, arms, data.column("cohort"))
        yield row_of_test(data, "treatment_heterogeneity", *differs)
    yield from _restricted(data, "arm", data.control, horizon)
    yield from _periods(data, cuts)
    if len((subgroups := data.variables.filter(plan.subgroups)).columns):
        forest = subgroup_forest(outcome, arms, data.control, subgroups)
        yield declared.SUBGROUP_EFFECTS, subgroup_rows(forest).assign(contrast="treatment")
    yield from _evaluable(data)


def _evaluable(data: TrialData) -> TableRows:
    """Whether those who have a subtype stand for the trial, in prognosis and in benefit."""
    has_subtype = data.patients["subtype"].notna().to_numpy()
    if has_subtype.all() or not has_subtype.any():
        return
    for key, part in data.populations():
        if (name := key["population"]) != "itt" and len(part := part.compared):
            effects = overall_effects(part.outcome("stratum"), part.column("arm"), part.control)
            yield _ratios(effects, f"treatment_{name}", f" in the {name.replace('_', ' ')}")
    if not can_compare_evaluable(data):
        return
    test = logrank(data.outcome("arm", "stratum"), has_subtype)
    yield row_of_test(data, "evaluable_logrank", test.statistic, test.df, test.p_value)
    factors = data.column("arm"), has_subtype, data.column("cohort")
    differs = interaction_test(data.outcome("stratum"), *factors)
    yield row_of_test(data, "evaluable_interaction", *differs)


def within_subtypes(
    data: TrialData, plan: TrialPlan, horizon: float, cuts: list[float]
) -> TableRows:
    arms, subtypes, trials = map(data.column, ("arm", "subtype", "cohort"))
    outcome = data.outcome("stratum")
    effects = treatment_effects(outcome, arms, subtypes, data.control, trials)

    def resampled(moved: np.ndarray) -> float:
        return interaction_test(outcome, arms, moved, trials, fit=fit_newton)[2]

    test = tuple(effects.tests.iloc[0, 1:])
    yield interaction_row(data, test, resampled, plan.seed)
    yield row_of_test(data, *effects.tests.iloc[-1], term="arm")
    yield from _subtype_ratios(effects)
    for key, own in data.subtypes():
        for table, rows in (*_restricted(own, "arm", data.control, horizon), *_periods(own, cuts)):
            yield table, rows.assign(**key)
    if not data.has_competing:
        differs = restricted_interaction(data.outcome(), arms, subtypes, horizon)
        yield row_of_test(data, "interaction_rmst", *differs)
    if len((covariates := data.covariates(plan.covariates)).columns):
        effects = treatment_effects(outcome, arms, subtypes, data.control, trials, covariates)
        yield adjusted_row(data, "interaction_adjusted", tuple(effects.tests.iloc[0, 1:]))
        yield from _subtype_ratios(effects, "adjusted")
    for marker, known in data.knowing(plan.markers):
        arms, subtypes, trials = map(known.column, ("arm", "subtype", "cohort"))
        strata, slopes = marker_by_arm(known.variables[marker], arms)
        outcome = known.outcome("stratum").stratified_by(strata)
        covariates = known.covariates(plan.covariates).join(slopes)
        differs = interaction_test(outcome, arms, subtypes, trials, covariates)
        yield adjusted_row(known, "interaction_beyond_marker", differs, marker)


def between_subtypes(data: TrialData, plan: TrialPlan, horizon: float) -> TableRows:
    """Prognosis within arms, to which single-arm trials contribute too."""
    subtypes = data.column("subtype")
    if len(names := set(subtypes)) < 2:
        return
    reference = "low" if "low" in names else min(names)
    outcome = data.outcome("arm", "stratum")
    test = logrank(outcome, subtypes)
    yield row_of_test(data, "subtype_within_arms", test.statistic, test.df, test.p_value)
    yield from _restricted(data, "subtype", reference, horizon)
    subgroups = data.variables.filter(plan.subgroups)
    forest = subgroup_forest(outcome, subtypes, reference, subgroups, fit_newton)
    yield declared.SUBGROUP_EFFECTS, subgroup_rows(forest).assign(contrast="subtype")


def _subtype_ratios(effects: TreatmentEffects, kind: str = "") -> TableRows:
    model, term = (f"_{kind}", f", {kind}") if kind else ("", "")
    within, ratios = effects.within_subtypes, effects.interactions
    yield _ratios(within, f"treatment_in_subtype{model}", " in " + within["subtype"] + term)
    versus = ": " + ratios["subtype"] + " vs " + ratios["other"]
    yield _ratios(ratios, f"interaction{model}", versus + term)


def _ratios(
    effects: pd.DataFrame, model: str, qualifier: pd.Series | str = ""
) -> tuple[Table, pd.DataFrame]:
    """Rows in which the variable is a pair of arms and the level a subtype."""
    arms = effects["level"] + " vs " + effects["reference"]
    return HAZARD_RATIOS, effects.assign(
        model=model,
        term=arms + qualifier,
        variable=arms,
        level=effects.get("subtype"),
        reference=effects.get("other", effects["reference"]),
    )


def _restricted(data: TrialData, column: str, reference: str, horizon: float) -> TableRows:
    """None under competing events, where the area under a Kaplan-Meier curve means nothing."""
    if not data.has_competing:
        means = restricted_differences(data.outcome(), data.column(column), reference, horizon)
        contrast = "treatment" if column == "arm" else column
        fixed = {"contrast": contrast, "reference": reference, "horizon_days": horizon}
        yield declared.RESTRICTED_MEANS, means.assign(**fixed)


def _periods(data: TrialData, cuts: list[float]) -> TableRows:
    if cuts:
        effects = effects_by_period(data.outcome("stratum"), data.column("arm"), data.control, cuts)
        yield (
            declared.PERIOD_EFFECTS,
            effects.rename(columns={"start": "from_days", "end": "to_days"}),
        )
