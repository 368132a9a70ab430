"""What calls a patient. Flat subtypes, trees and signatures are all used through this interface."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Ints, Texts
from subtype_assets.methods.state import Fitted

NO_CALIBRATION = "no_calibration"
UNKNOWN_MIX = "unknown_case_mix"
NOT_EVALUABLE = "not_evaluable"


@dataclass(frozen=True)
class Calls:
    """One entry per patient.

    Attributes
    ----------
    labels, confidence
        -1 and NaN where no call is made.
    coverage
        The share of the caller's features that were measured.
    reasons
        Why there is no call, such as "low_coverage" or "unlike_discovery". Otherwise empty.
    scores
        A signature's risk scores.
    p_values
        Of a rule that tests whether the patient is like any class.
    """

    labels: Ints
    confidence: Floats
    coverage: Floats
    reasons: Texts
    scores: Floats | None = None
    p_values: Floats | None = None


@dataclass(frozen=True)
class Training:
    """Discovery's patients as the classifier sees them; `features` has no missing cell.

    `kappa` is the cross-validated one of the classifier that reads all of them. `views` has the
    columns of each view.
    """

    features: Floats
    labels: Ints
    kappa: float = np.nan
    views: dict[str, Ints] = field(default_factory=dict)


@dataclass(frozen=True)
class Carried:
    """What becomes of a caller on another platform.

    Attributes
    ----------
    derived
        What calls patients there; None for the caller itself.
    kappa
        Cross-validated in discovery, for whichever of the two it is.
    problem, refusal
        Why nobody there can be called, if so: in words, and as each patient's reason.
    temper
        What confidences there are tempered by, if not as discovery's are.
    """

    derived: "Caller | None" = None
    kappa: float = np.nan
    problem: str | None = None
    refusal: str = NOT_EVALUABLE
    temper: float | None = None


@dataclass(frozen=True)
class Doubt:
    """How far a calibration may be off: by other mixes less its own, and by having few patients."""

    mixes: Floats
    patients: int


class Caller(Fitted):
    """The part of a locked model that turns prepared features into calls.

    Attributes
    ----------
    transfer
        The word for how it reaches a cohort to which nothing was fitted.
    """

    transfer: ClassVar[str]

    @property
    def features(self) -> Ints:
        """The columns that are read."""
        raise NotImplementedError

    def coverage(self, is_measured: Bools) -> Floats:
        """For each row of flags, over all columns, the share that it has of what is read."""
        return is_measured[:, self.features].sum(axis=1) / max(1, len(self.features))

    def predict(self, values: Floats, temper: float = 1.0) -> Calls:
        """Patients by all columns; NaN is unmeasured. No row's call depends on another row.

        `temper` sharpens or softens the confidences, and changes no label.
        """
        raise NotImplementedError

    def carry(
        self, is_measured: Bools, doubt: Doubt | None, training: Training | None, seed: int
    ) -> Carried:
        """To a platform that measures these columns, and has a `doubt` if it was calibrated.

        Nothing but discovery may be learned from.
        """
        raise NotImplementedError

    def compared(self, sizes: Ints, discovery_sizes: Ints) -> Bools:
        """The groups that a cohort with these calls really has, as opposed to a few stray calls."""
        raise NotImplementedError
