import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.manifold import TSNE, trustworthiness

from benchmarks.validity.clouds import planted
from subtype_assets.methods.prepare.network.picture import neighbour_chances, tsne
from subtype_assets.methods.views import View

SCORES = View("view", planted(np.random.default_rng(0), 4, 6, 5)[0]).scores


def test_each_patient_has_the_perplexity_asked_for():
    chances = neighbour_chances(SCORES, 30)
    assert np.exp(entropy(chances, axis=1)) == pytest.approx(30, rel=1e-3)
    assert not chances.diagonal().any()


def test_keeps_neighbours_as_well_as_scikit_learn():
    theirs = trustworthiness(SCORES, TSNE(random_state=0).fit_transform(SCORES))
    assert trustworthiness(SCORES, tsne(SCORES, 1)[1]) > theirs - 0.015


@pytest.mark.parametrize("scores", [np.zeros((10, 1)), np.repeat(np.eye(2), 6, axis=0)])
def test_identical_patients_get_finite_places(scores):
    assert np.isfinite(tsne(scores, 1)[1]).all()
