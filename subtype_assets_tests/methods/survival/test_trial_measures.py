import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.validity.trials import TRUTHS, analyse
from subtype_assets.methods.survival.benefit import (
    benefit_tests,
    clinical_benefit,
    response_categories,
)
from subtype_assets.methods.survival.group_auc import group_auc
from subtype_assets.methods.survival.kaplan_meier import restricted_means
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.restricted import common_horizon, restricted_differences
from subtype_assets.methods.survival.roc import time_dependent_auc
from subtype_assets_tests.methods.survival.cohorts import TWELVE, TWELVE_X, simulate


def test_benefit_is_a_response_or_six_months_of_stable_disease():
    best = pd.Series(["CR", "Partial Response", "SD", "SD", "sd", "PD", "NE", None])
    months = np.array([1, np.nan, 6, 5.9, np.nan, 9, 9, 9])
    assert clinical_benefit(response_categories(best), months).tolist() == [True] * 3 + [False] * 5
    assert response_categories(pd.Series(["VGPR"])).isna().all()


def test_benefit_tests_match_statsmodels_and_survive_empty_cells():
    from statsmodels.formula.api import logit

    rng = np.random.default_rng(0)
    table = pd.DataFrame({"s": rng.integers(3, size=600), "a": rng.integers(2, size=600)})
    table = table.assign(t=rng.integers(2, size=600))
    success = rng.random(600) < 0.3 + 0.3 * table["a"] * (table["s"] == 1)
    formulas = [
        "t*a + t*C(s) + a*C(s)",
        "t*a + t*C(s)",
        "t*a + C(s)",
        "t*a",
        "t*C(s) + a",
        "t*C(s)",
    ]
    heights = [logit(f"y ~ {f}", table.assign(y=success * 1)).fit(disp=0).llf for f in formulas]
    found = benefit_tests(success.to_numpy(), *table.to_numpy().T)
    assert_allclose(found["statistic"], 2 * -np.diff(heights)[::2], atol=1e-6)
    assert found["df"].tolist() == [2, 2, 1]
    separated = benefit_tests((success & (table["s"] > 0)).to_numpy(), *table.to_numpy().T)
    assert separated["p_value"][1] < 1e-20
    assert benefit_tests(np.zeros(600, bool), *table.to_numpy().T)["p_value"].isna().all()


def test_restricted_differences_are_taken_within_trials():
    alone = restricted_differences(TWELVE, TWELVE_X, 0, 7).iloc[0]
    plain = restricted_means(TWELVE, TWELVE_X, 7, 0).iloc[1]
    assert alone["lower"] == pytest.approx(plain["difference_lower"])
    rng = np.random.default_rng(0)
    trials = np.arange(4000) % 2
    arms = (rng.random(4000) < 0.2 + 0.6 * trials).astype(int)
    outcome = simulate(1.5 * trials, rng, trials)
    within = restricted_differences(outcome, arms, 0, 0.5).iloc[0]
    assert within["lower"] < 0 < within["upper"]
    assert restricted_means(outcome, arms, 0.5, 0)["difference_upper"][1] < 0


def test_a_small_cell_does_not_shorten_the_horizon():
    outcome = Outcome([*range(1, 11), *range(3, 13), 2], np.zeros(21))
    assert common_horizon(outcome, np.repeat([0, 1, 2], [10, 10, 1])) == 10


def test_an_order_from_elsewhere_can_fail_and_a_crossed_one_is_unbiased():
    rng = np.random.default_rng(0)
    groups = np.arange(300) % 2
    outcome = simulate(groups * 1.0, rng)
    reversed_order = group_auc(outcome, groups, [0.5, 1000], {0: 2.0, 1: 1.0}, 1)
    expected = time_dependent_auc(outcome, -1.0 * groups, [0.5]).iloc[0]
    assert_allclose(reversed_order.iloc[0], expected[list(reversed_order)])
    assert reversed_order["upper"][0] < 0.5 and reversed_order.iloc[1, 1:].isna().all()
    assert group_auc(outcome, groups, [0.5], None, 1)["lower"][0] > 0.5
    noise = [simulate(np.zeros(120), rng) for _ in range(40)]
    areas = [group_auc(each, np.arange(120) % 6, [0.7], None, 1)["auc"][0] for each in noise]
    assert abs(np.mean(areas) - 0.5) < 0.03


def test_simulated_studies_get_the_verdicts_that_were_planted():
    common, continuum, planted = (truth for truth, _ in TRUTHS.values())
    assert analyse(planted, 0, 1) == ("subtypes", ["predictive"])
    structure, verdicts = analyse(continuum, 0, 3)
    assert structure == "no_evidence" and verdicts.count("prognostic") >= 2
    _, verdicts = analyse(common, 0, 20, 200)
    assert verdicts.count("predictive") <= 3 and verdicts.count("prognostic") >= 16
