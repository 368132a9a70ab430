"""How well the data recover a known grouping, without its labels and with them.

Both take principal scores, which no label has shaped, and classes with -1 for unknown.
"""

import warnings

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from subtype_assets.methods.alignment import align
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.space import deal_folds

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
    repeated = np.count_nonzero(np.bincount(labels) > 1)  # these are in every training set
    if repeated < 2 or len(labels) < max(2 * _FOLDS, 2 * len(levels)):
        return float("nan")
    points = scores[known, : min(_COMPONENTS, len(labels) // 5)]
    folds = deal_folds(labels, _FOLDS, generator(seed, "recovery"))
    model = LinearDiscriminantAnalysis(solver="lsqr")
    with warnings.catch_warnings(action="ignore"):  # of a class with one patient in a fold
        called = cross_val_predict(model, points, labels, cv=PredefinedSplit(folds))
    return float(np.mean(called == labels))
