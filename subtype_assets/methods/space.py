"""Patients as points: subsamples, folds, centres, distances and leading axes."""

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


def leading_axes(centred: Floats, rank: int, seed: int) -> tuple[Floats, Floats]:
    """Axes by features, and their singular values, by a randomised decomposition.

    Among many features, an axis along which one patient holds most of the variance is that
    patient's profile. Models are handed on, so it is given as zeros.
    """
    sketch = generator(seed, "subspace").standard_normal((len(centred), rank + 10))
    for _ in range(2):
        sketch = np.linalg.qr(centred @ (centred.T @ sketch))[0]
    mixing, sizes, axes = np.linalg.svd(sketch.T @ centred, full_matrices=False)
    shares = np.max((sketch @ mixing[:, :rank]) ** 2, axis=0)
    is_shared = (shares < 0.5) | (centred.shape[1] < MANY_FEATURES)
    return np.ascontiguousarray(axes[:rank] * is_shared[:, None]), sizes[:rank] * is_shared
