"""k-means: greedy k-means++ starts, then Lloyd's iterations.

Each cluster keeps the running sum of its members' rows, so a round pays only for those who move.
When the rows are those of the Gram matrix, the sums are already the inner products that a round
needs, and the number of features drops out of the cost.

scikit-learn's takes no Gram matrix. With it the lung study under the preset `consensus` took 27 CPU
seconds, against 15.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from pydantic import PositiveInt

from subtype_assets.methods.arrays import Floats, Ints, number_by_size
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import Views

_MAX_ROUNDS = 300
_MAX_GRAM_ROWS = 5000


@dataclass(frozen=True, kw_only=True)
class KMeans(Learner):
    """k-means on the views side by side; the best of `starts` runs wins."""

    max_patients = _MAX_GRAM_ROWS

    starts: PositiveInt = 20

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        if _is_wide(*views.shape):
            return {k: kmeans_from_gram(views.gram, k, seed, self.starts) for k in ks}
        return {k: kmeans(views.values, k, seed, self.starts) for k in ks}


def kmeans(
    points: Floats, k: int, seed: int, starts: int = 20, weights: Floats | None = None
) -> Ints:
    """The labels, numbered by size, with the least within-cluster sum of squares found.

    `weights` are positive. With fewer than k distinct points there are fewer than k clusters.
    """
    centred = np.ascontiguousarray(points - points.mean(axis=0, dtype=np.float64), np.float64)
    if _is_wide(*centred.shape):
        return kmeans_from_gram(centred @ centred.T, k, seed, starts, weights)
    lengths = np.einsum("ij,ij->i", centred, centred)
    return _best_run(centred, np.ascontiguousarray(centred.T), lengths, k, seed, starts, weights)


def kmeans_from_gram(
    gram: Floats, k: int, seed: int, starts: int = 20, weights: Floats | None = None
) -> Ints:
    """`kmeans`, given the points' inner products."""
    gram, lengths = np.ascontiguousarray(gram), gram.diagonal().astype(np.float64)
    return _best_run(gram, np.empty((0, 0)), lengths, k, seed, starts, weights)


def _is_wide(n: int, p: int) -> bool:
    return n <= _MAX_GRAM_ROWS and 25 * p > n


def _best_run(
    rows: Floats,
    columns: Floats,
    lengths: Floats,
    k: int,
    seed: int,
    starts: int,
    weights: Floats | None,
) -> Ints:
    """`rows` are points and `columns` their transpose, or a Gram matrix and an empty array."""
    mass = np.ones(len(rows)) if weights is None else np.array(weights, dtype=np.float64)
    draws = generator(seed, "kmeans", k).random((starts, k, 2 + int(np.log(k))))
    tolerance = 1e-12 * lengths.max()
    best: Ints = np.zeros(len(rows), dtype=np.int64)
    least = np.inf
    for start in draws:
        labels = _spread_centres(rows, columns, lengths, mass, start, tolerance)
        inertia = _lloyd(rows, columns, lengths, mass, labels, k, tolerance)
        if inertia < least - tolerance * mass.sum():
            best, least = labels, inertia
    return number_by_size(best)


@njit(cache=True, nogil=True)
def _inner_products(row: Floats, columns: Floats, products: Floats) -> None:
    """Fill `products` with those between every point and a row, or a sum of rows."""
    is_gram = len(columns) == 0
    for i in range(len(products)):
        products[i] = row[i] if is_gram else 0.0
    for j in range(len(columns)):
        factor, column = row[j], columns[j]
        for i in range(len(products)):
            products[i] += factor * column[i]


@njit(cache=True, nogil=True)
def _draw_point(chances: Floats, draw: float) -> int:
    remaining = draw * chances.sum()
    for i in range(len(chances)):
        remaining -= chances[i]
        if remaining < 0:
            return i
    return 0


@njit(cache=True, nogil=True)
def _spread_centres(
    rows: Floats, columns: Floats, lengths: Floats, mass: Floats, draws: Floats, tolerance: float
) -> Ints:
    """Each point's nearest k-means++ centre; a centre is the best of a few candidates."""
    n = len(rows)
    labels = np.zeros(n, dtype=np.int64)
    nearest, chances = np.full(n, np.inf), mass.copy()
    trial, kept = np.empty(n), np.empty(n)
    for cluster in range(len(draws)):
        least = np.inf
        for draw in draws[cluster, : draws.shape[1] if cluster else 1]:
            centre = _draw_point(chances, draw)
            _inner_products(rows[centre], columns, trial)
            potential = 0.0
            for i in range(n):
                trial[i] = max(lengths[i] + lengths[centre] - 2 * trial[i], 0.0)
                potential += mass[i] * min(trial[i], nearest[i])
            if potential < least - tolerance:
                least, trial, kept = potential, kept, trial
        for i in range(n):
            if kept[i] < nearest[i] - tolerance:
                nearest[i], labels[i] = kept[i], cluster
            chances[i] = mass[i] * nearest[i]
    return labels


@njit(cache=True, nogil=True)
def _add_row(total: Floats, row: Floats, factor: float) -> None:
    for j in range(len(row)):
        total[j] += factor * row[j]


@njit(cache=True, nogil=True)
def _lloyd(
    rows: Floats,
    columns: Floats,
    lengths: Floats,
    mass: Floats,
    labels: Ints,
    k: int,
    tolerance: float,
) -> float:
    """Improve `labels` in place until nobody moves, and return the sum of squares."""
    n = len(rows)
    sums, sizes = np.zeros((k, rows.shape[1])), np.zeros(k)
    for i in range(n):
        _add_row(sums[labels[i]], rows[i], mass[i])
        sizes[labels[i]] += mass[i]
    products, nearest, targets = np.empty(n), np.empty(n), labels.copy()
    lightest = mass.min()
    for _ in range(_MAX_ROUNDS):
        nearest[:] = np.inf
        empty = -1
        for cluster in range(k):
            if sizes[cluster] < lightest / 2:
                empty = cluster
                continue
            _inner_products(sums[cluster], columns, products)
            share, length = 1 / sizes[cluster], 0.0
            for i in range(n):
                length += mass[i] * products[i] * (labels[i] == cluster)
            for i in range(n):
                distance = lengths[i] + share * (share * length - 2 * products[i])
                is_nearer = distance < nearest[i] - tolerance
                targets[i] = cluster if is_nearer else targets[i]
                nearest[i] = distance if is_nearer else nearest[i]
        if empty >= 0 and nearest.max() > tolerance:
            targets[nearest.argmax()] = empty
        moved = 0
        for i in range(n):
            if targets[i] != labels[i]:
                _add_row(sums[labels[i]], rows[i], -mass[i])
                _add_row(sums[targets[i]], rows[i], mass[i])
                sizes[labels[i]] -= mass[i]
                sizes[targets[i]] += mass[i]
                labels[i] = targets[i]
                moved += 1
        if moved == 0:
            break
    return (mass * nearest).sum()
