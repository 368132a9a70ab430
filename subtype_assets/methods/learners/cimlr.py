"""CIMLR: a similarity learned from many kernels per view (Ramazzotti et al. 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.learners._cimlr_graph import diffuse
from subtype_assets.methods.learners._cimlr_kernels import Kernels
from subtype_assets.methods.learners._simplex import project_rows
from subtype_assets.methods.learners._tsne import embed
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.views import Views, leading_eigenvectors

_MAX_ROUNDS = 30
_TIGHTENING_ROUNDS = 9
_SETTLED = 1e-5


@dataclass(frozen=True)
class LearnedSimilarity:
    """The similarity between patients, its Laplacian's lowest eigenvectors, and kernel weights."""

    similarity: Floats
    eigenvectors: Floats
    weights: Floats


@dataclass(frozen=True, kw_only=True)
class CIMLR(Learner):
    """Learn a similarity with k blocks, embed it by t-SNE, and run k-means there.

    Identical patients count once: they would be each other's only neighbours, and so become a
    cluster of their own. Only the closing k-means draws random numbers.
    """

    is_stochastic = False
    max_patients = 1200
    task_per = ("k",)

    neighbours: PositiveInt = 10

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        squared = views.squared_distances
        first_twin = (squared <= 1e-12 * squared.max()).argmax(axis=1)
        distinct, rows = np.unique(first_twin, return_inverse=True)
        if len(distinct) <= max(min(ks), 2):
            return {k: np.minimum(rows, k - 1) for k in ks}
        kernels = Kernels.of(views.take(distinct))
        return {k: self._label(kernels, k, seed)[rows] if k < len(distinct) else rows for k in ks}

    def _label(self, kernels: Kernels, k: int, seed: int) -> Ints:
        learned = learn_similarity(kernels, k, self.neighbours)
        return kmeans(embed(learned.similarity, learned.eigenvectors), k, seed, starts=200)


def learn_similarity(kernels: Kernels, k: int, neighbours: int) -> LearnedSimilarity:
    """Update in turn the similarity, its k-dimensional embedding and the kernels' weights."""
    weights = np.full(len(kernels), 1 / len(kernels))
    distances = kernels.combine(weights)
    neighbours = min(neighbours, len(distances) - 2)
    spread = pull = _neighbour_gap(distances, neighbours)
    # Kernels of wide views are so flat that float32 would lose these first, faint links.
    similarity = diffuse((distances.max() - distances).astype(np.float64), neighbours)
    similarity /= np.maximum(similarity.sum(axis=1, keepdims=True), 1e-30)
    similarity = ((similarity + similarity.T) / 2).astype(np.float32)

    next_value, vectors = _lowest_eigenpairs(similarity, k)
    embedding = _unit_rows(vectors)
    for step in range(_MAX_ROUNDS):
        previous, previous_value = similarity, next_value
        chosen = _choose_neighbours(distances, embedding, pull, spread)
        similarity = diffuse(0.8 * similarity + 0.2 * chosen, neighbours)
        next_value, vectors = _lowest_eigenpairs(similarity, k)
        # An eigenvector's sign is arbitrary, and averaging opposite signs would cancel it.
        signs = np.where((vectors * embedding).sum(axis=0) < 0, -1, 1)
        embedding = 0.2 * embedding + 0.8 * _unit_rows(vectors * signs)
        if len(kernels) > 1:
            weights = 0.2 * weights + 0.8 * kernels.weights_for(similarity)
            distances = kernels.combine(weights)
        if step < _TIGHTENING_ROUNDS:
            pull, spread = pull * 1.5, spread / 1.01
        elif next_value > 1.01 * previous_value:
            return LearnedSimilarity(previous, vectors, weights)
        elif np.abs(similarity - previous).max() <= _SETTLED * similarity.max():
            break
    return LearnedSimilarity(similarity, vectors, weights)


def _neighbour_gap(distances: Floats, neighbours: int) -> float:
    """The penalty under which a typical patient chooses just `neighbours` others."""
    nearest = np.sort(distances, axis=1)[:, 1 : neighbours + 2]
    gap = (nearest[:, -1:] - nearest[:, :-1]).sum(axis=1).mean() / 2
    return float(max(gap, 1e-6 * distances.max(), 1e-30))


def _choose_neighbours(distances: Floats, embedding: Floats, pull: float, spread: float) -> Floats:
    """Each patient's unit of weight, shared among those near in both kernels and embedding."""
    points = embedding.astype(np.float32)
    # A row's own squared length shifts the whole row, which the projection ignores.
    closeness = (pull / spread * points) @ points.T.copy()
    closeness -= pull / spread / 2 * (points**2).sum(axis=1)
    closeness -= distances / (2 * spread)
    np.fill_diagonal(closeness, -np.inf)
    project_rows(closeness)
    return closeness


def _lowest_eigenpairs(similarity: Floats, k: int) -> tuple[float, Floats]:
    """The Laplacian's eigenvalue k + 1, and the k eigenvectors below it."""
    links = similarity.astype(np.float64)
    values, vectors = leading_eigenvectors(links - np.diag(links.sum(axis=1)), k + 1)
    return -float(values[-1]), vectors[:, :-1]


def _unit_rows(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.abs(vectors).sum(axis=1, keepdims=True), 1e-12)
