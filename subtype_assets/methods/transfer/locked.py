"""A classifier that declines to call what it cannot judge."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints
from subtype_assets.methods.prepare.blocks import blocks
from subtype_assets.methods.transfer.base import Classifier, Rule, draw_labelled, read_columns
from subtype_assets.methods.transfer.caller import Caller, Calls, Carried, Training
from subtype_assets.methods.transfer.cross_validation import cross_validate
from subtype_assets.methods.transfer.rules import EuclideanCentroid
from subtype_assets.methods.transfer.tree import Descent, Tree, fit_classifier
from subtype_assets.methods.transfer.typicality import Typicality

MIN_COVERAGE = 0.8
MIN_SHARED = 0.05  # of the classifier's features, for another to be derived
MIN_KAPPA_KEPT = 2 / 3  # of the whole classifier's

_TYPICAL_PATIENTS = 2000
_MIN_PATIENTS = 5
_MANY_PATIENTS = 30


@dataclass(frozen=True)
class LockedClassifier(Caller):
    """A classifier with its no-call limits, all learned from discovery alone."""

    transfer: ClassVar[str] = "frozen"

    classifier: Classifier | Descent
    typicality: Typicality
    min_coverage: float

    @classmethod
    def fit(
        cls,
        values: Floats,
        labels: Ints,
        seed: int,
        rule: type[Rule] = EuclideanCentroid,
        tree: Tree | None = None,
    ) -> Self:
        """For a platform that lacks features, pass discovery's values of the shared ones only."""
        classifier = fit_classifier(values, labels, rule, tree)
        rows = draw_labelled(labels, _TYPICAL_PATIENTS, seed)
        used = values[np.ix_(rows, classifier.features)].astype(np.float64)
        return cls(classifier, Typicality.fit(used, labels[rows], seed), MIN_COVERAGE)

    @property
    def features(self) -> Ints:
        return self.classifier.features

    def coverage(self, is_measured: Bools) -> Floats:
        """In a tree, that of the split which is worst off."""
        splits = self.classifier.splits
        return np.min([is_measured[:, split.features].mean(axis=1) for split in splits], axis=0)

    def predict(self, values: Floats) -> Calls:
        labels, confidence = self.classifier.predict(values)
        coverage, is_unlike, features = np.empty(len(values)), labels == NO_LABEL, self.features
        for rows in blocks(len(values), len(features)):
            coverage[rows] = self.coverage(np.isfinite(values[rows]))
            is_unlike[rows] |= ~self.typicality.predict(read_columns(values[rows], features))
        reasons = np.select(
            [coverage < self.min_coverage, is_unlike], ["low_coverage", "unlike_discovery"], ""
        )
        is_called = reasons == ""
        labels = np.where(is_called, labels, NO_LABEL)
        return Calls(labels, np.where(is_called, confidence, np.nan), coverage, reasons)

    def carry(
        self, is_measured: Bools, is_calibrated: bool, training: Training | None, seed: int
    ) -> Carried:
        """A platform that lacks too much gets a classifier of the features that it has."""
        assert training
        coverage = self.coverage(is_measured[None])[0]
        if coverage >= (1 if is_calibrated else MIN_COVERAGE):
            return Carried(kappa=training.kappa)
        measures = f"It measures {coverage:.0%} of the classifier's features"
        if coverage < MIN_SHARED:
            return Carried(problem=f"{measures}, and {MIN_SHARED:.0%} are needed.")
        shared = np.flatnonzero(is_measured)
        values, labels = training.features.take(shared, axis=1), training.labels
        rule, tree = type(self.classifier.rule), self.classifier.tree
        kappa = cross_validate(values, labels, rule, seed, tree).kappa
        if kappa < MIN_KAPPA_KEPT * training.kappa:
            problem = (
                f"{measures}, which reproduce discovery's labels too poorly: kappa {kappa:.2f}, "
                f"against {training.kappa:.2f} with all."
            )
            return Carried(kappa=kappa, problem=problem)
        derived = self.fit(values, labels, seed, rule, tree)
        return Carried(replace(derived, classifier=derived.classifier.placed(shared)), kappa)

    def compared(self, sizes: Ints, discovery_sizes: Ints) -> Bools:
        return present_groups(sizes, discovery_sizes)


def present_groups(sizes: Ints, discovery_sizes: Ints) -> Bools:
    """Those with 30 patients, or with 5 and at least half of their share in discovery."""
    is_common = 2 * sizes * discovery_sizes.sum() >= discovery_sizes * sizes.sum()
    return (sizes >= _MANY_PATIENTS) | ((sizes >= _MIN_PATIENTS) & is_common)
