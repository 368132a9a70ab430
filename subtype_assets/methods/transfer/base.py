"""The interface of every classifier, and what they share.

A patient's call must not depend on who else is in the file, down to the last bit. So prediction
sums along one row at a time, never in a matrix product, whose rounding follows the shape of the
matrix.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import softmax

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.space import centres, subsample
from subtype_assets.methods.state import Fitted

_MAX_FEATURES = 2000
_LEAST_DRAWN = 50
_DOT_LENGTH = 8192  # BLAS would share a longer sum between threads, and round it differently


@dataclass(frozen=True)
class Rule(Fitted):
    """A way to score patients against classes, on the features that a `Classifier` kept.

    Attributes
    ----------
    max_values
        Beyond this many patients times features, it learns from a sample of the patients.
    """

    max_values: ClassVar[float] = np.inf

    @classmethod
    def choose(cls, contrasts: Floats, each: int) -> Ints:
        """Up to `each` columns for each class, given how far its means lie from the others'."""
        return np.unique(np.argsort(-np.abs(contrasts), axis=1, kind="stable")[:, :each])

    @classmethod
    def fit(cls, values: Floats, labels: Ints) -> tuple[Self, Ints]:
        """The rule, and the columns that it reads. Every class from 0 up has a patient."""
        raise NotImplementedError

    def similarities(self, values: Floats) -> Floats:
        """Patients by classes, higher is nearer; NaN where a patient cannot be scored."""
        raise NotImplementedError

    def p_values(self, values: Floats) -> Floats | None:
        """For "this patient is like none of the classes", if the rule tests that."""
        return None


@dataclass(frozen=True)
class Classifier(Fitted):
    """Feature selection and a rule.

    Attributes
    ----------
    features
        The columns that are read.
    sharpness
        Turns similarities into confidences by a softmax. It is fitted to the training labels, so
        a confidence says how clearly the label is reproduced, not that the subtype is real.
    """

    rule: Rule
    features: Ints
    classes: Ints
    sharpness: float

    @classmethod
    def fit(cls, values: Floats, labels: Ints, rule: type[Rule], sides: Ints | None = None) -> Self:
        """Learn from the labelled patients. A column that holds a NaN is never used.

        Features are chosen to tell the labels apart or, if given, these coarser `sides`.
        """
        most = rule.max_values / min(values.shape[1], _MAX_FEATURES)
        rows = draw_labelled(labels, int(min(most, len(labels))), seed=0)
        classes, codes = np.unique(labels[rows], return_inverse=True)
        if len(classes) < 2:
            raise InputError("A classifier needs two groups of patients. Choose a larger k.")
        candidates = telling_features(values, labels if sides is None else sides, rule)
        training = values[np.ix_(rows, candidates)].astype(np.float64)
        varies = np.ptp(training, axis=0) > 0
        if not varies.any():
            raise InputError("No measured feature varies between patients. Check the view's file.")
        training = training[:, varies]
        fitted, columns = rule.fit(training, codes)
        similarities = fitted.similarities(read_columns(training, columns))
        return cls(fitted, candidates[varies][columns], classes, _sharpness(similarities, codes))

    @property
    def splits(self) -> list["Classifier"]:
        """It is the tree of one split."""
        return [self]

    @property
    def tree(self) -> list:
        return self.classes.tolist()

    def placed(self, columns: Ints) -> Self:
        """For a wider matrix, in which those that it was fitted on are `columns`."""
        return replace(self, features=columns[self.features])

    def predict(self, values: Floats, temper: float = 1.0) -> tuple[Ints, Floats]:
        """Each patient's label and confidence. `values` has `fit`'s columns; NaN is unmeasured.

        `temper` multiplies the sharpness, and changes no label.
        """
        labels, confidences = self.predict_at(values, np.array([temper]))
        return labels, confidences[:, 0]

    def predict_at(self, values: Floats, tempers: Floats) -> tuple[Ints, Floats]:
        """The labels, and confidences as patients by tempers."""
        logits = self.logits(values)
        confidences = chances_at(logits, tempers).max(axis=2)
        labels = self.classes[softmax(logits, axis=-1).argmax(axis=1)]
        return np.where(np.isnan(confidences[:, 0]), NO_LABEL, labels), confidences

    def p_values(self, values: Floats, labels: Ints) -> Floats | None:
        """The rule's, for the calls `labels`."""
        return self.rule.p_values(read_columns(values, self.features))

    def logits(self, values: Floats) -> Floats:
        """Patients by classes; NaN where a patient cannot be scored."""
        similarities = np.empty((len(values), len(self.classes)))
        for rows in blocks(len(values), len(self.features), 100_000):
            similarities[rows] = self.rule.similarities(read_columns(values[rows], self.features))
        return self.sharpness * similarities


