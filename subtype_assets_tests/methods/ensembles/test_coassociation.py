"""The shortcuts against the definitions, written out on the full matrix."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.ensembles.coassociation import CoAssociation, consensus_agreement
from subtype_assets.methods.views import Views
from subtype_assets_tests.methods.planted import noisy_voters, planted

MATRICES, TRUTH = planted()


@pytest.fixture(params=["complete", "partial"])
def panel(request):
    # Few voters would give tied distances, and so more than one right tree.
    voters = noisy_voters(TRUTH, 15, 0.7)
    for voter in voters:
        voter.labels[45:] = np.tile(voter.labels[40:45], 3)
    if request.param == "partial":
        voters[0].labels[:20] = voters[1].labels[10:30] = -1
    votes = np.array([voter.labels for voter in voters])
    both = (votes[:, :, None] >= 0) & (votes[:, None] >= 0)
    return voters, (both & (votes[:, :, None] == votes[:, None])).sum(axis=0) / both.sum(axis=0)


def test_labels_match_scipy_on_the_full_matrix(panel):
    voters, matrix = panel
    expected = fcluster(linkage(np.sqrt(pdist(matrix)), "ward"), 4, "maxclust")
    found = CoAssociation().combine(voters, 4, Views.of(MATRICES), None, 0)
    assert adjusted_rand(found.labels, expected) == 1


def test_consensus_agreement_matches_its_definition(panel):
    voters, matrix = panel
    np.fill_diagonal(matrix, 0)
    matrix /= matrix.sum(axis=1, keepdims=True)
    expected = []
    for patient, cluster in enumerate(TRUTH):
        means = [
            matrix[(c == TRUTH) & (np.arange(60) != patient), patient].mean() for c in range(3)
        ]
        own = means.pop(cluster)
        expected.append((own - max(means)) / max(own, *means))
    np.testing.assert_allclose(consensus_agreement(voters, TRUTH), expected)
    assert np.isnan(consensus_agreement(voters, np.zeros_like(TRUTH))).all()
