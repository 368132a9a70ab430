"""How well a classifier reproduces labels in patients that it did not see."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.space import deal_folds, subsample
from subtype_assets.methods.transfer.base import Rule, ratio
from subtype_assets.methods.transfer.tree import Branches, fit_classifier

CONFIDENT = 0.9

_WRONG = 0.08  # of a subtype's confident calls
_FEW = 25  # A smaller subtype counts as if it had this many patients, the others called rightly.
# Not higher, since new patients are less like discovery's than held-out ones are.
_TEMPERS = np.geomspace(4, 0.02, 70)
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


@dataclass(frozen=True)
class HeldOutCalls:
    """Labelled patients, each with the call of a classifier that did not see them.

    `confidences` are patients by the tempers that are tried, from the highest.
    """

    rows: Ints
    truth: Ints
    labels: Ints
    confidences: Floats

    def recovery(self, seed: int) -> Recovery:
        """The figures are NaN unless two classes have two patients each."""
        if np.count_nonzero(np.bincount(self.truth) >= 2) < 2:
            return Recovery(np.nan, np.nan, np.nan, np.nan, len(self.truth))
        return measure_recovery(self.truth, self.labels, seed)

    @property
    def temper(self) -> float:
        """The factor on the classifier's sharpness that makes confidences true of these patients.

        It has the least log loss with every subtype weighed alike, as a cohort may be all of one.
        For the same reason it is then lowered until each subtype's confident calls are right.
        """
        return float(_TEMPERS[self._chosen])

    @property
    def confidence(self) -> Floats:
        """At that temper."""
        return self.confidences[:, self._chosen]

    @cached_property
    def _chosen(self) -> int:
        is_called = (self.labels != NO_LABEL) & (np.bincount(self.truth)[self.truth] > 1)
        truth, is_right = self.truth[is_called], (self.labels == self.truth)[is_called]
        if not len(truth):
            return int(np.abs(_TEMPERS - 1).argmin())
        weights = 1 / np.maximum(np.bincount(truth), _FEW)[truth]
        tried = self.confidences[is_called].T
        # Platt's softened targets, so that a run of right calls does not give certainty.
        targets = (len(truth) * is_right + 1) / (len(truth) + 2)
        fits = targets * np.log(tried + 1e-4) + (1 - targets) * np.log(1 - tried + 1e-4)
        for at in range(int((fits @ weights).argmax()), len(tried)):
            is_sure = tried[at] >= CONFIDENT
            wrong, calls = (np.bincount(truth, own) for own in (is_sure & ~is_right, is_sure))
            if np.all(wrong <= _WRONG * np.maximum(calls, _FEW)):
                break
        return at


def cross_validate(
    values: Floats, labels: Ints, rule: type[Rule], seed: int, tree: Branches | None = None
) -> Recovery:
    """How well `call_held_out` reproduces the labels."""
    return call_held_out(values, labels, rule, seed, tree)[0].recovery(seed)


def call_held_out(
    values: Floats,
    labels: Ints,
    rule: type[Rule],
    seed: int,
    tree: Branches | None = None,
    disturb: Callable[[Floats], Floats] | None = None,
) -> tuple[HeldOutCalls, HeldOutCalls]:
    """Five stratified folds of at most 5,000 patients, with features selected inside each.

    The second result is for the held-out values after `disturb`, if that is given.
    """
    chosen = subsample(len(labels), _MAX_PATIENTS, seed)
    if len(chosen) < len(labels):
        values, labels = values[chosen], labels[chosen]
    is_labelled = labels != NO_LABEL
    can_fit = np.count_nonzero(np.bincount(labels[is_labelled]) >= 2) >= 2
    folds = deal_folds(labels, _FOLDS, generator(seed, "cross-validation"))
    called = np.full((2, len(labels)), NO_LABEL)
    confidence = np.full((*called.shape, len(_TEMPERS)), np.nan)
    for fold in np.unique(folds[is_labelled]) if can_fit else []:
        held_out = folds == fold
        classifier = fit_classifier(values, np.where(held_out, NO_LABEL, labels), rule, tree)
        found = classifier.predict_at(values[held_out], _TEMPERS)
        called[:, held_out], confidence[:, held_out] = found
        if disturb:
            found = classifier.predict_at(disturb(values[held_out]), _TEMPERS)
            called[1, held_out], confidence[1, held_out] = found
    plain, disturbed = (
        HeldOutCalls(chosen[is_labelled], labels[is_labelled], own[is_labelled], sure[is_labelled])
        for own, sure in zip(called, confidence, strict=True)
    )
    return plain, disturbed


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
    """Of all resampled tables at once. scikit-learn's would add 2.7 s (8%) to the lung study."""
    chance = np.sum(shares.sum(axis=1) * shares.sum(axis=2), axis=1)
    return ratio(np.trace(shares, axis1=1, axis2=2) - chance, 1 - chance)
