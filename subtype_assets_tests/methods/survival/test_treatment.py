import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from subtype_assets.errors import InputError
from subtype_assets.methods.survival.cox import fit_cox
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.pooling import pool_hazard_ratios
from subtype_assets.methods.survival.treatment import (
    overall_effects,
    subgroup_forest,
    treatment_effects,
    trial_heterogeneity,
)
from subtype_assets_tests.methods.survival.cohorts import simulate


@pytest.fixture(scope="module")
def trial():
    """Drug y helps subtype 1 only; drug x helps everyone."""
    rng = np.random.default_rng(0)
    arms, subtypes = rng.choice(["placebo", "x", "y"], 3000), rng.integers(3, size=3000)
    strata = rng.integers(2, size=3000)
    risk = strata + 0.3 * subtypes - 0.5 * (arms == "x") - 1.0 * ((arms == "y") & (subtypes == 1))
    return simulate(risk, rng, strata, decimals=2), arms, subtypes


def test_a_planted_interaction_is_found_in_the_right_arm_and_subtype(trial):
    effects = treatment_effects(*trial, control="placebo")
    assert effects.tests["df"].tolist() == [4, 2, 2, 2]
    assert effects.interaction_p < 1e-6
    within = effects.within_subtypes
    assert (abs(within["log_hr"] - [-0.5, 0, -0.5, -1, -0.5, 0]) < 3 * within["se"]).all()
    assert within["patients"][0] == ((trial[1] != "y") & (trial[2] == 0)).sum()


def test_an_effect_within_a_subtype_equals_the_main_effect_with_that_reference(trial):
    outcome, arms, subtypes = trial
    within = treatment_effects(*trial, control="placebo").within_subtypes
    table = pd.DataFrame({"arm": arms, "subtype": subtypes.astype(str)})
    model = fit_cox(outcome, table, {"arm": "placebo", "subtype": "2"}, [("arm", "subtype")])
    assert_allclose(within[["hr", "se"]][4:], model.hazard_ratios[["hr", "se"]][:2], rtol=1e-6)


