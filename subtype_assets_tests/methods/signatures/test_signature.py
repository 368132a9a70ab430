import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from subtype_assets.methods.signatures import lasso
from subtype_assets.methods.signatures.candidates import against_references
from subtype_assets.methods.signatures.pairs import indicators, screen_pairs
from subtype_assets.methods.signatures.signature import PairSignature, Procedure
from subtype_assets.methods.signatures.validation import (
    cross_validate,
    cross_validate_with,
    on_shuffled_outcomes,
    performance,
)
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.screen import univariate_cox
from subtype_assets_tests.methods.survival.cohorts import simulate

GENES = np.array([f"g{number:02}" for number in range(20)])


@pytest.fixture(scope="module")
def planted():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 20))
    risk = 1.2 * (x[:, 0] > x[:, 1]) - 1.2 * (x[:, 2] > x[:, 3]) + 1.2 * (x[:, 4] > x[:, 5])
    return x, GENES, simulate(risk, rng)


def test_the_pair_screen_equals_a_cox_model_per_indicator():
    rng = np.random.default_rng(1)
    x = rng.normal(np.linspace(0, 2, 140), size=(40, 140)).round(1)
    outcome = simulate(x[:, 0] - 1, rng, rng.integers(2, size=40), decimals=1)
    pairs = indicators(x, *np.triu_indices(140, 1))
    expected = univariate_cox(pairs[:, (pairs.sum(0) >= 8) & (pairs.sum(0) <= 32)], outcome)
    columns = ["log_hr", "se", "score_p"]
    assert_allclose(screen_pairs(x, outcome)[columns], expected[columns], atol=1e-5)
    assert len(screen_pairs(x, outcome, max_p=0.05)) == (expected["score_p"] <= 0.05).sum()


def test_lasso_matches_glmnet():
    table = pd.read_csv(Path(__file__).with_name("glmnet_simulated.csv"))
    expected = pd.read_csv(Path(__file__).with_name("glmnet_path.csv"))
    x, outcome = table.iloc[:, 3:].to_numpy(float), Outcome(table["time"], table["status"])
    penalties = lasso.penalty_grid(x, outcome)[:30]
    assert_allclose(penalties, expected["penalty"], rtol=1e-6)
    assert_allclose(lasso.lasso_path(x, outcome, penalties, 10), expected.iloc[:, 2:], atol=1e-3)
    best = expected.iloc[expected["deviance"].idxmin(), 2:]
    assert_allclose(
        lasso.select_by_lasso(x, outcome, table["fold"].to_numpy(), 10), best, atol=1e-3
    )


@pytest.mark.parametrize("procedure", [Procedure(), Procedure("stepwise", youden_horizon=0.5)])
def test_a_planted_signature_is_recovered(planted, procedure):
    model = PairSignature.fit(*planted, procedure, seed=1)
    signs = dict(zip(model.first + model.second, np.sign(model.coefficients), strict=True))
    # Both selectors also admit some chance pairs.
    assert signs.items() >= {"g00g01": 1, "g02g03": -1, "g04g05": 1}.items()
    assert 0.25 < model.predict(*planted[:2]).mean() < 0.75


def test_a_call_depends_only_on_the_patients_own_order_of_genes(planted):
    x, fitted = planted[0], PairSignature.fit(*planted, Procedure(), seed=1)
    model = PairSignature.from_state(json.loads(json.dumps(fitted.to_state())))
    warped = np.exp(x * np.linspace(0.5, 3, len(x))[:, None])
    assert_array_equal(model.score(warped[:, ::-1], GENES[::-1]), fitted.score(x, GENES))
    assert_array_equal([model.predict(row[None], GENES)[0] for row in x], fitted.predict(x, GENES))
    assert (model.predict(x[:, 1:], GENES[1:]) == -1).all()
    assert model.predict(np.full((1, 20), np.nan), GENES) == -1


def test_cross_validation_confirms_a_planted_signature(planted):
    result = cross_validate(*planted, Procedure(), [0.5], seed=1, repeats=1)
    assert (result.performance["estimate"] > 0.68).all()
    assert result.p_value < 0.001
    assert ((result.predicted >= 0) & (result.predicted <= 1)).all()
    assert result.roc[0].mean() == pytest.approx(result.performance["estimate"][1], abs=0.01)


@pytest.mark.parametrize(("effect", "least", "most"), [(0, -0.2, 0.01), (1.5, 0.04, 0.2)])
def test_only_a_real_signature_gains_over_stage_in_folds(effect, least, most):
    rng = np.random.default_rng(3)
    x, stage = rng.normal(size=(200, 20)), rng.integers(3, size=(200, 1)).astype(float)
    outcome = simulate(0.7 * stage[:, 0] + effect * (x[:, 0] > x[:, 1]), rng)
    folds = cross_validate(x, GENES, outcome, Procedure(), [], seed=1, repeats=1).fold_scores
    alone, both = (
        m.performance["estimate"][0] for m in cross_validate_with(stage, outcome, folds, [])
    )
    assert alone > 0.55
    assert least < both - alone < most


def test_shuffling_removes_a_planted_signature_but_not_the_optimism(planted):
    shuffled = on_shuffled_outcomes(*planted, Procedure(), [], seed=1, shuffles=4)
    assert shuffled["estimate"].nunique() == 4
    assert shuffled["estimate"].between(0.53, 0.68).all()


def test_matched_normals_are_compared_within_patients():
    rng = np.random.default_rng(4)
    normals = rng.normal(0, 5, (20, 50))
    tumours = normals + rng.normal(0, 0.3, normals.shape) + (np.arange(50) < 5)
    tests, is_paired = against_references(tumours, normals[::-1], np.arange(20)[::-1])
    assert is_paired and tests.index[tests["fdr"] < 0.01].tolist() == [0, 1, 2, 3, 4]
    assert (tests["log2_fold_change"][:5] > 0.7).all()
    tests, is_paired = against_references(tumours, normals, np.full(20, -1))
    assert not is_paired and (tests["fdr"] > 0.05).all()


def test_noise_looks_good_in_training_and_scores_one_half_in_folds():
    rng, figures = np.random.default_rng(2), []
    for seed in range(50):
        x, outcome = rng.normal(size=(46, 20)), simulate(np.full(46, -1.5), rng)
        scores = PairSignature.fit(x, GENES, outcome, Procedure(), seed).score(x, GENES)
        result = cross_validate(x, GENES, outcome, Procedure(), [], seed, repeats=1)
        apparent = performance(outcome, scores, [])["estimate"][0]
        figures.append((apparent, result.performance["estimate"][0], result.p_value < 0.05))
    apparent, honest, rejected = np.mean(figures, axis=0)
    assert apparent > 0.75
    assert 0.45 < honest < 0.55
    assert rejected <= 0.12


@pytest.mark.parametrize(("events", "genes"), [(0, 20), (1, 20), (300, 1), (300, 0)])
def test_an_empty_signature_is_a_valid_result(planted, events, genes):
    x, outcome = planted[0][:, :genes], Outcome(planted[2].time, np.arange(300) < events)
    model = PairSignature.fit(x, GENES[:genes], outcome, Procedure(youden_horizon=1), seed=1)
    assert not model.predict(x, GENES[:genes]).any()
    result = cross_validate(x, GENES[:genes], outcome, Procedure(), [1], seed=1, repeats=1)
    assert result.empty_share == 1 and np.isnan(result.p_value)
