import numpy as np
import pytest
from scipy.spatial.distance import cdist

from subtype_assets.methods.learners.monti import _Moments, consensus_matrix


@pytest.mark.parametrize("width", [12, 300])
@pytest.mark.parametrize("metric", ["correlation", "euclidean"])
def test_distances_of_a_draw_match_scipy(width, metric):
    values = 50 + np.random.default_rng(0).normal(size=(20, width))
    patients, left_out = np.arange(2, 18), np.arange(0, width, 5)
    kept = np.delete(values, left_out, axis=1)[patients]
    moments = _Moments(values, metric == "correlation")
    found = moments.distances(patients, left_out)
    np.testing.assert_allclose(found, cdist(kept, kept, metric), atol=1e-4)


def test_a_pair_counts_only_the_draws_that_hold_both():
    matrix = consensus_matrix(np.array([[0, 0, -1], [0, 1, -1], [-1, 1, 1]]))
    assert matrix.tolist() == [[1, 0.5, 0], [0.5, 1, 1], [0, 1, 1]]
