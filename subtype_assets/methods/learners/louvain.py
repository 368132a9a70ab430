"""Louvain communities (Blondel et al. 2008) in the shared-neighbour graph of principal scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit
from scipy import sparse
from scipy.spatial import KDTree

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats, Ints, one_hot
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import View, Views

_LEAST_OVERLAP = 1 / 15
_Z_CAP = 10
# Resolutions from 2**-12 to 2**12 are searched, to within about 2%.
_LOG_RANGE = 12.0
_HALVINGS = 10


@dataclass(frozen=True, kw_only=True)
class Louvain(Learner):
    """The clustering of the network-perturbation study.

    Parameters
    ----------
    components
        Principal components in which neighbours are found.
    neighbours
        The size of each patient's neighbourhood, the patient included.
    resolution
        If given, the communities found there are the answer for every k, however many they are.
        Otherwise the resolution is searched for k communities.
    starts
        Random orders tried at a resolution; the highest modularity wins.
    z_scores
        First standardise each feature and cap it at 10, as the study did.

    Examples
    --------
    >>> np.bincount(Louvain().partition(Views.of({"mrna": values}), ks=[2], seed=1).labels[2])
    array([36, 24])
    """

    components: int = 10
    neighbours: int = 20
    resolution: float | None = None
    starts: int = 10
    z_scores: bool = False

    def __post_init__(self) -> None:
        is_too_low = self.resolution is not None and self.resolution <= 0
        if is_too_low or min(self.components, self.starts, self.neighbours - 1) < 1:
            raise InputError(
                "louvain needs at least 1 component, 1 start and 2 neighbours, and a resolution "
                "above 0."
            )

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        space = capped_z_scores(views.values) if self.z_scores else views
        scores = space.scores[:, : self.components]
        graph = views.share(
            ("shared neighbours", self.components, self.neighbours, self.z_scores),
            lambda: shared_neighbours(scores, self.neighbours),
        )
        find = cache(lambda resolution: communities(graph, resolution, self.starts, seed))
        if self.resolution is not None:
            return dict.fromkeys(ks, find(self.resolution))
        return {k: _merge(scores, _at_least(k, find, len(scores)), k) for k in ks}


def capped_z_scores(values: Floats) -> View:
    """Features as the study scales them before finding components."""
    deviations = values.std(axis=0, ddof=1)
    scaled = (values - values.mean(axis=0)) / np.where(deviations > 0, deviations, 1)
    return View("z_scores", np.minimum(scaled, _Z_CAP))


def shared_neighbours(scores: Floats, neighbours: int) -> sparse.csr_array:
    """The Jaccard overlap of every two neighbourhoods, where it is at least 1/15."""
    n, size = len(scores), min(neighbours, len(scores))
    _, nearest = KDTree(scores).query(scores, k=range(1, size + 1))
    rows = np.repeat(np.arange(n), size)
    members = sparse.csr_array((np.ones(n * size), (rows, nearest.ravel())), shape=(n, n))
    overlap = sparse.triu(members @ members.T, k=1, format="csr")
    overlap.data /= 2 * size - overlap.data
    overlap.data[overlap.data < _LEAST_OVERLAP] = 0
    # A patient left without an edge would be a cluster of one at every resolution.
    alone = np.flatnonzero(overlap.sum(axis=0) + overlap.sum(axis=1) == 0)
    ties = (np.full(len(alone), _LEAST_OVERLAP), (alone, nearest[alone, min(1, size - 1)]))
    overlap = overlap + sparse.csr_array(ties, shape=(n, n))
    return sparse.csr_array(overlap + overlap.T)


def communities(graph: sparse.csr_array, resolution: float, starts: int, seed: int) -> Ints:
    """The partition of highest modularity among several runs of Louvain's method.

    With NetworkX's, the demo of the preset `network` took 54 CPU seconds, against 11.
    """
    runs = (_run(graph, resolution, generator(seed, "louvain", start)) for start in range(starts))
    return max(runs, key=lambda run: run[0])[1]


def _run(
    graph: sparse.csr_array, resolution: float, random: np.random.Generator
) -> tuple[float, Ints]:
    """Move nodes, then treat each community as a node, until nothing moves."""
    labels = np.arange(graph.shape[0])
    while True:
        size, degrees = graph.shape[0], graph.sum(axis=1)
        links = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data
        moved = _move_nodes(*links, degrees, random.permutation(size), float(resolution))
        kept, moved = np.unique(moved, return_inverse=True)
        if len(kept) == size:
            shares = degrees / degrees.sum()
            return graph.trace() / degrees.sum() - resolution * shares @ shares, labels
        members = sparse.csr_array((np.ones(size), moved, np.arange(size + 1)))
        graph, labels = sparse.csr_array(members.T @ (graph @ members)), moved[labels]


@njit(cache=True, nogil=True)
def _move_nodes(
    starts: Ints, ends: Ints, weights: Floats, degrees: Floats, order: Ints, resolution: float
) -> Ints:
    labels = np.arange(len(order))
    totals = degrees.copy()
    pull = np.zeros(len(order))
    near = np.empty(len(order), dtype=np.int64)
    scale = resolution / degrees.sum()
    has_moved = True
    while has_moved:
        has_moved = False
        for node in order:
            count = 0
            for edge in range(starts[node], starts[node + 1]):
                if ends[edge] != node and weights[edge] > 0:
                    label = labels[ends[edge]]
                    if pull[label] == 0:
                        near[count] = label
                        count += 1
                    pull[label] += weights[edge]
            best = labels[node]
            totals[best] -= degrees[node]
            best_gain = pull[best] - scale * degrees[node] * totals[best]
            for label in near[:count]:
                gain = pull[label] - scale * degrees[node] * totals[label]
                if gain > best_gain + 1e-9:
                    best, best_gain, has_moved = label, gain, True
                pull[label] = 0
            labels[node] = best
            totals[best] += degrees[node]
    return labels


def _at_least(k: int, find: Callable[[float], Ints], n: int) -> Ints:
    """Bisect the resolution for k communities; failing that, the nearest finer partition."""
    low, high = -_LOG_RANGE, _LOG_RANGE
    finer: Ints = np.arange(n)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        labels = find(2**middle)
        if labels.max() + 1 == k:
            return labels
        if labels.max() + 1 < k:
            low = middle
        else:
            high, finer = middle, labels
    return finer


def _merge(scores: Floats, labels: Ints, k: int) -> Ints:
    """Join communities by Ward's criterion, where no resolution gives as few as k."""
    while labels.max() >= k:
        members = one_hot(labels)
        sizes = members.sum(axis=0)
        centres = members.T @ scores / sizes[:, None]
        costs = ((centres[:, None] - centres) ** 2).sum(axis=2) / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        first, second = np.unravel_index(costs.argmin(), costs.shape)
        labels = np.unique(np.where(labels == second, first, labels), return_inverse=True)[1]
    return labels
