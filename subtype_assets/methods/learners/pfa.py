"""Pattern fusion analysis: the pattern that every view can reproduce (Shi et al. 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.learners._simplex import project_rows
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.views import View, Views, leading_eigenvectors

_VARIANCE_SHARE = 0.8
_WEIGHT_FLOOR = 0.01
_MAX_ROUNDS = 50
_LEAST_GAIN = 1e-4


@dataclass(frozen=True, kw_only=True)
class PFA(Learner):
    """k-means on a fused pattern of k - 1 dimensions. It sees only what the views share."""

    min_views = 2
    max_patients = 1500

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        return {k: kmeans(fuse(views, max(k - 1, 1)), k, seed) for k in ks}


def fuse(views: Views, dimensions: int) -> Floats:
    """Alternate between the fused pattern and a weight for each patient in each view."""
    local = [_local_pattern(view) for view in views if view.scores.any()]
    if not local:
        return np.zeros((views.n_patients, 1))
    dimensions = min(dimensions, *(pattern.shape[1] - 1 for pattern in local))
    if len(local) == 1:
        return local[0][:, 1 : dimensions + 1]
    weights = np.full((len(local), views.n_patients), 1 / (len(local) * views.n_patients))
    best: Floats = np.empty(0)
    least = np.inf
    for _ in range(_MAX_ROUNDS):
        fused, errors = _align(local, weights, dimensions)
        total = errors.sum()
        if total >= least * (1 - _LEAST_GAIN):
            break
        best, least = fused, total
        weights = _reweigh(errors)
    return best


def _local_pattern(view: View) -> Floats:
    """A constant, then the principal scores that hold most of the view's variance."""
    variances = (view.scores**2).sum(axis=0)
    count = np.searchsorted(np.cumsum(variances), _VARIANCE_SHARE * variances.sum(), "right") + 1
    return np.column_stack([np.ones(len(view.scores)), view.scores[:, :count]])


def _align(local: list[Floats], weights: Floats, dimensions: int) -> tuple[Floats, Floats]:
    """The pattern with the least weighted regression error on all views, and those errors."""
    n = weights.shape[1]
    roots = np.sqrt(weights)[:, :, None]
    bases = [np.linalg.qr(root * pattern)[0] for root, pattern in zip(roots, local, strict=True)]
    scales = np.array([1 / (n - pattern.shape[1] + 1) for pattern in local])

    # M y = λ diag(Σw) y in symmetric form, negated so that the wanted eigenvalues are the largest.
    totals = np.sqrt(weights.sum(axis=0))[:, None]
    shares = roots / totals * np.sqrt(scales)[:, None, None]
    explained = np.hstack([share * basis for share, basis in zip(shares, bases, strict=True)])
    matrix = explained @ explained.T - np.diag((shares**2).sum(axis=0)[:, 0])
    # Every view reproduces a constant. It is pushed down, not skipped, as other patterns may tie.
    matrix -= totals @ totals.T * (2 * scales.max() / weights.sum())
    fused = leading_eigenvectors(matrix, dimensions)[1] / totals

    errors = np.empty_like(weights)
    for index, (root, basis) in enumerate(zip(roots, bases, strict=True)):
        residuals = root * fused - basis @ (basis.T @ (root * fused))
        errors[index] = scales[index] * (residuals**2).sum(axis=1)
    return fused, errors


def _reweigh(errors: Floats) -> Floats:
    weights = (errors / (-2 * (errors.sum() or 1))).astype(np.float32).reshape(1, -1)
    project_rows(weights)
    return np.maximum(weights.reshape(errors.shape), _WEIGHT_FLOOR / errors.size, dtype=np.float64)
