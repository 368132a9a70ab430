"""Simulated cohorts for the tree: more clouds without subtypes, and groups behind factors."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata


def _programme(rng, activity, features=300):
    """A fifth of the features follow `activity`, behind three Gaussian factors."""
    n = len(activity)
    loadings = rng.normal(size=features) * (rng.random(features) < 0.2)
    factors = rng.normal(size=(n, 3)) @ rng.normal(0, 0.35, (3, features))
    return np.outer(activity, loadings) + factors + rng.normal(size=(n, features))


def long_tail(rng, n):
    return _programme(rng, rng.lognormal(0, 1, n))


def contamination(rng, n):
    """A fifth of the samples hold other tissue, in any amount down to none."""
    return _programme(rng, rng.uniform(0, 4, n) * (rng.random(n) < 0.2))


SKEWED_CLOUDS = {"Log-normal programme": long_tail, "Contamination of a fifth": contamination}


def copula(real):
    """Draws with the margins and the correlations of `real`, and nothing else of it."""
    n = len(real)
    scores = ndtri(rankdata(real, axis=0) / (n + 1))
    scores = (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-12) / np.sqrt(n)
    ordered = np.sort(real, axis=0)

    def draw(rng, patients):
        at = ndtr(rng.normal(size=(patients, n)) @ scores) * (n - 1)
        low = np.minimum(at.astype(int), n - 2)
        below, above = (np.take_along_axis(ordered, low + step, axis=0) for step in (0, 1))
        return below + (at - low) * (above - below)

    return draw


def real_margins(path, scale, features=500):
    """The most variable features of a real matrix, on the scale on which they are clustered."""
    values = pd.read_table(path, index_col=0).dropna().to_numpy().T
    if scale == "counts":
        values = np.log2(1e6 * values / values.sum(axis=1, keepdims=True) + 1)
    return values[:, np.argsort(-values.var(axis=0))[:features]]


def behind_factors(rng, sizes, features):
    """Each group shifts a tenth of the features by N(0, 1), behind five stronger factors."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    shape = (len(sizes), features)
    shifts = (rng.normal(size=shape) * (rng.random(shape) < 0.1)).astype(np.float32)
    loadings = rng.normal(0, 0.35, (5, features)).astype(np.float32)
    values = rng.standard_normal((len(labels), features), np.float32)
    values += rng.standard_normal((len(labels), 5), np.float32) @ loadings
    values += shifts[labels]
    return values, labels
