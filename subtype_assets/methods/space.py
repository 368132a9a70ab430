"""Patients as points: subsamples, folds and centres."""

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints, one_hot
from subtype_assets.methods.seeds import generator

MANY_FEATURES = 50


def subsample(n: int, most: int, seed: int) -> Ints:
    """Positions of at most `most` of n patients, in order."""
    if n <= most:
        return np.arange(n)
    return np.sort(generator(seed, "subsample", most).choice(n, most, replace=False))


def centres(points: Floats, labels: Ints, k: int | None = None) -> Floats:
    """Each cluster's mean; zeros for an empty one."""
    members = one_hot(labels, k).astype(points.dtype)
    return members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None]


def within_squares(points: Floats, labels: Ints) -> float:
    """The sum of squared distances from each point to its cluster's mean."""
    return float(np.sum((points - centres(points, labels)[labels]) ** 2))


def deal_folds(labels: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """A fold for each patient, with every cluster spread evenly over the folds.

    scikit-learn's `StratifiedKFold` warns of, or refuses, clusters smaller than `folds`.
    """
    order = np.lexsort((rng.random(len(labels)), labels))
    return np.argsort(order) % folds
