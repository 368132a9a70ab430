"""Agglomerative trees, under the names that R's hclust gives their linkages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from subtype_assets.methods.arrays import Floats, Ints, number_by_size
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.views import Views

Linkage: TypeAlias = Literal["ward.D", "ward.D2", "average", "complete"]


@dataclass(frozen=True, kw_only=True)
class Hierarchical(Learner):
    """A tree on Euclidean distances. "ward.D2" is Ward's criterion proper."""

    is_stochastic = False
    max_patients = 4000

    linkage: Linkage = "ward.D2"

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        tree = views.share(self, lambda: build_tree(views.distances(), self.linkage))
        return {k: cut(tree, k) for k in ks}


def build_tree(distances: Floats, linkage: Linkage) -> Floats:
    """The merges, in SciPy's linkage format, for a square matrix of unsquared distances."""
    pairs = squareform(distances, checks=False).clip(0)
    if not len(pairs):
        return np.empty((0, 4))
    if linkage != "ward.D":
        return hierarchy.linkage(pairs, linkage.removesuffix(".D2"))
    tree = hierarchy.linkage(np.sqrt(pairs), "ward")  # SciPy squares what it is given
    tree[:, 2] **= 2
    return tree


def weighted_ward(distances: Floats, sizes: Floats) -> Floats:
    """The "ward.D" tree in which row i stands for `sizes[i]` identical points.

    SciPy's takes no weights. This is the nearest-neighbour chain (Murtagh 1983).
    """
    n, mass = len(distances), np.array(sizes, dtype=np.float64)
    costs = distances * (2 * np.outer(mass, mass) / np.add.outer(mass, mass))
    np.fill_diagonal(costs, np.inf)
    merges: list[tuple[float, int, int]] = []
    chain: list[int] = []
    while len(merges) < n - 1:
        chain = chain or [0]
        tip, nearest = chain[-1], int(costs[chain[-1]].argmin())
        if len(chain) < 2 or costs[tip, nearest] < costs[tip, chain[-2]]:
            chain.append(nearest)
            continue
        a, b = sorted((chain.pop(), chain.pop()))
        merges.append((costs[a, b], a, b))
        joined = (mass[a] + mass) * costs[a] + (mass[b] + mass) * costs[b] - mass * costs[a, b]
        joined /= mass[a] + mass[b] + mass
        # Rounding must not bring the union nearer than both parts, or the chain could loop.
        costs[a] = costs[:, a] = np.maximum(joined, np.minimum(costs[a], costs[b]))
        costs[b] = costs[:, b] = np.inf
        mass[a] += mass[b]
    tree, nodes, leaves = np.empty((n - 1, 4)), np.arange(n), np.ones(n)
    for step, (height, a, b) in enumerate(sorted(merges, key=lambda merge: merge[0])):
        leaves[a] += leaves[b]
        tree[step], nodes[a] = (*sorted(nodes[[a, b]]), height, leaves[a]), n + step
    return tree


def cut(tree: Floats, k: int) -> Ints:
    """Labels, numbered by size, after undoing the last k - 1 merges.

    Identical points stay together, so there may be fewer than k clusters.
    """
    if not len(tree):
        return np.zeros(1, dtype=np.int64)
    identical = int(np.sum(tree[:, 2] <= 1e-7 * tree[:, 2].max()))
    # Cut by the merges' order, since tied heights would give fewer clusters.
    in_order = np.column_stack([tree[:, :2], np.arange(1, len(tree) + 1), tree[:, 3]])
    merges = max(len(tree) + 1 - k, identical)
    return number_by_size(hierarchy.fcluster(in_order, merges, "distance"))


def cluster_points(points: Floats, ks: Sequence[int], linkage: Linkage) -> dict[int, Ints]:
    """Labels at each k from one Euclidean tree."""
    tree = build_tree(Views.of({"points": points}).distances(), linkage)
    return {k: cut(tree, k) for k in ks}
