"""Spectral clustering as SNFtool does it: a locally scaled kernel, then a rotated cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from subtype_assets.methods.arrays import Bools, Floats, Ints, number_by_size, one_hot
from subtype_assets.methods.blocks import STRIPE, blocks
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.views import Views, leading_eigenvectors

_BLOCK = 10
_TIED = 1e-9


@dataclass(frozen=True, kw_only=True)
class Spectral(Learner):
    """A normalised cut of the kernel on Euclidean distances."""

    is_stochastic = False

    neighbours: PositiveInt = 20
    sigma: PositiveFloat = 0.5

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        return cuts(_to_kernel(views.distances(), self.neighbours, self.sigma), ks)


def affinity(dissimilarity: Floats, neighbours: int = 20, sigma: float = 0.5) -> Floats:
    """The scaled exponential kernel of Wang et al. (2014); symmetric input, zero diagonal."""
    return _to_kernel(np.array(dissimilarity, dtype=np.float64), neighbours, sigma)


def _to_kernel(matrix: Floats, neighbours: int, sigma: float) -> Floats:
    """Overwrite dissimilarities with their affinities, working out each pair once."""
    n = len(matrix)
    count = max(1, min(neighbours, n - 1))
    reach = np.empty(n)
    for rows in blocks(n, n, STRIPE):
        nearest = np.partition(matrix[rows], min(count, n - 1))[:, : count + 1]
        reach[rows] = np.sort(nearest).sum(axis=1) / count
    # Among duplicate rows the reach is zero, and their density would swamp everyone else's.
    reach = np.maximum(reach, 1e-3 * matrix.mean() or 1.0)
    for rows in blocks(n, n, STRIPE):
        onward = slice(rows.start, n)
        width = np.add.outer(reach[rows], reach[onward])
        width += matrix[rows, onward]
        precision = np.divide(3 / sigma, width, out=width)
        density = matrix[rows, onward] * precision
        density *= density
        density *= -0.5
        np.exp(density, out=density)
        density *= precision
        density *= (2 * np.pi) ** -0.5
        matrix[rows, onward], matrix[onward, rows] = density, density.T
    return matrix


def nearest_neighbours(affinity: Floats, count: int) -> Bools:
    """Marks each row's `count` largest entries, and any that tie with the last of them."""
    place = max(len(affinity) - count, 0)
    return affinity >= np.partition(affinity, place, axis=1)[:, [place]] * (1 - 1e-10)


def cut(affinity: Floats, k: int) -> Ints:
    """Labels, numbered by size, from a symmetric affinity matrix."""
    return cuts(affinity, [k])[k]


def cuts(affinity: Floats, ks: Sequence[int]) -> dict[int, Ints]:
    """`cut` at each k, from shared eigenvectors."""
    spectrum = Spectrum(affinity)
    return {k: _discretise(spectrum.leading(k)[1]) for k in ks}


class Spectrum:
    """Eigenpairs of an affinity matrix scaled by its degrees, whatever was asked of it before."""

    def __init__(self, affinity: Floats) -> None:
        scale = 1 / np.sqrt(np.maximum(affinity.sum(axis=1), np.finfo(float).tiny))
        self._solve = cache(partial(leading_eigenvectors, affinity * scale[:, None] * scale))

    def leading(self, count: int) -> tuple[Floats, Floats]:
        """Up to `count` largest eigenvalues, descending, and their vectors.

        One that is zero or ties with the first left out is left out too: its direction would be
        arbitrary, and would split identical patients. Those that mark components always stay.
        """
        # Whole blocks are solved, so that the vectors are the same whichever counts are asked.
        values, vectors = self._solve((count // _BLOCK + 1) * _BLOCK)
        following = values[count] if count < len(values) else -np.inf
        values = values[:count]
        is_clear = (values - following > _TIED) & (np.abs(values) > _TIED)
        kept = np.flatnonzero(is_clear | (values > 1 - 1e-6))
        return values[kept], vectors[:, kept]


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
