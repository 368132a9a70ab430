import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from subtype_assets.errors import InputError
from subtype_assets.methods.survival import kaplan_meier as km
from subtype_assets.methods.survival.outcome import Outcome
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
