"""A gene-pair signature as a locked model's caller."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints
from subtype_assets.methods.transfer.caller import (
    NOT_EVALUABLE,
    Caller,
    Calls,
    Carried,
    Doubt,
    Training,
)

EMPTY = "empty_signature"


@dataclass(frozen=True)
class RiskRule(Caller):
    """A gene-pair signature by column. Label 1 is a score above the cut-off, and 0 the rest."""

    transfer: ClassVar[str] = "ranks"

    first: Ints
    second: Ints
    coefficients: Floats
    cut_off: float

    @property
    def features(self) -> Ints:
        return np.union1d(self.first, self.second)

    def predict(self, values: Floats, temper: float = 1.0) -> Calls:
        """A patient who lacks any of the genes has no score, and without pairs nobody has."""
        coverage = self.coverage(np.isfinite(values))
        scores = np.where(coverage == 1, 0.0, np.nan)
        for first, second, weight in zip(self.first, self.second, self.coefficients, strict=True):
            scores += weight * (values[:, first] > values[:, second])
        labels = np.where(coverage == 1, scores > self.cut_off, NO_LABEL)
        reasons = np.where(coverage == 1, "", NOT_EVALUABLE if len(self.first) else EMPTY)
        return Calls(labels, np.full(len(values), np.nan), coverage, reasons, scores)

    def carry(
        self, is_measured: Bools, doubt: Doubt | None, training: Training | None, seed: int
    ) -> Carried:
        """As it is, or not at all."""
        if not len(self.features):
            return Carried(problem="The signature is empty.", refusal=EMPTY)
        if (coverage := self.coverage(is_measured[None])[0]) < 1:
            return Carried(problem=f"It measures {coverage:.0%} of the signature's genes, not all.")
        return Carried()

    def compared(self, sizes: Ints, discovery_sizes: Ints) -> Bools:
        """A risk group is one side of a cut-off, and so is never a stray call."""
        return sizes > 0
