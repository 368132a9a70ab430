"""Consensus NMF under the Kullback-Leibler divergence (Brunet et al. 2004)."""

from collections.abc import Sequence
from dataclasses import dataclass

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

_UPDATES_PER_CHECK = 10
_MAX_CHECKS = 200
_PATIENCE = 10
_MOVING_SHARE = 0.005
_LANES = 32  # loops of a multiple of this length run wholly in vector instructions
_TINY = np.float32(1e-12)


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
    padding = ((0, 0), (0, -n % _LANES))
    features = np.ascontiguousarray(np.pad(matrix.T, padding))
    basis = np.pad(random.random((k, n), dtype=np.float32), padding)
    loadings = random.random((p, k), dtype=np.float32)
    labels, calm = np.full(n, -1), 0
    for _ in range(_MAX_CHECKS):
        for _ in range(_UPDATES_PER_CHECK):
            update(features, basis, loadings)
        totals = loadings.sum(axis=0)
        previous, labels = labels, (basis.T[:n] * totals).argmax(axis=1)
        calm = calm + 1 if np.mean(labels != previous) <= _MOVING_SHARE else 0
        if calm == _PATIENCE:
            break
    return basis.T[:n] * totals, (loadings / totals).T


def _run(run: int, matrix: Floats, k: int, seed: int) -> Ints:
    return factorise(matrix, k, generator(seed, "nmf", k, run))[0].argmax(axis=1)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def update(features: Floats, basis: Floats, loadings: Floats) -> None:
    """Lee and Seung's multiplicative update of H, then of W, reading the matrix once.

    All three are transposed: `features` is features by patients, `basis` is Wᵀ, `loadings` is Hᵀ.
    """
    k, n = basis.shape
    ratios = np.empty(n, dtype=np.float32)
    gains = np.zeros((k, n), dtype=np.float32)
    basis_totals, loading_totals = np.zeros(k), np.zeros(k)
    for axis in range(k):
        for i in range(n):
            basis_totals[axis] += basis[axis, i]
    for j in range(len(features)):
        _fill_ratios(features[j], basis, loadings[j], ratios)
        for axis in range(k):
            gain = np.float32(0)
            for i in range(n):
                gain += basis[axis, i] * ratios[i]
            loadings[j, axis] = max(loadings[j, axis] * gain / basis_totals[axis], _TINY)
            loading_totals[axis] += loadings[j, axis]
        _fill_ratios(features[j], basis, loadings[j], ratios)
        for axis in range(k):
            loading = loadings[j, axis]
            for i in range(n):
                gains[axis, i] += loading * ratios[i]
    for axis in range(k):
        scale = np.float32(1 / loading_totals[axis])
        for i in range(n):
            basis[axis, i] = max(basis[axis, i] * gains[axis, i] * scale, _TINY)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _fill_ratios(values: Floats, basis: Floats, loadings: Floats, ratios: Floats) -> None:
    """One feature's values over their fitted values."""
    first, last = loadings[0], len(basis) - 1
    for i in range(len(ratios)):
        ratios[i] = first * basis[0, i] + _TINY
    for axis in range(1, last):
        loading = loadings[axis]
        for i in range(len(ratios)):
            ratios[i] += loading * basis[axis, i]
    loading = loadings[last] if last else np.float32(0)
    for i in range(len(ratios)):
        ratios[i] = values[i] / (ratios[i] + loading * basis[last, i])
