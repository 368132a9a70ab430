"""LRAcluster: one low-rank matrix of natural parameters behind all views (Wu et al. 2015)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import svds
from scipy.special import expit, logit

from subtype_assets.methods.arrays import Floats, Ints, fix_signs
from subtype_assets.methods.learners._features import is_yes
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.hierarchical import cluster_points
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import Views

_MAX_ROUNDS = 500
_LEAST_GAIN_PER_VIEW = 0.2


@dataclass(frozen=True, kw_only=True)
class LRACluster(Learner):
    """Ward.D on the patients' coordinates in a rank-k model."""

    is_stochastic = False

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        return {k: cluster_points(coordinates(views, k), [k], "ward.D")[k] for k in ks}


def coordinates(views: Views, rank: int) -> Floats:
    """The patients' singular vectors of the fitted parameters, times their singular values."""
    if any(view.is_binary for view in views):
        return _fit_with_binary(views, rank)
    # With Gaussian views alone, the iteration's limit is the shrunken principal scores.
    scores = views.scores[:, : rank + 1]
    return scores[:, :rank] * _shrinkage(np.linalg.norm(scores, axis=0), rank)


def _shrinkage(singular_values: Floats, rank: int) -> Floats:
    """The share of each leading singular value that is left after subtracting the next one."""
    cut = singular_values[rank] if rank < len(singular_values) else 0
    return 1 - cut / np.maximum(singular_values[:rank], 1e-300)


def _fit_with_binary(views: Views, rank: int) -> Floats:
    answers = np.hstack([is_yes(view) for view in views if view.is_binary])
    baseline = logit(answers.mean(axis=0))
    gaussian = views.share("gaussian scores", lambda: _gaussian_scores(views))
    width = gaussian.shape[1]
    means, log_odds = np.zeros_like(gaussian), np.zeros_like(answers)
    likelihood = -np.inf
    for _ in range(_MAX_ROUNDS):
        stepped = [(means + gaussian) / 2, log_odds + 2 * (answers - expit(baseline + log_odds))]
        found, parameters = _shrink(np.hstack(stepped), rank)
        means, log_odds = parameters[:, :width], parameters[:, width:]
        previous = likelihood
        likelihood = -0.5 * np.sum((gaussian - means) ** 2)
        likelihood -= np.logaddexp(0, (1 - 2 * answers) * (baseline + log_odds)).sum()
        if likelihood - previous < _LEAST_GAIN_PER_VIEW * len(views):
            break
    return found


def _gaussian_scores(views: Views) -> Floats:
    """Stand-ins for the Gaussian features: the fit is unchanged by rotating them."""
    gaussian = [view for view in views if not view.is_binary]
    return Views(gaussian).scores if gaussian else np.zeros((views.n_patients, 0))


def _shrink(matrix: Floats, rank: int) -> tuple[Floats, Floats]:
    """The coordinates of the shrunken matrix, and that matrix."""
    if min(matrix.shape) > 10 * (rank + 1) and matrix.any():
        start = generator(0, "lracluster").standard_normal(min(matrix.shape))
        vectors, singular_values, _ = svds(matrix, rank + 1, v0=start)
    else:
        vectors, singular_values, _ = np.linalg.svd(matrix, full_matrices=False)
    order = np.argsort(-singular_values, kind="stable")
    vectors, singular_values = fix_signs(vectors[:, order]), singular_values[order]
    shrunken = vectors[:, :rank] * _shrinkage(singular_values, rank)
    return shrunken * singular_values[:rank], shrunken @ (vectors[:, :rank].T @ matrix)