def test_one_effect_in_all_subgroups_is_rarely_called_an_interaction():
    rng = np.random.default_rng(1)
    arms, table = np.arange(400) % 2, pd.DataFrame({"subtype": np.arange(400) // 100})
    risk = 0.3 * table["subtype"].to_numpy() + np.log(0.7) * arms
    forests = (subgroup_forest(simulate(risk, rng), arms, 0, table, fit_newton) for _ in range(200))
    assert 2 <= sum(forest["interaction_p"][1] < 0.05 for forest in forests) <= 19


def test_a_cell_without_events_spoils_only_its_own_ratio(trial):
    outcome, arms, subtypes = trial
    silent = Outcome(outcome.time, outcome.event & ~((arms == "x") & (subtypes == 0)))
    within = treatment_effects(silent, arms, subtypes, "placebo").within_subtypes
    assert within["hr"].isna().tolist() == [True] + [False] * 5


def test_a_single_arm_speaks_only_of_prognosis(trial):
    outcome, arms, subtypes = trial
    effects = treatment_effects(outcome, np.where(arms == "x", arms, None), subtypes, "x")
    assert effects.tests["p_value"].notna().tolist() == [False, True, False, False]
    assert effects.within_subtypes.empty
    with pytest.raises(InputError, match="reference group"):
        treatment_effects(*trial, control="Placebo")


def test_the_forest_refits_subgroups_and_keeps_rows_without_an_estimate(trial):
    outcome, arms, _ = trial
    age = pd.array([None, *range(2999)], dtype="Int64")
    variables = pd.DataFrame({"age": age, "site": np.where(arms == "y", "new", "old")})
    forest = subgroup_forest(outcome, arms, "placebo", variables).query("level == 'x'")
    assert forest["subgroup"].tolist() == [None, "> 1499", "≤ 1499", "new", "old"]
    assert forest["hr"].isna().tolist() == [False, False, False, True, False]
    older = np.arange(1501, 3000)
    model = fit_cox(outcome.take(older), pd.DataFrame({"arm": arms[older]}), {"arm": "placebo"})
    assert forest["hr"].iloc[1] == pytest.approx(model.hazard_ratios["hr"][0])


def test_pooling_skips_missing_cohorts_and_keeps_heterogeneity_from_falling_below_zero():
    apart = pool_hazard_ratios([0, 1, np.nan], [0.5, 0.5, np.nan])
    assert_allclose(apart[["log_hr", "se"]], [[0.5, 0.125**0.5], [0.5, 0.5]])
    assert_allclose(apart[["cohorts", "q", "i2", "tau2"]].iloc[0], [2, 2, 0.5, 0.25])
    alike = pool_hazard_ratios([0.3, 0.3], [0.5, 0.5])
    assert_allclose(alike[["log_hr", "se", "i2", "tau2"]], [[0.3, 0.125**0.5, 0, 0]] * 2)
    assert pool_hazard_ratios([], [])["hr"].isna().all()
    assert pool_hazard_ratios([0.5], [0.1])["i2"].isna().all()


def confounded_trials(rng, n=4000):
    """No interaction in either trial, but the one with the better drug has more of subtype 1."""
    trials, arms = rng.integers(2, size=(2, n))
    subtypes = (rng.random(n) < 0.15 + 0.7 * trials).astype(int)
    risk = 0.4 * subtypes - 0.9 * arms * trials
    return simulate(risk, rng, trials, decimals=2), arms, subtypes, trials


def test_differences_between_trials_do_not_pass_for_an_interaction():
    outcome, arms, subtypes, trials = confounded_trials(np.random.default_rng(2))
    mixed = Outcome(outcome.time, outcome.event)
    assert treatment_effects(mixed, arms, subtypes, 0).interaction_p < 1e-6
    assert treatment_effects(mixed, arms, subtypes, 0, trials).interaction_p > 0.05
    _, df, p_value = trial_heterogeneity(outcome, arms, trials)
    assert df == 1 and p_value < 1e-10


def test_the_pooled_interaction_and_the_overall_effect_match_statsmodels():
    from statsmodels.duration.hazard_regression import PHReg

    outcome, arms, subtypes, trials = confounded_trials(np.random.default_rng(3), 400)

    # Two periods, as episodes with late entry, in which subtype has its own effect in each trial.
    assert 240 <= outcome.events < 360
    cut = np.median(outcome.time[outcome.event])
    late = np.flatnonzero(outcome.time > cut)
    rows, is_late = np.r_[:400, late], np.arange(400 + len(late)) >= 400
    is_cut = ~is_late & (outcome.time[rows] > cut)

    def fit(*columns):
        time, event = np.where(is_cut, cut, outcome.time[rows]), outcome.event[rows] & ~is_cut
        keys = {"entry": is_late * (cut + 1e-6), "strata": (2 * trials + arms)[rows]}
        return PHReg(time, np.column_stack(columns) * 1.0, event, ties="efron", **keys).fit()

    own = [(subtypes * (trials == t))[rows] * (is_late == p) for t in (0, 1) for p in (0, 1)]
    full = fit(*own, (arms * subtypes)[rows])
    effects = treatment_effects(outcome, arms, subtypes, 0, trials)
    assert effects.tests["statistic"][0] == pytest.approx(2 * (full.llf - fit(*own).llf), abs=1e-6)
    ratio = effects.interactions.iloc[0]
    sign = 1 if ratio["subtype"] == 1 else -1
    assert_allclose([sign * ratio["log_hr"], ratio["se"]], [full.params[-1], full.bse[-1]], 1e-4)
    plain = PHReg(outcome.time, arms[:, None], outcome.event, strata=trials, ties="efron").fit()
    assert_allclose(overall_effects(outcome, arms, 0)["log_hr"], plain.params, 1e-4)
