import numpy as np
import pytest
from sklearn.cluster import KMeans

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.learners.kmeans import kmeans, kmeans_from_gram


def sum_of_squares(points, labels):
    return sum(points[labels == c].var(axis=0).sum() * np.sum(labels == c) for c in set(labels))


@pytest.mark.parametrize("width", [3, 80])
def test_fits_as_well_as_scikit_learn(width):
    points = np.random.default_rng(0).normal(size=(300, width)) / np.arange(1, width + 1)
    theirs = KMeans(5, n_init=20, random_state=0).fit(points).inertia_
    assert sum_of_squares(points, kmeans(points, 5, seed=0)) < 1.005 * theirs


def test_points_and_their_gram_matrix_give_the_same_labels():
    points = np.random.default_rng(1).normal(size=(300, 3))
    assert (kmeans(points, 6, seed=2) == kmeans_from_gram(points @ points.T, 6, seed=2)).all()


def test_a_weight_counts_as_repeated_points():
    points, weights = np.array([[0.0], [2.0], [5.0]]), np.array([100, 100, 1])
    assert kmeans(points, 2, seed=0).tolist() == [0, 0, 1]
    assert adjusted_rand(kmeans(points, 2, seed=0, weights=weights), np.array([0, 1, 1])) == 1


def test_identical_points_are_never_split():
    assert kmeans(np.tile([[0.1], [0.7]], (40, 1)), 5, seed=0).tolist() == [0, 1] * 40
