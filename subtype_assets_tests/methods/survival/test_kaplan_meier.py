import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from subtype_assets.errors import InputError
from subtype_assets.methods.survival import kaplan_meier as km
from subtype_assets.methods.survival.kaplan_meier import survival_curves
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.standardised import standardised_curves
from subtype_assets_tests.methods.survival.cohorts import TWELVE, TWELVE_X


def test_curves_and_medians_match_survfit(oracles):
    lung = pd.read_csv(oracles / "inputs/survival/lung.csv")
    outcome = Outcome(lung["time"], lung["event"])
    expected = pd.read_csv(oracles / "survival/km_lung.csv")
    curves = km.survival_curves(outcome, lung["female"]).query("events > 0")
    assert_allclose(curves.drop(columns="censored"), expected.query("n_event > 0"), atol=1e-8)
    medians = pd.read_csv(oracles / "survival/km_lung_median.csv")
    assert_allclose(km.survival_summary(outcome, lung["female"]).iloc[:, 1:6], medians.iloc[:, 1:])


def test_limits_and_restricted_mean_match_r():
    row = km.survival_curves(TWELVE, np.zeros(12, int)).set_index("time").loc[4]
    assert_allclose(row[["survival", "lower", "upper"]], [0.5625, 0.33559, 0.94283], atol=1e-5)
    assert_allclose(km.Curve.of(TWELVE).restricted_mean(8), [5.32917, 0.75508], atol=1e-5)


def test_median_is_the_middle_of_a_plateau_and_missing_if_not_reached():
    assert km.Curve.of(Outcome([1, 2, 3, 4], [1, 1, 1, 1])).median() == 2.5
    censored = Outcome([1, 2, 3], [0, 0, 0])
    assert np.isnan(km.Curve.of(censored).median())
    assert km.median_follow_up(censored) == 2


def test_restricted_means_stop_at_the_shortest_follow_up():
    table = km.restricted_means(TWELVE, TWELVE_X, reference=0)
    assert table["horizon"].tolist() == [7, 7]
    assert table["difference"][1] == pytest.approx(table["rmst"][1] - table["rmst"][0])
    assert np.isnan(km.restricted_means(TWELVE, TWELVE_X, horizon=11)["rmst"][0])


def test_patients_without_a_group_are_left_out():
    for groups in (np.array([0] * 10 + [-1] * 2), ["A"] * 10 + [None] * 2):
        assert km.numbers_at_risk(TWELVE, groups, [0, 4])["at_risk"].tolist() == [10, 6]


@pytest.mark.parametrize(("time", "event"), [([-1], [1]), ([np.nan], [1]), ([1], [2]), ([1], [])])
def test_impossible_follow_up_is_refused(time, event):
    with pytest.raises(InputError):
        Outcome(time, event)


def unlike_strata(rng, n):
    strata = np.arange(n) % 2
    groups = (rng.random(n) < 0.8 - 0.6 * strata).astype(int)
    time, censored = rng.exponential(1 / (4.0**strata * 1.5**groups)), rng.uniform(0, 3, n)
    return Outcome(np.minimum(time, censored), time < censored, strata), groups


def test_standardised_curves_cover_the_true_survival_in_the_shared_mix():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        for group, curve in standardised_curves(*unlike_strata(rng, 400)).items():
            truth = np.exp(-0.3 * 1.5**group * np.array([1, 4])).mean()
            _, lower, upper = (v[np.searchsorted(curve.time, 0.3) - 1] for v in curve.limits())
            covered.append(lower < truth < upper)
    assert 0.92 < np.mean(covered) < 0.98


def test_strata_that_are_alike_leave_kaplan_meier_as_it_is():
    once, groups = unlike_strata(np.random.default_rng(1), 80)
    twice = Outcome(np.tile(once.time, 2), np.tile(once.event, 2), np.repeat([0, 1], 80))
    found = survival_curves(twice, np.tile(groups, 2), standardised_curves)
    pd.testing.assert_frame_equal(found, survival_curves(twice, np.tile(groups, 2)))
