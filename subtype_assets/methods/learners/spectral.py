"""Spectral clustering as SNFtool does it: a locally scaled kernel, then a rotated cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from subtype_assets.methods.arrays import Bools, Floats, Ints, number_by_size, one_hot
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.views import Views, leading_eigenvectors

# Eigenvectors are solved in blocks, so those for one k are the same whichever ks come with it.
_BLOCK = 10


@dataclass(frozen=True, kw_only=True)
class Spectral(Learner):
    """A normalised cut of the kernel on Euclidean distances."""

    is_stochastic = False

    neighbours: PositiveInt = 20
    sigma: PositiveFloat = 0.5

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        return cuts(affinity(np.sqrt(views.squared_distances), self.neighbours, self.sigma), ks)


def affinity(dissimilarity: Floats, neighbours: int = 20, sigma: float = 0.5) -> Floats:
    """The scaled exponential kernel of Wang et al. (2014), for a matrix with a zero diagonal."""
    count = max(1, min(neighbours, len(dissimilarity) - 1))
    nearest = np.sort(dissimilarity, axis=1)[:, : count + 1]
    # Among duplicate rows the reach is zero, and their density would swamp everyone else's.
    reach = np.maximum(nearest.sum(axis=1) / count, 1e-3 * dissimilarity.mean() or 1.0)
    width = np.add.outer(reach, reach)
    width += dissimilarity
    width *= sigma / 3
    kernel = np.square(dissimilarity / width)
    kernel *= -0.5
    np.exp(kernel, out=kernel)
    width *= np.sqrt(2 * np.pi)
    kernel /= width
    return kernel


def nearest_neighbours(affinity: Floats, count: int) -> Bools:
    """Marks each row's `count` largest entries, and any that tie with the last of them."""
    place = max(len(affinity) - count, 0)
    return affinity >= np.partition(affinity, place, axis=1)[:, [place]] * (1 - 1e-10)


def cut(affinity: Floats, k: int) -> Ints:
    """Labels, numbered by size, from a symmetric affinity matrix."""
    return cuts(affinity, [k])[k]


def cuts(affinity: Floats, ks: Sequence[int]) -> dict[int, Ints]:
    """`cut` at each k, from shared eigenvectors."""
    scale = 1 / np.sqrt(np.maximum(affinity.sum(axis=1), np.finfo(float).tiny))
    normalised = affinity * scale[:, None] * scale
    counts = {k: -(-k // _BLOCK) * _BLOCK for k in ks}
    solved = {count: leading_eigenvectors(normalised, count) for count in set(counts.values())}
    labels = {}
    for k in ks:
        values, vectors = solved[counts[k]]
        # Null directions are arbitrary, and would split identical patients.
        rank = min(k, np.count_nonzero(np.abs(values) > 1e-9))
        labels[k] = _discretise(vectors[:, :rank])
    return labels


def _discretise(vectors: Floats) -> Ints:
    """Rotate the embedding onto cluster indicators (Yu and Shi 2003)."""
    n, k = vectors.shape
    rows = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
    rotation = np.empty((k, k))
    rotation[:, 0] = rows[round(n / 2) - 1]
    overlap = np.zeros(n)
    for column in range(1, k):
        overlap += np.abs(rows @ rotation[:, column - 1])
        rotation[:, column] = rows[overlap.argmin()]
    fit = 0.0
    for _ in range(20):
        labels = (rows @ rotation).argmax(axis=1)
        left, singular, right = np.linalg.svd(one_hot(labels, k).T @ rows)
        if singular.sum() == fit:
            break
        rotation, fit = right.T @ left.T, singular.sum()
    return number_by_size(labels) if len(np.unique(labels)) == k else kmeans(rows, k, seed=0)
