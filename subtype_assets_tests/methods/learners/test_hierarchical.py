import numpy as np
from scipy.spatial.distance import cdist

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.learners.hierarchical import build_tree, cut, weighted_ward

POINTS = np.random.default_rng(0).normal(size=(60, 4))
DISTANCES = cdist(POINTS, POINTS)


def test_sizes_count_as_repeated_points():
    sizes = 1 + np.arange(60) % 4
    rows = np.repeat(np.arange(60), sizes)
    compact, full = weighted_ward(DISTANCES, sizes), build_tree(DISTANCES[rows][:, rows], "ward.D")
    np.testing.assert_allclose(compact[:, 2], full[-59:, 2])
    assert adjusted_rand(cut(compact, 5)[rows], cut(full, 5)) == 1


def test_tied_heights_still_give_k_clusters():
    tree = build_tree(1 - np.eye(6), "complete")
    assert [cut(tree, k).max() + 1 for k in range(1, 7)] == [1, 2, 3, 4, 5, 6]
