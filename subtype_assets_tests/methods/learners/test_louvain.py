import networkx as nx
import numpy as np
import pytest
from sklearn.datasets import make_blobs

from subtype_assets.errors import InputError
from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.learners.louvain import Louvain, communities, shared_neighbours
from subtype_assets.methods.views import Views

BLOBS, TRUTH = make_blobs(200, 12, centers=4, random_state=0)
CLOUD = np.random.default_rng(0).normal(size=(250, 4))


def labels(values, ks, **settings):
    return Louvain(**settings).partition(Views.of({"view": values}), ks, seed=1).labels


def test_edges_are_jaccard_overlaps_of_neighbourhoods():
    near = [set(np.argsort(((CLOUD - row) ** 2).sum(axis=1))[:20]) for row in CLOUD]
    expected = np.array([[len(a & b) / len(a | b) for b in near] for a in near]) - np.eye(250)
    expected[expected < 1 / 15] = 0
    assert np.allclose(shared_neighbours(CLOUD, 20).toarray(), expected)


@pytest.mark.parametrize("resolution", [0.6, 2.0])
def test_modularity_is_as_high_as_networkx_reaches(resolution):
    weights = shared_neighbours(CLOUD, 20)
    graph = nx.from_scipy_sparse_array(weights)
    found = communities(weights, resolution, starts=10, seed=1)
    ours = [set(np.flatnonzero(found == label)) for label in np.unique(found)]
    theirs = [
        nx.community.louvain_communities(graph, resolution=resolution, seed=s) for s in (0, 1)
    ]
    reached, *peers = (
        nx.community.modularity(graph, p, resolution=resolution) for p in (ours, *theirs)
    )
    assert reached >= max(peers) - 0.002


@pytest.mark.parametrize("values", [BLOBS, CLOUD, CLOUD[:9], np.ones((30, 3))])
def test_gives_each_k_whatever_else_is_asked(values):
    found = labels(values, range(1, 9))
    assert [len(set(found[k])) for k in found] == list(range(1, 9))
    assert np.array_equal(found[5], labels(values, [5])[5])


def test_a_fixed_resolution_gives_its_communities_for_every_k():
    found = labels(BLOBS, [2, 6], resolution=0.6)
    assert adjusted_rand(found[2], TRUTH) == adjusted_rand(found[6], TRUTH) == 1


def test_z_scores_stop_one_wide_feature_from_deciding():
    values = np.column_stack([BLOBS, np.random.default_rng(0).normal(0, 1000, 200), np.ones(200)])
    assert adjusted_rand(labels(values, [4])[4], TRUTH) < 0.3
    assert adjusted_rand(labels(values, [4], z_scores=True)[4], TRUTH) == 1


def test_impossible_settings_are_refused():
    with pytest.raises(InputError, match="resolution above 0"):
        Louvain(resolution=0)
