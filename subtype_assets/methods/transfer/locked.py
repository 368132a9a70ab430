"""A classifier that declines to call what it cannot judge."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, Texts
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.transfer.base import Classifier, Rule, read_columns
from subtype_assets.methods.transfer.rules import EuclideanCentroid
from subtype_assets.methods.transfer.typicality import Typicality

MIN_COVERAGE = 0.8


@dataclass(frozen=True)
class Calls:
    """One entry per patient.

    Attributes
    ----------
    labels, confidence
        -1 and NaN where no call is made.
    coverage
        The share of the classifier's features that were measured.
    reasons
        Why there is no call: "low_coverage" or "unlike_discovery". Otherwise empty.
    scores
        A signature's risk scores.
    """

    labels: Ints
    confidence: Floats
    coverage: Floats
    reasons: Texts
    scores: Floats | None = None


@dataclass(frozen=True)
class LockedClassifier(Fitted):
    """A classifier with its no-call limits, all learned from discovery alone."""

    classifier: Classifier
    typicality: Typicality
    min_coverage: float

    @classmethod
    def fit(
        cls, values: Floats, labels: Ints, seed: int, rule: type[Rule] = EuclideanCentroid
    ) -> Self:
        """For a platform that lacks features, pass discovery's values of the shared ones only."""
        classifier = Classifier.fit(values, labels, rule)
        used = read_columns(values, classifier.features)[labels != NO_LABEL]
        return cls(classifier, Typicality.fit(used, seed), MIN_COVERAGE)

    @property
    def features(self) -> Ints:
        """The columns that are read."""
        return self.classifier.features

    def predict(self, values: Floats) -> Calls:
        """`values` has the columns given to `fit`; NaN is unmeasured."""
        used = read_columns(values, self.classifier.features)
        coverage = np.mean(~np.isnan(used), axis=1)
        labels, confidence = self.classifier.predict(values)
        is_unlike = ~self.typicality.predict(used) | (labels == NO_LABEL)
        reasons = np.select(
            [coverage < self.min_coverage, is_unlike], ["low_coverage", "unlike_discovery"], ""
        )
        is_called = reasons == ""
        labels = np.where(is_called, labels, NO_LABEL)
        return Calls(labels, np.where(is_called, confidence, np.nan), coverage, reasons)
