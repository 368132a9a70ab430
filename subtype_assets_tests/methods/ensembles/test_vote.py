import numpy as np

from subtype_assets.methods.alignment import align, match_clusters
from subtype_assets.methods.ensembles.base import Voter
from subtype_assets.methods.ensembles.vote import Vote, choose_reference
from subtype_assets.methods.views import Views


def voters(**labels):
    return [Voter(name, np.array([int(c) for c in text])) for name, text in labels.items()]


def test_mode_may_merge_clusters_and_hungarian_does_not():
    table = np.array([[40, 12, 0], [30, 0, 5], [0, 2, 13]])
    assert match_clusters(table, "mode").tolist() == [0, 0, 2]
    assert match_clusters(table, "hungarian").tolist() == [1, 0, 2]


def test_surplus_clusters_take_their_largest_overlap():
    aligned = align(np.array([2, 2, 0, 0, 1, -1]), np.array([0, 0, 1, 1, 1, 1]))
    assert aligned.tolist() == [0, 0, 1, 1, 1, -1]


def test_reference_follows_the_guide_or_else_the_other_learners():
    panel = voters(a="000111", b="001111", c="011111", many="012345")
    assert choose_reference(panel, 2, None).learner == "b"
    assert choose_reference(panel, 2, np.array([0, 0, 0, 1, 1, -1])).learner == "a"
    assert choose_reference(panel, 2, np.array([0, 1, 2, 3, 3, 3])).learner != "many"


def test_a_tie_goes_to_the_reference():
    panel, views = voters(a="000011", b="000111"), Views.of({"x": np.eye(6)})
    for voter in panel:
        found = Vote().combine(panel, 2, views, voter.labels, 0)
        assert found.reference == voter.learner and (found.labels == voter.labels).all()
        assert found.confidence.tolist() == [1, 1, 1, 0.5, 1, 1]


def test_a_cluster_can_lose_all_its_patients():
    panel = voters(a="2000111", b="0020111", c="0000112")
    found = Vote().combine(panel, 3, Views.of({"x": np.eye(7)}), None, 0)
    assert found.labels.tolist() == [0, 0, 0, 0, 1, 1, 1]
    assert found.votes[0].tolist() == [2, 0, 0, 0, 1, 1, 1]
