"""How well the data recover a known grouping, without its labels and with them.

Both take principal scores, which no label has shaped, and classes with -1 for unknown.
"""

import numpy as np

from subtype_assets.methods.alignment import align
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, one_hot
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.space import centres, deal_folds

_COMPONENTS = 30
_FOLDS = 10


def unsupervised_recovery(scores: Floats, classes: Ints, seed: int) -> float:
    """The accuracy of k-means with one cluster for each class, under the best matching."""
    known = classes != NO_LABEL
    k = len(np.unique(classes[known]))
    if k < 2:
        return float("nan")
    return float(np.mean(align(kmeans(scores, k, seed), classes)[known] == classes[known]))


def supervised_recovery(scores: Floats, classes: Ints, seed: int) -> float:
    """The ten-fold accuracy of linear discriminant analysis on the leading components."""
    known = classes != NO_LABEL
    levels, labels = np.unique(classes[known], return_inverse=True)
    if len(levels) < 2 or len(labels) < 2 * _FOLDS:
        return float("nan")
    points = scores[known, : min(_COMPONENTS, len(labels) // 5)]
    folds = deal_folds(labels, _FOLDS, generator(seed, "recovery"))
    called = np.empty_like(labels)
    for fold in range(_FOLDS):
        train = folds != fold
        means = centres(points[train], labels[train], len(levels))
        residuals = points[train] - means[labels[train]]
        weights = np.linalg.pinv(residuals.T @ residuals / train.sum()) @ means.T
        priors = np.maximum(one_hot(labels[train], len(levels)).mean(axis=0), 1e-300)
        offsets = np.log(priors) - np.sum(means.T * weights, axis=0) / 2
        called[~train] = (points[~train] @ weights + offsets).argmax(axis=1)
    return float(np.mean(called == labels))