def draw_labelled(labels: Ints, most: int, seed: int) -> Ints:
    """Positions of about `most` labelled patients, among them 50 of each class, or all it has."""
    labelled = np.flatnonzero(labels != NO_LABEL)
    drawn = labelled[subsample(len(labelled), most, seed)]
    for label in np.unique(labels[labelled]):
        if np.count_nonzero(labels[drawn] == label) < _LEAST_DRAWN:
            own = np.flatnonzero(labels == label)
            drawn = np.union1d(drawn, own[subsample(len(own), _LEAST_DRAWN, seed)])
    return drawn


def telling_features(values: Floats, labels: Ints, rule: type[Rule] = Rule) -> Ints:
    """At most 2,000 columns without NaN: for each class, those where its mean stands out most."""
    means = centres(values.astype(np.result_type(values.dtype, np.float32), copy=False), labels)
    means = means[np.unique(labels[labels != NO_LABEL])]
    measured = np.flatnonzero(np.isfinite(means).all(axis=0))
    if len(measured) <= _MAX_FEATURES:
        return measured
    contrasts = (means - means.mean(axis=0))[:, measured]
    return measured[rule.choose(contrasts, _MAX_FEATURES // len(means))]


def read_columns(values: Floats, columns: Ints) -> Floats:
    """A row-major float64 copy of some columns, in which an infinite value is unmeasured too."""
    chosen = np.ascontiguousarray(values.take(columns, axis=1), dtype=np.float64)
    chosen[np.isinf(chosen)] = np.nan
    return chosen


def row_products(rows: Floats, others: Floats) -> Floats:
    """`rows @ others.T`, with each row's result independent of the other rows."""
    left, right = (np.ascontiguousarray(side, dtype=np.float64) for side in (rows, others))
    products = np.zeros((len(left), len(right)))
    for start in range(0, left.shape[1], _DOT_LENGTH):
        part = slice(start, start + _DOT_LENGTH)
        products += np.vecdot(left[:, None, part], right[:, part])
    return products


def ratio(top: Floats, bottom: Floats) -> Floats:
    """The quotient; NaN where the divisor is not positive."""
    return top / np.where(bottom > 0, bottom, np.nan)


def chances_at(logits: Floats, tempers: Floats) -> Floats:
    """Patients by tempers by classes."""
    return softmax(logits[:, None] * tempers[:, None], axis=-1)


def _sharpness(similarities: Floats, codes: Ints) -> float:
    """The least log loss on a grid, with targets softened as by Platt so that it stays finite."""
    is_scored = ~np.isnan(similarities).any(axis=1)
    similarities, codes = similarities[is_scored], codes[is_scored]
    n, k = similarities.shape
    if n == 0 or not (spread := np.ptp(similarities, axis=1).mean()):
        return 1.0
    targets = (n * np.eye(k)[codes] + 1) / (n + k)
    grid = np.geomspace(0.1, 300, 30) / spread
    fits = [np.sum(targets * np.log(softmax(value * similarities, -1) + 1e-300)) for value in grid]
    return float(grid[np.argmax(fits)])
