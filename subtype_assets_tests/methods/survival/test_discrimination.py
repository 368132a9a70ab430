import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from subtype_assets.methods.survival.concordance import harrell_c, uno_c
from subtype_assets.methods.survival.logrank import permutation_trend
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.roc import roc_curve, time_dependent_auc, youden_cut_off
from subtype_assets_tests.methods.survival.cohorts import TWELVE, TWELVE_X, reference_case, simulate


@pytest.mark.parametrize("number", range(5))
def test_concordance_matches_r(oracles, number):
    case, table, outcome, (name,) = reference_case(oracles, "concordance.json", number)
    c = (harrell_c if case["timewt"] == "n" else uno_c)(outcome, table[name].to_numpy())
    expected = [case["concordance"], case["se"], *list(case["counts"].values())[:3]]
    assert_allclose([c.estimate, c.se, c.concordant, c.discordant, c.tied], expected, rtol=1e-8)


@given(st.lists(st.tuples(*[st.integers(0, top) for top in (4, 1, 2, 3)]), max_size=30))
def test_concordance_counts_every_pair(rows):
    time, event, strata, marker = np.reshape(rows, (-1, 4)).T
    earlier = (time[:, None] < time) | ((time[:, None] == time) & (event == 0))
    comparable = earlier & (event[:, None] == 1) & (strata[:, None] == strata)
    signs = np.sign(marker[:, None] - marker)[comparable]
    c = harrell_c(Outcome(time, event, strata), marker)
    assert [c.concordant, c.tied, c.discordant] == [(signs == s).sum() for s in (1, 0, -1)]
    assert np.isnan(c.estimate) == (not comparable.any())


def test_auc_matches_timeroc(oracles):
    for case in pd.read_csv(oracles / "timeroc/auc.csv").itertuples():
        table = pd.read_csv(oracles / f"inputs/survival/{case.data}.csv")
        outcome = Outcome(table["time"], table["event"])
        row = time_dependent_auc(outcome, table[case.marker].to_numpy(), [case.time]).iloc[0]
        assert row["auc"] == pytest.approx(case.auc, abs=1e-8)
        assert row["se"] == pytest.approx(case.se, abs=1e-6)


def test_auc_error_matches_the_spread_between_cohorts():
    rng = np.random.default_rng(0)
    markers = rng.normal(size=(200, 200))
    table = pd.concat(time_dependent_auc(simulate(m, rng), m, [1]) for m in markers)
    assert table["se"].mean() == pytest.approx(table["auc"].std(), rel=0.15)


def test_the_curve_encloses_the_auc_and_youden_finds_a_step():
    rng = np.random.default_rng(1)
    marker = rng.integers(10, size=2000).astype(float)
    outcome = simulate(2.0 * (marker > 5), rng)
    curve = roc_curve(outcome, marker, 0.3)
    area = np.trapezoid(curve["true_positive_rate"], curve["false_positive_rate"])
    assert area == pytest.approx(time_dependent_auc(outcome, marker, [0.3])["auc"][0])
    assert youden_cut_off(outcome, marker, 0.3) == 5


def test_horizons_without_cases_or_controls_have_no_auc():
    assert time_dependent_auc(TWELVE, TWELVE_X, [0.5, 11])["auc"].isna().all()
    assert np.isnan(youden_cut_off(TWELVE, TWELVE_X, 11))


def test_the_trend_test_is_one_sided():
    assert permutation_trend(TWELVE, TWELVE_X, seed=1).p_value < 0.06
    assert permutation_trend(TWELVE, -TWELVE_X, seed=1).p_value > 0.94
