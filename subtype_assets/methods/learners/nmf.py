"""Consensus NMF under the Kullback-Leibler divergence (Brunet et al. 2004)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numba import njit
from pydantic import PositiveInt

from subtype_assets.methods.arrays import Floats, Ints, one_hot
from subtype_assets.methods.learners._features import varying
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.hierarchical import build_tree, cut
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import Views

Four: TypeAlias = tuple[np.float32, np.float32, np.float32, np.float32]

_UPDATES_PER_CHECK = 10
_MAX_CHECKS = 200
_PATIENCE = 10
_MOVING_SHARE = 0.005
_LANES = 8  # loops of a multiple of this length run wholly in vector instructions
_GROUP = 4  # factors that one pass over a row keeps in registers
_TINY = np.float32(1e-12)
_ZEROS: Four = (np.float32(0), np.float32(0), np.float32(0), np.float32(0))


@dataclass(frozen=True, kw_only=True)
class NMF(Learner):
    """Average linkage on how often `runs` factorisations put two patients together.

    It uses the most variable `features`, and splits a signed one into its two parts.
    """

    max_patients = 1200

    runs: PositiveInt = 30
    features: PositiveInt = 500

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        matrix = non_negative(views, self.features)
        if not matrix.size:
            return {k: np.zeros(views.n_patients, dtype=np.int64) for k in ks}
        return {k: cut(build_tree(1 - self.consensus(matrix, k, seed), "average"), k) for k in ks}

    def consensus(self, matrix: Floats, k: int, seed: int) -> Floats:
        """The share of runs in which each two patients have the same largest factor."""
        found = fan_out(_run, range(self.runs), matrix, k, seed)
        members = np.hstack([one_hot(labels, k) for labels in found])
        return members @ members.T / self.runs


def non_negative(views: Views, features: int) -> Floats:
    """The most variable features, with each negative part as a column of its own, at mean 1."""
    values = np.hstack([varying(view) for view in views])
    values = values[:, np.sort(np.argsort(-values.var(axis=0), kind="stable")[:features])]
    parts = np.maximum(np.hstack([values, -values]), 0)
    parts = parts[:, parts.any(axis=0)]
    return (parts / parts.mean() if parts.size else parts).astype(np.float32)


def factorise(matrix: Floats, k: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """W and H from a uniform start, once the labels have settled. H's rows sum to 1."""
    n, p = matrix.shape
    patients, features = _pad(matrix, 1), _pad(matrix.T, 1)
    basis = _pad(random.random((k, n), dtype=np.float32), _GROUP)
    loadings = _pad(random.random((p, k), dtype=np.float32).T, _GROUP)
    labels, calm = np.full(n, -1), 0
    for _ in range(_MAX_CHECKS):
        for _ in range(_UPDATES_PER_CHECK):
            update(features, basis, loadings, k)
            update(patients, loadings, basis, k)
        totals = loadings[:k].sum(axis=1)
        previous, labels = labels, (basis[:k, :n].T * totals).argmax(axis=1)
        calm = calm + 1 if np.count_nonzero(labels != previous) <= _MOVING_SHARE * n else 0
        if calm == _PATIENCE:
            break
    return basis[:k, :n].T * totals, loadings[:k, :p] / totals[:, None]


def _pad(matrix: Floats, rows: int) -> Floats:
    """Zeros, which add nothing to any sum, fill it to a multiple of `rows` by one of `_LANES`."""
    n, p = matrix.shape
    padded = np.zeros((n + -n % rows, p + -p % _LANES), dtype=np.float32)
    padded[:n, :p] = matrix
    return padded


def _run(run: int, matrix: Floats, k: int, seed: int) -> Ints:
    return factorise(matrix, k, generator(seed, "nmf", k, run))[0].argmax(axis=1)


# Full fastmath would replace the division by an estimated reciprocal, which is slower here.
@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def update(matrix: Floats, fixed: Floats, moving: Floats, k: int) -> None:
    """Lee and Seung's multiplicative update of `moving`, where `matrix` ≈ `moving.T @ fixed`.

    Both factors have k rows, then rows of zeros up to a multiple of four.
    """
    size, n = fixed.shape
    scales = np.zeros(size, dtype=np.float32)
    for axis in range(k):
        for i in range(n):
            scales[axis] += fixed[axis, i]
        scales[axis] = np.float32(1) / scales[axis]
    gains = np.empty((size, len(matrix)), dtype=np.float32)
    ratios = np.empty(n, dtype=np.float32)
    for j in range(len(matrix)):
        if size == _GROUP:
            weights, sums = _column(moving, 0, j), _ZEROS
            for i in range(n):
                parts = _column(fixed, 0, i)
                sums = _add(sums, parts, matrix[j, i] / _fit(weights, parts, _TINY))
            gains[0, j], gains[1, j], gains[2, j], gains[3, j] = sums
            continue
        weights = _column(moving, 0, j)
        for i in range(n):
            ratios[i] = _fit(weights, _column(fixed, 0, i), _TINY)
        last = size - _GROUP
        for at in range(_GROUP, last, _GROUP):
            weights = _column(moving, at, j)
            for i in range(n):
                ratios[i] = _fit(weights, _column(fixed, at, i), ratios[i])
        weights, sums = _column(moving, last, j), _ZEROS
        for i in range(n):
            parts = _column(fixed, last, i)
            ratios[i] = ratio = matrix[j, i] / _fit(weights, parts, ratios[i])
            sums = _add(sums, parts, ratio)
        gains[last, j], gains[last + 1, j], gains[last + 2, j], gains[last + 3, j] = sums
        for at in range(0, last, _GROUP):
            sums = _ZEROS
            for i in range(n):
                sums = _add(sums, _column(fixed, at, i), ratios[i])
            gains[at, j], gains[at + 1, j], gains[at + 2, j], gains[at + 3, j] = sums
    for axis in range(k):
        for j in range(len(matrix)):
            moving[axis, j] = max(moving[axis, j] * gains[axis, j] * scales[axis], _TINY)


@njit(inline="always")
def _column(factor: Floats, at: int, i: int) -> Four:
    return factor[at, i], factor[at + 1, i], factor[at + 2, i], factor[at + 3, i]


@njit(inline="always")
def _fit(weights: Four, parts: Four, rest: np.float32) -> np.float32:
    a, b, c, d = weights
    return rest + a * parts[0] + b * parts[1] + c * parts[2] + d * parts[3]


@njit(inline="always")
def _add(sums: Four, parts: Four, ratio: np.float32) -> Four:
    a, b, c, d = sums
    return a + parts[0] * ratio, b + parts[1] * ratio, c + parts[2] * ratio, d + parts[3] * ratio
