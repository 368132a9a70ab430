import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from subtype_assets.methods.survival import prediction
from subtype_assets.methods.survival.nomogram import nomogram
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets_tests.methods.survival.cohorts import TWELVE, TWELVE_X, simulate


def test_true_probabilities_are_recovered_and_calibrated():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=20_000)
    outcome, truth = simulate(risk, rng), np.exp(-np.exp(risk))
    baseline = prediction.BaselineHazard.fit(outcome, risk)
    assert_allclose(baseline.predict(risk, 1), truth, atol=0.015)
    assert np.isnan(baseline.at(1e6))
    table = prediction.calibration(outcome, truth, 1)
    assert table["patients"].tolist() == [4000] * 5
    assert_allclose(table["observed"], table["predicted"], atol=0.02)
    expected_brier = np.mean(truth * (1 - truth))
    assert prediction.brier_score(outcome, truth, 1) == pytest.approx(expected_brier, abs=0.005)
    assert prediction.calibration_slope(outcome, 2 * risk)[0] == pytest.approx(0.5, abs=0.02)


def test_a_score_adds_value_only_if_stage_does_not_explain_it():
    rng = np.random.default_rng(1)
    stage, extra, noise = rng.integers(3, size=600), *rng.normal(size=(2, 600))
    outcome, table = simulate(stage + extra, rng), pd.DataFrame({"stage": stage.astype(str)})
    assert prediction.added_value(outcome, extra, table) < 1e-6
    assert prediction.added_value(outcome, -extra, table) > 0.999
    assert prediction.added_value(outcome, stage + noise, table) > 0.05


def test_reading_the_nomogram_gives_the_models_survival():
    rng = np.random.default_rng(2)
    score, stage = rng.normal(size=3000), rng.integers(3, size=3000)
    risk = 0.7 * stage - 0.5 * score
    table = pd.DataFrame({"score": score, "stage": np.array(["I", "II", "III"])[stage]})
    chart = nomogram(simulate(risk, rng, decimals=3), table, [0.5])
    numbers, levels = (part for _, part in chart.scales.groupby("term"))
    points = np.interp(score, numbers["label"].astype(float), numbers["points"])
    points += table["stage"].map(levels.set_index("label")["points"])
    assert_allclose(points, chart.total_points, atol=0.05)
    assert (numbers["label"].astype(float) % 1 == 0).all()
    assert chart.scales["points"].max() == pytest.approx(100)
    axis = chart.survival_axes
    on_axis = points.between(axis["total_points"].min(), axis["total_points"].max())
    read = np.interp(points, axis["total_points"], axis["survival"])
    assert_allclose(read[on_axis], chart.predicted[on_axis, 0], atol=0.015)
    assert_allclose(chart.predicted[:, 0], np.exp(-0.5 * np.exp(risk)), atol=0.05)


def test_no_nomogram_without_finite_coefficients():
    silent = Outcome(TWELVE.time, TWELVE.event & (TWELVE_X == 1))
    assert nomogram(silent, pd.DataFrame({"x": TWELVE_X}), [5]) is None
