"""The cluster prediction index (Chalise and Fridley 2017), for choosing k."""

from collections.abc import Sequence

import numpy as np

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.extension import choose_fitted
from subtype_assets.methods.learners.intnmf import Factors, Operand, factorise, unit_range
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import Views

_FOLDS = 5
_REPEATS = 5
_MAX_PATIENTS = 2500


def cluster_prediction_index(views: Views, ks: Sequence[int], seed: int) -> dict[int, float]:
    """How well IntNMF on other patients predicts the clusters found among held-out ones.

    The index is the mean adjusted Rand index over five repeats of five-fold cross-validation;
    higher is better. It uses the patients who have every view, at most 2,500. It is NaN for a k
    that is not below the size of a fold, and when no feature varies.
    """
    rows = choose_fitted(views, False, _MAX_PATIENTS, seed)
    index = dict.fromkeys(ks, float("nan"))
    possible = [k for k in ks if 1 < k < len(rows) // _FOLDS]
    if not possible:
        return index
    matrix = unit_range(views.take(rows))
    if not np.ptp(matrix):
        return index
    orders = [generator(seed, "cpi", repeat).permutation(len(rows)) for repeat in range(_REPEATS)]
    folds = [fold for order in orders for fold in np.array_split(order, _FOLDS)]
    agreements = fan_out(_score_fold, enumerate(folds), matrix, possible, seed)
    return index | dict(zip(possible, np.mean(agreements, axis=0).tolist(), strict=True))


def _score_fold(fold: tuple[int, Ints], matrix: Floats, ks: list[int], seed: int) -> list[float]:
    number, rows = fold
    held_out = matrix[rows]
    # Each side has its own sketch, so that neither fit knows anything of the other's patients.
    random = generator(seed, "cpi sketch", number)
    training = Operand.sketch(np.delete(matrix, rows, axis=0), random)
    testing = Operand.sketch(held_out, random)
    agreements = []
    for k in ks:
        random = generator(seed, "cpi start", number, k)
        loadings = _fit(training, k, random).loadings.astype(np.float64)
        predicted = held_out @ loadings @ np.linalg.pinv(loadings.T @ loadings)
        found = _fit(testing, k, random).labels
        agreements.append(_agreement(predicted.argmax(axis=1), found))
    return agreements


def _fit(operand: Operand, k: int, random: np.random.Generator) -> Factors:
    return factorise(operand, random.random((len(operand.left), k)), rounds=100, patience=10)


def _agreement(predicted: Ints, found: Ints) -> float:
    """Two fits that both put everyone in one cluster have predicted nothing."""
    return adjusted_rand(predicted, found) if np.ptp(found) else 0.0
