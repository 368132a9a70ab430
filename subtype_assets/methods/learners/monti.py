"""Consensus clustering by resampling (Monti et al. 2003), as in ConsensusClusterPlus."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import Field, PositiveInt

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, one_hot
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.hierarchical import Linkage, build_tree, cut
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.seeds import derive_seed, generator
from subtype_assets.methods.views import Views

Share: TypeAlias = Annotated[float, Field(gt=0, le=1)]

_DRAWS_PER_TASK = 25
# From this many features on, single precision is ample for the features that a draw leaves out.
_MANY_FEATURES = 200


@dataclass(frozen=True, kw_only=True)
class Monti(Learner):
    """Cut a tree on each of many draws of patients and features; cluster the co-memberships.

    The defaults are MOVICS's. ConsensusClusterPlus's own are `feature_share=1` with "average"
    for both linkages.

    Parameters
    ----------
    draws
        How many trees are grown.
    patient_share, feature_share
        What each draw holds.
    distance
        "pearson" or "euclidean".
    linkage, final_linkage
        Of each draw's tree, and of the tree of co-memberships, by R's names.

    Examples
    --------
    >>> monti = Monti(draws=20, distance="euclidean")
    >>> together = monti.consensus_matrices(Views.of({"mrna": values}), ks=[2], seed=1)[2]
    >>> together[0, [2, -1]].tolist()  # with a patient of the same group, and of the other
    [1.0, 0.0]
    """

    # Hundreds of draws average the seed away, so a second run adds nothing to a vote.
    is_stochastic = False
    max_patients = 1500

    draws: PositiveInt = 500
    patient_share: Share = 0.8
    feature_share: Share = 0.8
    distance: Literal["pearson", "euclidean"] = "pearson"
    linkage: Linkage = "ward.D"
    final_linkage: Linkage = "ward.D"

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        matrices = self.consensus_matrices(views, ks, seed)
        return {k: cut(build_tree(1 - matrices[k], self.final_linkage), k) for k in ks}

    def consensus_matrices(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Floats]:
        """For each k, how often two patients shared a cluster when both were drawn.

        Parameters
        ----------
        views
            The patients' values, as `Views`.
        ks
            The numbers of clusters to try.
        seed
            Fixes the random draws.

        Returns
        -------
        dict
            A matrix of patients by patients, by k.
        """
        # Correlation cannot tell patients apart on fewer than three features.
        is_pearson = self.distance == "pearson" and views.shape[1] > 2
        moments = _Moments(views.values, is_pearson)
        seeds = [derive_seed(seed, "monti", draw) for draw in range(self.draws)]
        tasks = [seeds[at : at + _DRAWS_PER_TASK] for at in range(0, self.draws, _DRAWS_PER_TASK)]
        labels = np.concatenate(fan_out(_cluster_draws, tasks, self, moments, ks))
        return {k: consensus_matrix(labels[:, index]) for index, k in enumerate(ks)}


def consensus_matrix(labellings: Ints) -> Floats:
    """Times together over times both labelled (0 if never), from draws by patients."""
    members = np.hstack([one_hot(labels).astype(np.float32) for labels in labellings])
    drawn = (labellings != NO_LABEL).astype(np.float32)
    matrix = (members @ members.T).astype(np.float64) / np.maximum(drawn.T @ drawn, 1)
    np.fill_diagonal(matrix, 1)
    return matrix


class _Moments:
    """Sums over all features, from which a draw subtracts the few that it leaves out."""

    def __init__(self, values: Floats, is_pearson: bool) -> None:
        self.is_pearson = is_pearson
        precision = np.float32 if values.shape[1] >= _MANY_FEATURES else np.float64
        centre = values.mean(axis=int(is_pearson), keepdims=True, dtype=np.float64)
        self.features: Floats = np.empty(values.shape[::-1], dtype=precision)
        np.subtract(values.T, centre.T, out=self.features)
        self.sums = self.features.sum(axis=0, dtype=np.float64)
        self.products = (self.features.T @ self.features).astype(np.float64)

    def distances(self, patients: Ints, left_out: Ints) -> Floats:
        """Between `patients`, on every feature but those `left_out`."""
        removed = self.features[left_out][:, patients]
        products = self.products[patients][:, patients] - removed.T @ removed
        lengths = products.diagonal().copy()
        if not self.is_pearson:
            return np.sqrt(np.maximum(np.add.outer(lengths, lengths) - 2 * products, 0))
        sums = self.sums[patients] - removed.sum(axis=0, dtype=np.float64)
        products -= np.outer(sums, sums / (len(self.features) - len(left_out)))
        # A patient whose values are all equal correlates with nobody.
        varies = products.diagonal() > 1e-9 * np.abs(lengths) + 1e-12
        scales = np.where(varies, products.diagonal(), np.inf) ** -0.5
        return 1 - products * np.outer(scales, scales)


def _cluster_draws(seeds: list[int], monti: Monti, moments: _Moments, ks: Sequence[int]) -> Ints:
    """Labels as draws by ks by patients."""
    p, n = moments.features.shape
    labels = np.full((len(seeds), len(ks), n), NO_LABEL, dtype=np.int32)
    drawn, kept = max(2, int(monti.patient_share * n)), max(3, int(monti.feature_share * p))
    for draw, seed in enumerate(seeds):
        random = generator(seed)
        patients = np.sort(random.permutation(n)[:drawn])
        left_out = random.permutation(p)[kept:]
        tree = build_tree(moments.distances(patients, left_out), monti.linkage)
        labels[draw][:, patients] = [cut(tree, k) for k in ks]
    return labels
