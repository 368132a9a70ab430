import numpy as np
import pytest
from sklearn.manifold import trustworthiness

from benchmarks.validity.clouds import planted
from subtype_assets.methods.prepare.network.picture import tsne
from subtype_assets.methods.views import View

SCORES = View("view", planted(np.random.default_rng(0), 4, 6, 5)[0]).scores


def test_neighbours_stay_together():
    assert trustworthiness(SCORES, tsne(SCORES, 1)[1]) > 0.95


@pytest.mark.parametrize("scores", [np.zeros((10, 1)), np.repeat(np.eye(2), 6, axis=0)])
def test_identical_patients_get_finite_places(scores):
    assert np.isfinite(tsne(scores, 1)[1]).all()
