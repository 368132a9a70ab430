"""Trees, consensus clustering, indices of a partition and the dip against clustering.R."""

import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.learners.hierarchical import build_tree, cut
from subtype_assets.methods.learners.monti import Monti
from subtype_assets.methods.selection.choice import compare_k
from subtype_assets.methods.selection.dip import dip, dip_p_value
from subtype_assets.methods.selection.indices import silhouettes
from subtype_assets.methods.views import Views
from subtype_assets_tests.against_r.recorded import recorded

R = recorded("clustering")
VALUES, LABELS = R["values"], R["ward.D2 labels"][2]


@pytest.mark.parametrize("linkage", ["ward.D", "ward.D2", "average", "complete"])
def test_trees_match_hclust(linkage):
    tree = build_tree(cdist(VALUES, VALUES), linkage)
    assert_allclose(tree[:, 2], R[f"{linkage} heights"], rtol=1e-9)
    for k, expected in enumerate(R[f"{linkage} labels"], 2):
        assert adjusted_rand(cut(tree, k), expected) == 1


def test_indices_match_cluster_fpc_and_mclust():
    assert_allclose(silhouettes(VALUES, {4: LABELS})[4], R["silhouettes"], rtol=1e-9)
    indices = compare_k(VALUES, {4: LABELS}, 1)
    assert_allclose(indices["calinski_harabasz"], R["calinski_harabasz"], rtol=1e-9)
    assert_allclose(adjusted_rand(LABELS, R["planted"]), R["adjusted_rand"], rtol=1e-9)


@pytest.mark.parametrize("distance", ["pearson", "euclidean"])
def test_consensus_matches_consensusclusterplus(distance):
    """The draws are not R's, so a share differs by a standard deviation of up to 0.015."""
    linkages = {"linkage": "ward.D2", "final_linkage": "ward.D2"}
    monti = Monti(draws=2000, feature_share=1, distance=distance, **linkages)
    views = Views.of({"view": VALUES})
    together = monti.consensus_matrices(views, [3], 1)[3]
    assert_allclose(together, R[f"{distance} consensus"], atol=0.05)
    assert adjusted_rand(monti.cluster(views, [3], 1)[3], R[f"{distance} consensus labels"]) == 1


def test_the_dip_matches_diptest():
    """Both interpolate a table: ours in log p, which errs low, and R's in p, which errs high."""
    assert_allclose([dip(sample) for sample in R["samples"]], R["dip"][:, 0], rtol=1e-9)
    assert_allclose([dip_p_value(sample) for sample in R["samples"]], R["dip"][:, 1], 0.15, 1e-6)
