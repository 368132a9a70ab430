"""What treatment does to a binary response, which is the patients' `event` here."""

import numpy as np
import pandas as pd

from subtype_assets.methods.survival.adjustment import marker_by_arm
from subtype_assets.methods.survival.benefit import counted_interaction, response_interaction
from subtype_assets.methods.survival.covariates import MAX_LEVELS
from subtype_assets.methods.survival.response import (
    response_contrasts,
    response_rates,
    response_test,
)
from subtype_assets.methods.survival.treatment import subgroups_of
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

_ODDS = {"level": "arm", "lower": "odds_ratio_lower", "upper": "odds_ratio_upper"}


def rates_by_arm(data: TrialData) -> TableRows:
    rates = response_rates(data.column("event"), data.column("arm")).set_index("group")
    contrasts = _contrasts(data).drop(columns=["patients", "responders"]).rename(columns=_ODDS)
    rates = rates.join(contrasts.set_index("arm")).assign(is_control=rates.index == data.control)
    yield declared.ARM_RESPONSES, rates.reset_index(names="arm")


def overall(data: TrialData, plan: TrialPlan) -> TableRows:
    """Everyone who was given an arm; then the evaluable against the others, and subgroups."""
    responded, arms = data.column("event"), data.column("arm")
    test = response_test(responded, arms, data.strata("stratum"))
    yield row_of_test(data, "treatment_cmh", test.statistic, test.df, test.p_value)
    has_subtype = data.patients["subtype"].notna().to_numpy()
    if can_compare_evaluable(data):
        test = response_test(responded, has_subtype, data.strata("arm", "stratum"))
        yield row_of_test(data, "evaluable_cmh", test.statistic, test.df, test.p_value)
        yield row_of_test(data, "evaluable_interaction", *_interaction(data, has_subtype))
    forest = []
    for name, known in data.knowing(plan.subgroups):
        levels = subgroups_of(known.variables[name]).to_numpy()
        if len(set(levels)) <= MAX_LEVELS:
            fixed = {"variable": name, "interaction_p": _interaction(known, levels)[2]}
            for level in np.unique(levels):
                rows = _contrasts(known.where(levels == level)).assign(subgroup=level, **fixed)
                forest += rows.to_dict("records")
    if forest:
        yield declared.SUBGROUP_RESPONSES, subgroup_rows(pd.DataFrame(forest))


def within_subtypes(data: TrialData, plan: TrialPlan) -> TableRows:
    responded, arms, subtypes, trials = map(data.column, ("event", "arm", "subtype", "cohort"))

    def resampled(moved: np.ndarray) -> float:
        return counted_interaction(responded, arms, moved, trials, data.strata("stratum"))[2]

    yield interaction_row(data, _interaction(data, subtypes), resampled, plan.seed)
    if len((covariates := data.covariates(plan.covariates)).columns):
        yield adjusted_row(data, "interaction_adjusted", _interaction(data, subtypes, covariates))
    for marker, known in data.knowing(plan.markers):
        cells, slopes = marker_by_arm(known.variables[marker], known.column("arm"))
        covariates = known.covariates(plan.covariates).join(slopes).assign(marker=cells.astype(str))
        differs = _interaction(known, known.column("subtype"), covariates)
        yield adjusted_row(known, "interaction_beyond_marker", differs, marker)


def _contrasts(data: TrialData) -> pd.DataFrame:
    strata = data.strata("stratum")
    return response_contrasts(data.column("event"), data.column("arm"), data.control, strata)


def _interaction(
    data: TrialData, groups: np.ndarray, covariates: pd.DataFrame | None = None
) -> tuple[float, int, float]:
    responded, arms, trials = map(data.column, ("event", "arm", "cohort"))
    return response_interaction(responded, arms, groups, trials, data.strata("stratum"), covariates)
