"""Agglomerative trees, under the names that R's hclust gives their linkages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numba import njit

from subtype_assets.methods.arrays import Floats, Ints, number_by_size
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.views import Views

Linkage: TypeAlias = Literal["ward.D", "ward.D2", "average", "complete"]

_WARD, _AVERAGE, _COMPLETE = range(3)
_RULES = {"ward.D": _WARD, "ward.D2": _WARD, "average": _AVERAGE, "complete": _COMPLETE}


@dataclass(frozen=True, kw_only=True)
class Hierarchical(Learner):
    """A tree on Euclidean distances. "ward.D2" is Ward's criterion proper."""

    is_stochastic = False
    max_patients = 4000

    linkage: Linkage = "ward.D2"

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        tree = views.share(
            self, lambda: build_tree(views.distances(), self.linkage, overwrite=True)
        )
        return {k: cut(tree, k) for k in ks}


def build_tree(
    distances: Floats, linkage: Linkage, sizes: Floats | None = None, overwrite: bool = False
) -> Floats:
    """The merges, in SciPy's linkage format, for a square matrix of unsquared distances.

    With `sizes`, row i stands for that many identical points.
    """
    costs = np.array(distances, dtype=np.float64, order="C", copy=None if overwrite else True)
    if not np.isfinite(costs.sum()):
        raise ValueError("Distances must be finite.")
    mass = np.ones(len(costs)) if sizes is None else np.array(sizes, dtype=np.float64)
    if linkage == "ward.D2":
        costs *= costs
    if sizes is not None and _RULES[linkage] == _WARD:
        costs *= 2 * np.outer(mass, mass) / np.add.outer(mass, mass)
    merges = _merge_neighbours(costs, mass, _RULES[linkage])
    tree = _name_nodes(merges[np.argsort(merges[:, 2], kind="stable")])
    if linkage == "ward.D2":
        tree[:, 2] = np.sqrt(tree[:, 2])
    return tree


def cut(tree: Floats, k: int) -> Ints:
    """Labels, numbered by size, after undoing the last k - 1 merges.

    Identical points stay together, so there may be fewer than k clusters.
    """
    heights = tree[:, 2]
    identical = int(np.sum(heights <= 1e-7 * heights.max(initial=0)))
    return number_by_size(_roots(tree, max(len(tree) + 1 - k, identical)))


def cluster_points(points: Floats, ks: Sequence[int], linkage: Linkage) -> dict[int, Ints]:
    """Labels at each k from one Euclidean tree."""
    tree = build_tree(Views.of({"points": points}).distances(), linkage)
    return {k: cut(tree, k) for k in ks}


@njit(cache=True, nogil=True)
def _merge_neighbours(costs: Floats, mass: Floats, rule: int) -> Floats:
    """The nearest-neighbour chain (Murtagh 1983). Rows are (leaf, leaf, height), unsorted."""
    n = len(costs)
    merges = np.zeros((n - 1, 4))
    active, chain, depth = np.arange(n), np.zeros(n, dtype=np.int64), 0
    for step in range(n - 1):
        left = n - step
        if depth == 0:
            chain[0], depth = active[0], 1
        while True:
            tip = chain[depth - 1]
            row = costs[tip]
            row[tip] = np.inf
            previous = chain[depth - 2] if depth > 1 else tip
            nearest, height = previous, row[previous]
            for other in active[:left]:
                if row[other] < height:
                    nearest, height = other, row[other]
            if nearest == previous:
                break
            chain[depth] = nearest
            depth += 1
        depth -= 2
        a, b = min(tip, nearest), max(tip, nearest)
        merges[step, 0], merges[step, 1], merges[step, 2] = a, b, height
        mass_a, mass_b, kept = mass[a], mass[b], 0
        for other in active[:left]:
            active[kept] = other
            kept += other != b
            to_a, to_b = costs[a, other], costs[b, other]
            if rule == _WARD:
                third = mass[other]
                cost = (mass_a + third) * to_a + (mass_b + third) * to_b - third * height
                cost /= mass_a + mass_b + third
            elif rule == _AVERAGE:
                cost = (mass_a * to_a + mass_b * to_b) / (mass_a + mass_b)
            else:
                cost = max(to_a, to_b)
            # Rounding must not bring the union nearer than both parts, or the chain could loop.
            costs[a, other] = costs[other, a] = max(cost, min(to_a, to_b))
        mass[a] += mass_b
    return merges


@njit(cache=True, nogil=True)
def _name_nodes(merges: Floats) -> Floats:
    """Replace each leaf by the node that holds it at that point, and count the leaves."""
    n = len(merges) + 1
    node, leaves = np.arange(n), np.ones(2 * n)
    for step in range(n - 1):
        a, b = int(merges[step, 0]), int(merges[step, 1])
        leaves[n + step] = merges[step, 3] = leaves[node[a]] + leaves[node[b]]
        merges[step, 0], merges[step, 1] = min(node[a], node[b]), max(node[a], node[b])
        node[a] = n + step
    return merges


@njit(cache=True, nogil=True)
def _roots(tree: Floats, steps: int) -> Ints:
    n = len(tree) + 1
    roots = np.arange(2 * n)
    for step in range(steps - 1, -1, -1):
        roots[int(tree[step, 0])] = roots[int(tree[step, 1])] = roots[n + step]
    return roots[:n]
