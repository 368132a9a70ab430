"""A classifier that declines to call what it cannot judge."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints
from subtype_assets.methods.prepare.blocks import blocks
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.selection.space import centres
from subtype_assets.methods.transfer.base import Classifier, Rule, draw_labelled, read_columns
from subtype_assets.methods.transfer.caller import Caller, Calls, Carried, Doubt, Training
from subtype_assets.methods.transfer.cross_validation import call_held_out
from subtype_assets.methods.transfer.rules import EuclideanCentroid
from subtype_assets.methods.transfer.tree import Descent, Tree, fit_classifier
from subtype_assets.methods.transfer.typicality import Typicality

MIN_COVERAGE = 0.8
MAX_P = 0.05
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
        p_values = self.classifier.p_values(values, labels)
        bars = {
            "low_coverage": coverage < self.min_coverage,
            "unlike_discovery": is_unlike,
            "not_significant": np.zeros_like(is_unlike) if p_values is None else p_values >= MAX_P,
        }
        reasons = np.select(list(bars.values()), list(bars), "")
        is_called = reasons == ""
        labels = np.where(is_called, labels, NO_LABEL)
        confidence = np.where(is_called, confidence, np.nan)
        return Calls(labels, confidence, coverage, reasons, p_values=p_values)

    def carry(
        self, is_measured: Bools, doubt: Doubt | None, training: Training | None, seed: int
    ) -> Carried:
        """A platform that lacks too much gets a classifier of the features that it has."""
        assert training
        coverage = self.coverage(is_measured[None])[0]
        if not doubt and coverage >= MIN_COVERAGE:
            return Carried(kappa=training.kappa)
        measures = f"It measures {coverage:.0%} of the classifier's features"
        if coverage < MIN_SHARED:
            return Carried(problem=f"{measures}, and {MIN_SHARED:.0%} are needed.")
        shared = np.flatnonzero(is_measured)
        values, labels = training.features.take(shared, axis=1), training.labels
        rule, tree = type(self.classifier.rule), self.classifier.tree
        disturb = _miscalibration(values, labels, doubt, seed) if doubt else None
        plain, disturbed = call_held_out(values, labels, rule, seed, tree, disturb)
        kappa, temper = plain.recovery(seed).kappa, min(plain.temper, disturbed.temper)
        if coverage == 1:
            return Carried(kappa=training.kappa, temper=temper)
        if kappa < MIN_KAPPA_KEPT * training.kappa:
            problem = (
                f"{measures}, which reproduce discovery's labels too poorly: kappa {kappa:.2f}, "
                f"against {training.kappa:.2f} with all."
            )
            return Carried(kappa=kappa, problem=problem)
        derived = self.fit(values, labels, seed, rule, tree)
        derived = replace(derived, classifier=derived.classifier.placed(shared))
        return Carried(derived, kappa, temper=temper)

    def compared(self, sizes: Ints, discovery_sizes: Ints) -> Bools:
        return present_groups(sizes, discovery_sizes)


def _miscalibration(
    values: Floats, labels: Ints, doubt: Doubt, seed: int
) -> Callable[[Floats], Floats]:
    """Moves each patient as one of the calibrations that might have been right would."""
    rng, means = generator(seed, "doubt"), centres(values, labels, doubt.mixes.shape[1])
    labelled = np.flatnonzero(labels != NO_LABEL)

    def disturb(own: Floats) -> Floats:
        others = rng.choice(labelled, len(own))
        by_chance = (values[others] - means[labels[others]]) / np.sqrt(doubt.patients)
        return own + by_chance - rng.choice(doubt.mixes, len(own)).astype(means.dtype) @ means

    return disturb


def present_groups(sizes: Ints, discovery_sizes: Ints) -> Bools:
    """Those with 30 patients, or with 5 and at least half of their share in discovery."""
    is_common = 2 * sizes * discovery_sizes.sum() >= discovery_sizes * sizes.sum()
    return (sizes >= _MANY_PATIENTS) | ((sizes >= _MIN_PATIENTS) & is_common)
