"""MOVICS's consensus: Ward's tree on the rows of the co-association matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints, one_hot
from subtype_assets.methods.ensembles.base import Consensus, Ensemble, Voter
from subtype_assets.methods.ensembles.comembership import CoMembership
from subtype_assets.methods.ensembles.tally import settle
from subtype_assets.methods.learners.hierarchical import cut, weighted_ward
from subtype_assets.methods.views import View, Views

_MAX_PATTERNS = 2000


@dataclass(frozen=True, kw_only=True)
class CoAssociation(Ensemble):
    """Patients are near if the learners group them with the same others."""

    def combine(
        self, voters: Sequence[Voter], k: int, views: Views, guide: Ints | None, seed: int
    ) -> Consensus:
        together = CoMembership(voters)
        rows, sizes = together.patterns(_MAX_PATTERNS, seed)
        profiles = View("profiles", together.shares(rows) * np.sqrt(sizes))
        tree = weighted_ward(profiles.distances(), sizes)
        return settle(together.spread(rows, cut(tree, k)), voters, views)


def consensus_agreement(voters: Sequence[Voter], labels: Ints) -> Floats:
    """What MOVICS calls each patient's silhouette; missing if there is only one cluster.

    It measures how far the learners agree, not how far apart the clusters are: it is high even
    for slices of a single cloud. Show it beside the silhouette of the data.

    Parameters
    ----------
    voters
        Each run's learner and labels.
    labels
        Each patient's consensus cluster, from 0.

    Returns
    -------
    array
        From -1 to 1, for each patient.

    Examples
    --------
    >>> from subtype_assets.methods.ensembles.base import Voter
    >>> voters = [Voter("kmeans", labels), Voter("snf", 1 - labels)]  # the same two groups
    >>> consensus_agreement(voters, labels)[:3]
    array([1., 1., 1.])
    """
    together, clusters = CoMembership(voters), one_hot(labels)
    sizes = clusters.sum(axis=0)
    if np.count_nonzero(sizes) < 2:
        return np.full(len(labels), np.nan)
    itself = together.covered.any(axis=1)[:, None]
    totals = together.times(np.ones((len(labels), 1))) - itself
    scaled = np.divide(clusters, totals, out=np.zeros_like(clusters), where=totals > 1e-9)
    means = (together.times(scaled) - itself * scaled) / np.maximum(sizes - clusters, 1)
    own, other = (means * clusters).sum(axis=1), (means * (1 - clusters)).max(axis=1)
    larger = np.maximum(own, other)
    is_defined = (sizes[labels] > 1) & (larger > 1e-12)
    return np.divide(own - other, larger, out=np.zeros(len(labels)), where=is_defined)
