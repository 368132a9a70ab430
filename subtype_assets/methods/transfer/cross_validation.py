"""How well a classifier reproduces labels in patients that it did not see."""

from dataclasses import dataclass

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.selection.space import deal_folds, subsample
from subtype_assets.methods.transfer.base import Rule, ratio
from subtype_assets.methods.transfer.tree import Tree, fit_classifier

_FOLDS = 5
_RESAMPLES = 2000
_MAX_PATIENTS = 5000


@dataclass(frozen=True)
class Recovery:
    """Cohen's kappa with its 95% bootstrap interval, and accuracy. A missing call is an error."""

    kappa: float
    lower: float
    upper: float
    accuracy: float
    patients: int


def cross_validate(
    values: Floats, labels: Ints, rule: type[Rule], seed: int, tree: Tree | None = None
) -> Recovery:
    """Five stratified folds of at most 5,000 patients, with features selected inside each.

    The figures are NaN unless two classes have two patients each.
    """
    if len(labels) > _MAX_PATIENTS:
        chosen = subsample(len(labels), _MAX_PATIENTS, seed)
        values, labels = values[chosen], labels[chosen]
    is_labelled = labels != NO_LABEL
    if np.count_nonzero(np.bincount(labels[is_labelled]) >= 2) < 2:
        return Recovery(np.nan, np.nan, np.nan, np.nan, int(is_labelled.sum()))
    folds = deal_folds(labels, _FOLDS, generator(seed, "cross-validation"))
    predicted = np.full(len(labels), NO_LABEL)
    for fold in np.unique(folds[is_labelled]):
        held_out = folds == fold
        classifier = fit_classifier(values, np.where(held_out, NO_LABEL, labels), rule, tree)
        predicted[held_out] = classifier.predict(values[held_out])[0]
    return measure_recovery(labels[is_labelled], predicted[is_labelled], seed)


def measure_recovery(truth: Ints, predicted: Ints, seed: int) -> Recovery:
    """Agreement of two labellings that share their names. The interval resamples patients."""
    n, k = len(truth), int(max(truth.max(), predicted.max())) + 2
    table = np.bincount((truth + 1) * k + predicted + 1, minlength=k * k) / n
    resampled = generator(seed, "kappa").multinomial(n, table, _RESAMPLES) / n
    kappas = _kappas(np.vstack([table, resampled]).reshape(-1, k, k))
    lower, upper = kappas[:2] if np.isnan(kappas[0]) else np.nanquantile(kappas, [0.025, 0.975])
    accuracy = float(np.mean(truth == predicted))
    return Recovery(float(kappas[0]), float(lower), float(upper), accuracy, n)


def _kappas(shares: Floats) -> Floats:
    chance = np.sum(shares.sum(axis=1) * shares.sum(axis=2), axis=1)
    return ratio(np.trace(shares, axis1=1, axis2=2) - chance, 1 - chance)
