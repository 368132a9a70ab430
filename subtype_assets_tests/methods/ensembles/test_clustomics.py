import numpy as np

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.ensembles.base import Voter
from subtype_assets.methods.ensembles.clustomics import ClustOmics, _markov
from subtype_assets.methods.ensembles.comembership import CoMembership
from subtype_assets.methods.views import Views
from subtype_assets_tests.methods.planted import noisy_voters, planted


def test_finds_its_own_k_and_dissolves_small_communities():
    matrices, truth = planted(sizes=(40, 30, 20, 10, 3))
    voters = [Voter(name, truth) for name in "ab"]
    labels = ClustOmics().combine(voters, 2, Views.of(matrices), None, 0).labels
    assert labels.max() == 3 and adjusted_rand(labels[truth < 4], truth[truth < 4]) == 1


def test_markov_clustering_of_patterns_equals_that_of_patients():
    together = CoMembership(noisy_voters(planted()[1], 4, 0.3))
    support = together.members @ together.members.T
    edges = np.where(support >= 3, support, 0)
    rows, sizes = together.patterns(100, seed=0)
    expected = _markov(edges, np.ones(60))
    assert len(rows) < 60 and expected.max() >= 2
    assert adjusted_rand(together.spread(rows, _markov(edges[rows][:, rows], sizes)), expected) == 1
