"""The locked model: the one path from delivered values to calls.

Validation cohorts, a trial's other arms, held-out patients and `subtype classify` all take it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints, Texts
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.prepare.harmonise import Harmonisation
from subtype_assets.methods.prepare.network.alignment import ReferenceAlignment
from subtype_assets.methods.prepare.network.perturbation import Perturbation
from subtype_assets.methods.prepare.normalise import Normaliser
from subtype_assets.methods.prepare.zeros import without_zeros
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.transfer.calibration import Calibration
from subtype_assets.methods.transfer.caller import Caller, Calls, Training
from subtype_assets.methods.transfer.locked import LockedClassifier
from subtype_assets.methods.transfer.risk import RiskRule
from subtype_assets.methods.views import Views

# A stored model can hold only classes that are imported.
CALLERS = (LockedClassifier, RiskRule)

LEAST_LOCKED = 3  # patients; the centroid of fewer gives away their profiles

_LEAST_COMPLETE = 5


@dataclass(frozen=True)
class Route(Fitted):
    """How one cohort's values in one view reach discovery's scale.

    Attributes
    ----------
    batch
        A batch that discovery corrected for, if the cohort belongs to one.
    normaliser
        The cohort's own, for a scale that no discovery cohort came in.
    line
        The calibration of another platform, or the alignment of its reference subjects.
    filled
        The features in which this cohort's zeros mean missing.
    """

    scale: str
    batch: str | None = None
    normaliser: Normaliser | None = None
    line: Calibration | ReferenceAlignment | None = None
    filled: Ints | None = None


@dataclass(frozen=True)
class Platform(Fitted):
    """All that is particular to one cohort's way of measuring.

    Attributes
    ----------
    routes
        By delivered view. One that the cohort lacks has none.
    classifier
        Derived from discovery on the features that the cohort has; None to use the model's.
    refusal
        Why no patient measured this way gets a call, if none does.
    temper
        In place of the model's.
    """

    routes: dict[str, Route]
    classifier: Caller | None = None
    refusal: str | None = None
    temper: float | None = None


@dataclass(frozen=True)
class LockedView(Fitted):
    """One view that the model reads.

    Attributes
    ----------
    name, delivered
        The view that was clustered, and the cohorts' view that it is made from.
    ids, lengths
        For each delivered feature, its name and ids by kind (empty if unknown), and its length.
    stage
        What turns harmonised values into the clustered ones, in a network study.
    preparation
        Which of those the classifier may read, and their scaling; None for all, as they are.
    """

    name: str
    delivered: str
    ids: dict[str, Texts]
    lengths: Floats | None
    harmonisation: Harmonisation
    stage: Perturbation | None = None
    preparation: Preparation | None = None

    @property
    def width(self) -> int:
        return len(self.ids["feature"])

    def route(self, scale: str, batch: str | None) -> Route:
        """The route of data that are measured as discovery's were."""
        combat = self.harmonisation.combat
        return Route(scale, batch if combat and batch in combat.batches else None)

    def harmonise(self, values: Floats, route: Route) -> Floats:
        """Delivered values, in the columns of `ids`, on discovery's scale."""
        values = without_zeros(values, route.filled)
        if route.normaliser:
            values = route.normaliser.transform(values)
        elif route.batch:
            values = self.harmonisation.transform(values, route.scale, route.batch)
        else:
            values = self.harmonisation.normalisers[route.scale].transform(values)
        return route.line.transform(values) if route.line else values


@dataclass(frozen=True)
class LockedModel(Fitted):
    """Features, preprocessing, classifier and thresholds. Label i is the group `names[i]`.

    `temper` brings the caller's confidences to what held-out patients bear out.
    """

    views: list[LockedView]
    caller: Caller
    names: list[str]
    temper: float = 1.0

    def features(self, n: int, delivered: Mapping[str, Floats], platform: Platform) -> Floats:
        """What the classifier reads of n patients: the views side by side, NaN if unmeasured.

        `delivered` has, for each view, a row for every patient in the columns of its `ids`.
        """
        parts = []
        for view in self.views:
            if view.delivered in platform.routes and view.delivered in delivered:
                values = view.harmonise(delivered[view.delivered], platform.routes[view.delivered])
            else:
                values = np.full((n, view.width), np.nan, np.float32)
            values = view.stage.transform(values) if view.stage else values
            parts.append(keep_unmeasured(view.preparation, values) if view.preparation else values)
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def decide(self, features: Floats, platform: Platform) -> Calls:
        """The calls for what `features` gave."""
        caller = platform.classifier or self.caller
        calls = caller.predict(features, platform.temper or self.temper)
        if not platform.refusal:
            return calls
        n = len(features)
        blank, reasons = np.full(n, np.nan), np.full(n, platform.refusal)
        scores = None if calls.scores is None else blank
        return Calls(np.full(n, NO_LABEL), blank, calls.coverage, reasons, scores)


def training_set(
    preparations: Mapping[str, Preparation], clustered: Views, labels: Ints
) -> Training:
    """Patients who lack a view count only in a group with under five who have every view.

    A group of one or two is not learned, while two others remain.
    """
    parts, is_complete = [], np.ones(len(labels), dtype=bool)
    columns: dict[str, Ints] = {}
    for view in clustered:
        if view.name in preparations:
            parts.append(preparations[view.name].transform(spread(view.values, view.present)))
            columns[view.name] = sum(map(len, columns.values())) + np.arange(parts[-1].shape[1])
            is_complete &= view.present
    complete = np.bincount(labels + 1, is_complete)[labels + 1]
    labels = np.where(is_complete | (complete < _LEAST_COMPLETE), labels, NO_LABEL)
    is_hidden = np.bincount(labels + 1)[labels + 1] < LEAST_LOCKED
    if len(np.unique(labels[~is_hidden & (labels != NO_LABEL)])) > 1:
        labels = np.where(is_hidden, NO_LABEL, labels)
    return Training(parts[0] if len(parts) == 1 else np.hstack(parts), labels, views=columns)


def keep_unmeasured(preparation: Preparation, values: Floats) -> Floats:
    """Prepared values in which nothing is filled, so that the classifier can count what it has."""
    is_measured = np.isfinite(values)[:, preparation.kept]
    prepared = preparation.transform(values)
    return prepared if is_measured.all() else np.where(is_measured, prepared, np.nan)


def spread(values: Floats, present: Bools) -> Floats:
    """A row for every patient, empty for those who are not `present`."""
    if present.all():
        return values
    whole = np.full((len(present), values.shape[1]), np.nan, values.dtype)
    whole[present] = values
    return whole


def for_classifier(preparation: Preparation, values: Floats, named: Ints | None) -> Preparation:
    """The learners' preparation without its projection, or the like for some named columns.

    The classifier reads features and not components, so that it can tell which are unmeasured.
    """
    is_standard = preparation.deviations is not None
    if named is not None:
        is_balanced = preparation.weight != 1
        return Preparation.fit(values, columns=named, standardise=is_standard, balance=is_balanced)
    return replace(preparation, axes=None, means=preparation.means if is_standard else None)
