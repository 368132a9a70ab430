"""No subtype is smaller than the least size. All data here are simulated."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from subtype_assets.methods.ensembles.least_size import outlying
from subtype_assets.methods.procedure import ConsensusProcedure, FeatureRule
from subtype_assets.methods.registry import make
from subtype_assets.methods.views import Views


def planted(sizes, seed=0, effect=1.0):
    random, truth = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    centres = random.normal(0, effect, (len(sizes), 100))
    return centres[truth] + random.normal(size=(len(truth), 100)), truth


def fit(x, ks, ensemble="vote", min_size=None):
    learners = {name: make(name, {}) for name in ("kmeans", "hierarchical")}
    procedure = ConsensusProcedure(
        {"x": FeatureRule()}, learners, make(ensemble, {}), ks, 1, 1, min_size
    )
    return procedure.fit(Views.of({"x": x}))


@pytest.mark.parametrize("ensemble", ["vote", "coassociation"])
@pytest.mark.parametrize("ks", [[3], [2, 3, 4, 5]])
@pytest.mark.parametrize("spreads", [[8], [30], [30, 8]])
def test_outliers_cost_no_real_subtype(ensemble, ks, spreads):
    x, truth = planted([20, 20, 20])
    x[: len(spreads)] = np.random.default_rng(1).normal(0, spreads, (100, len(spreads))).T
    found = fit(x, ks, ensemble)
    assert adjusted_rand_score(truth[len(spreads) :], found.labels[len(spreads) :]) == 1
    assert (found.k, found.set_aside, found.too_few) == (3, len(spreads), 0)
    assert found.consensus[3].confidence.tolist() == [0] * len(spreads) + [1] * (60 - len(spreads))


def test_a_rare_subtype_of_the_least_size_stays():
    x, truth = planted([40, 40, 5], effect=3)
    found = fit(x, [3])
    assert (adjusted_rand_score(truth, found.labels), found.set_aside) == (1, 0)


def test_a_k_that_cannot_be_met_gives_fewer_subtypes():
    x, truth = planted([12, 12, 4])
    found = fit(x, [3], min_size=10)
    assert (found.labels.max(), found.too_few) == (1, 4)
    assert adjusted_rand_score(truth[:24], found.labels[:24]) == 1


@pytest.mark.parametrize("seed", range(40))
def test_no_subtype_is_ever_too_small(seed):
    random = np.random.default_rng(seed)
    n, k = random.integers(10, 60), random.integers(2, 9)
    min_size = random.choice([None, random.integers(1, n // 2 + 1)])
    found = fit(random.standard_cauchy((n, 5)), [k], min_size=min_size)
    sizes = np.bincount(found.labels)
    assert 2 <= len(sizes) <= k
    assert sizes.min() >= (min_size or 5)
    assert sizes.tolist() == sorted(sizes, reverse=True)


def test_those_set_aside_from_inside_a_cloud_stay_for_the_verdict():
    scores = np.r_[np.linspace(-1, 1, 40), 9][:, None]
    is_aside = (np.abs(scores[:, 0]) < 0.2) | (scores[:, 0] == 9)
    assert np.flatnonzero(outlying(scores, is_aside)).tolist() == [40]
