"""Consensus NMF under the Kullback-Leibler divergence (Brunet et al. 2004)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt
from sklearn.decomposition import non_negative_factorization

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


def factorise(matrix: Floats, k: int, random: np.random.Generator) -> Ints:
    """Each patient's largest factor, from a uniform start, once those have settled."""
    n, p = matrix.shape
    basis, loadings = (random.random(shape, dtype=np.float32) for shape in ((k, n), (p, k)))
    features, labels, calm = np.ascontiguousarray(matrix.T), np.full(n, -1), 0
    for _ in range(_MAX_CHECKS):
        loadings, basis, _ = non_negative_factorization(
            features,
            loadings,
            basis,
            k,
            init="custom",
            solver="mu",
            beta_loss="kullback-leibler",
            tol=0,
            max_iter=_UPDATES_PER_CHECK,
        )
        previous, labels = labels, (basis.T * loadings.sum(axis=0)).argmax(axis=1)
        calm = calm + 1 if np.count_nonzero(labels != previous) <= _MOVING_SHARE * n else 0
        if calm == _PATIENCE:
            break
    return labels


def _run(run: int, matrix: Floats, k: int, seed: int) -> Ints:
    return factorise(matrix, k, generator(seed, "nmf", k, run))
