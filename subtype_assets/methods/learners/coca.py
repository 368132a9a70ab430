"""Cluster-of-clusters analysis (Hoadley et al. 2014), as MOVICS runs it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtype_assets.methods.arrays import Ints, one_hot
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.hierarchical import Linkage, build_tree, cut
from subtype_assets.methods.views import Views


@dataclass(frozen=True, kw_only=True)
class COCA(Learner):
    """Cut each view's tree into k clusters, then cluster the patients' memberships."""

    is_stochastic = False

    linkage: Linkage = "complete"

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        trees = [build_tree(view.distances(), self.linkage) for view in views]
        labels = {}
        for k in ks:
            members = np.hstack([one_hot(cut(tree, k)) for tree in trees])
            agreeing = members @ members.T
            jaccard = 1 - agreeing / (2 * len(views) - agreeing)
            labels[k] = cut(build_tree(jaccard, "ward.D"), k)
        return labels
