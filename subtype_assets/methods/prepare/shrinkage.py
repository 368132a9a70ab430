"""How much of a guide's estimated effect is real.

Where a guide is unbalanced over batches, few patients tell its effect from theirs. Protecting that
estimate writes its noise into every patient of a batch, and thousands of features add that up to
a gap (Nygaard, Rødland and Hovig 2016). Its posterior mean has no such excess.
"""

import numpy as np

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.axes import leading_axes
from subtype_assets.methods.space import MANY_FEATURES, subsample

_FACTORS, _PATIENTS = 10, 500
_VARIANCES = np.append(0, np.geomspace(0.25, 1e4, 16))  # of true effects, in squared errors
_ROUNDS = 100


def shrunken(slopes: Floats, products: Floats, errors: Floats, residuals: Floats) -> Floats:
    """Covariates by features: the posterior means, under a prior learned from all features.

    Parameters
    ----------
    products
        The covariates' cross-products within batches.
    errors
        Each feature's residual standard deviation.
    residuals
        Some patients' residuals, with none missing. What lies along their leading axes is not
        shrunk: it is a few numbers, whose noise does not add up.
    """
    usable = errors > 0
    if usable.sum() < MANY_FEATURES:
        return slopes
    sizes, turn = np.linalg.eigh(products)
    scores = (turn * np.sqrt(sizes)).T @ slopes[:, usable] / errors[usable]
    some = residuals[:, usable] / errors[usable]
    axes = leading_axes(some, min(_FACTORS, len(some) // 10), 0)[0]
    shared = scores @ axes.T @ axes
    found = shared + [own * _kept_shares(own) for own in scores - shared]
    kept = slopes.copy()
    kept[:, usable] = turn / np.sqrt(sizes) @ found * errors[usable]
    return kept


def some_patients(n: int) -> np.ndarray:
    """Those whose residuals `shrunken` needs."""
    return subsample(n, _PATIENTS, 0)


def _kept_shares(scores: Floats) -> Floats:
    """Of each z-score, under a mixture of normal priors about zero fitted by EM (Stephens 2017)."""
    logs = -(scores[:, None] ** 2 / (1 + _VARIANCES) + np.log(1 + _VARIANCES)) / 2
    densities = np.exp(logs - logs.max(axis=1, keepdims=True))
    prior = np.where(_VARIANCES == 0, len(_VARIANCES), 1.0)
    for _ in range(_ROUNDS):
        prior = prior * ((1 / (densities @ prior)) @ densities)
    return densities @ (prior * _VARIANCES / (1 + _VARIANCES)) / (densities @ prior)
