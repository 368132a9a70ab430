"""A classifier that declines to call what it cannot judge."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import ClassVar, Self

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.space import centres
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.transfer.base import Classifier, Rule, draw_labelled, read_columns
from subtype_assets.methods.transfer.caller import Caller, Calls, Carried, Doubt, Training
from subtype_assets.methods.transfer.cross_validation import HeldOutCalls, call_held_out
from subtype_assets.methods.transfer.rules import EuclideanCentroid
from subtype_assets.methods.transfer.tree import Branches, Descent, fit_classifier
from subtype_assets.methods.transfer.typicality import Typicality

MIN_COVERAGE = 0.8
MIN_SHARED = 0.05  # of the classifier's features, for another to be derived
MIN_KAPPA_KEPT = 2 / 3  # of the whole classifier's

_TYPICAL_PATIENTS = 2000
_MIN_PATIENTS = 5
_MANY_PATIENTS = 30


@dataclass(frozen=True)
class Fallback(Fitted):
    """What calls a patient who has only these `views`.

    `kappa` is cross-validated, and `temper` is relative to that of the classifier of all views.
    """

    views: list[str]
    caller: "LockedClassifier"
    kappa: float
    temper: float


@dataclass(frozen=True)
class LockedClassifier(Caller):
    """A classifier with its no-call limits, all learned from discovery alone.

    A patient who lacks too many of its features goes to the first of the `fallbacks` that they
    have the features of.
    """

    transfer: ClassVar[str] = "frozen"

    classifier: Classifier | Descent
    typicality: Typicality
    min_coverage: float
    fallbacks: list[Fallback] = field(default_factory=list)

    @classmethod
    def fit(
        cls,
        values: Floats,
        labels: Ints,
        seed: int,
        rule: type[Rule] = EuclideanCentroid,
        tree: Branches | None = None,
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

    def with_fallbacks(
        self,
        training: Training,
        whole: HeldOutCalls,
        seed: int,
        is_measured: Bools | None = None,
    ) -> Self:
        """With a classifier for all views but one, and for each alone, where one is needed.

        `whole` are this classifier's held-out calls, and `is_measured` its platform's columns.
        """
        if is_measured is None:
            is_measured = np.ones(training.features.shape[1], dtype=bool)
        views = [name for name, columns in training.views.items() if is_measured[columns].any()]
        if len(views) < 2:
            return self
        least = MIN_KAPPA_KEPT * np.fmax(training.kappa, whole.recovery(seed).kappa)
        found: list[Fallback] = []
        for size in sorted({len(views) - 1, 1}, reverse=True):
            for chosen in combinations(views, size):
                has = np.zeros_like(is_measured)
                has[np.concatenate([training.views[name] for name in chosen])] = True
                has &= is_measured
                if replace(self, fallbacks=found)._covers(has):
                    continue
                shared = np.flatnonzero(has)
                values = training.features.take(shared, axis=1)
                with suppress(InputError):  # Nothing varies there, in some fold.
                    held_out = self._held_out(values, training.labels, seed)[0]
                    if (kappa := held_out.recovery(seed).kappa) >= least > 0:
                        caller = self._derived(values, training.labels, shared, seed)
                        temper = held_out.temper / whole.temper
                        found.append(Fallback(list(chosen), caller, kappa, temper))
        return replace(self, fallbacks=sorted(found, key=lambda own: -own.kappa))

    def predict(self, values: Floats, temper: float = 1.0) -> Calls:
        calls = self._predict_whole(values, temper)
        reasons = calls.reasons.astype(object)
        for fallback in self.fallbacks:
            rows = np.flatnonzero(reasons == "low_coverage")
            if len(rows):
                own = fallback.caller.predict(values[rows], temper * fallback.temper)
                calls.labels[rows], reasons[rows] = own.labels, own.reasons
                calls.confidence[rows] = own.confidence
                if calls.p_values is not None:
                    calls.p_values[rows] = own.p_values
        return replace(calls, reasons=reasons.astype(np.str_))

    def _predict_whole(self, values: Floats, temper: float) -> Calls:
        labels, confidence = self.classifier.predict(values, temper)
        coverage, is_unlike, features = np.empty(len(values)), labels == NO_LABEL, self.features
        for rows in blocks(len(values), len(features)):
            coverage[rows] = self.coverage(np.isfinite(values[rows]))
            is_unlike[rows] |= ~self.typicality.predict(read_columns(values[rows], features))
        p_values = self.classifier.p_values(values, labels)
        bars = {
            "low_coverage": coverage < self.min_coverage,
            "unlike_discovery": is_unlike,
            "not_significant": np.zeros_like(is_unlike) if p_values is None else p_values >= ALPHA,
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
        if coverage < MIN_SHARED and not self._covers(is_measured):
            return Carried(problem=f"{measures}, and {MIN_SHARED:.0%} are needed.")
        shared = np.flatnonzero(is_measured)
        values, labels = training.features.take(shared, axis=1), training.labels
        disturb = _miscalibration(values, labels, doubt, seed) if doubt else None
        plain, disturbed = self._held_out(values, labels, seed, disturb)
        kappa, temper = plain.recovery(seed).kappa, min(plain.temper, disturbed.temper)
        if coverage == 1:
            return Carried(kappa=training.kappa, temper=temper)
        if kappa < MIN_KAPPA_KEPT * training.kappa:
            problem = (
                f"{measures}, which reproduce discovery's labels too poorly: kappa {kappa:.2f}, "
                f"against {training.kappa:.2f} with all."
            )
            return Carried(kappa=kappa, problem=problem)
        derived = self._derived(values, labels, shared, seed)
        derived = derived.with_fallbacks(training, plain, seed, is_measured)
        return Carried(derived, kappa, temper=temper)

    def compared(self, sizes: Ints, discovery_sizes: Ints) -> Bools:
        return present_groups(sizes, discovery_sizes)

    def _covers(self, is_measured: Bools) -> bool:
        """Whether a patient with these columns has enough for it, or for one of its fallbacks."""
        callers = [self, *(fallback.caller for fallback in self.fallbacks)]
        return any(own.coverage(is_measured[None])[0] >= own.min_coverage for own in callers)

    def _held_out(
        self,
        values: Floats,
        labels: Ints,
        seed: int,
        disturb: Callable[[Floats], Floats] | None = None,
    ) -> tuple[HeldOutCalls, HeldOutCalls]:
        rule, tree = type(self.classifier.rule), self.classifier.tree
        return call_held_out(values, labels, rule, seed, tree, disturb)

    def _derived(self, values: Floats, labels: Ints, shared: Ints, seed: int) -> Self:
        """The same rule and tree on `values`, which are the columns `shared` of all."""
        fitted = self.fit(values, labels, seed, type(self.classifier.rule), self.classifier.tree)
        return replace(fitted, classifier=fitted.classifier.placed(shared))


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
