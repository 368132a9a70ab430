"""Who is at risk at each event, arranged so that a sum over a risk set is a running sum."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import prod
from typing import Self

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.survival.outcome import Outcome


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Patients sorted by stratum, then latest first, with events after censorings at one time.

    Methods take and return patients' values in this order, along the last axis.
    For event e, patients
    `start[e]:stop[e]` are at risk, and `tied[e]:stop[e]` have the event at that time.

    Attributes
    ----------
    order
        The original position of each sorted patient.
    bounds
        Where each stratum starts, and the number of patients.
    events
        The sorted position of each patient with an event.
    fraction
        The share of its tied events that Efron's method takes out of each event's risk set.
    """

    order: Ints
    bounds: Ints
    events: Ints
    start: Ints
    tied: Ints
    stop: Ints
    fraction: Floats

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        """Sort once."""
        order = np.lexsort((outcome.event, -outcome.time, outcome.strata))
        time, event, strata = outcome.time[order], outcome.event[order], outcome.strata[order]
        opens_stratum, opens_run = np.ones((2, len(order) + 1), dtype=bool)
        opens_stratum[1:-1] = strata[1:] != strata[:-1]
        opens_run[1:-1] = opens_stratum[1:-1] | (time[1:] != time[:-1]) | (event[1:] != event[:-1])
        bounds, runs = opens_stratum.nonzero()[0], opens_run.nonzero()[0]
        events = event.nonzero()[0]
        run = opens_run.cumsum()[events] - 1
        tied, stop = runs[run], runs[run + 1]
        start = bounds[opens_stratum.cumsum()[events] - 1]
        return cls(order, bounds, events, start, tied, stop, (events - tied) / (stop - tied))

    def without_tie_correction(self) -> Self:
        """Whole risk sets for tied events, as in the log-rank test and Breslow's likelihood."""
        layout = self.order, self.bounds, self.events, self.start, self.tied, self.stop
        return type(self)(*layout, np.zeros_like(self.fraction))

    def sums(self, values: Floats) -> Floats:
        """For each event, the sum of the patients' values over its risk set."""
        running = np.empty(values.shape)
        for stratum in self._strata:
            np.add.accumulate(values[..., stratum], axis=-1, out=running[..., stratum])
        ends, shares = self._prefixes
        parts = running.take(ends, axis=-1)
        parts *= shares
        return parts[..., 0, :] + parts[..., 1, :]

    def accumulate(self, values: Floats) -> Floats:
        """For each patient, the sum of the events' values over the risk sets that she is in."""
        (ends, shares), size, rows = self._prefixes, len(self.order), prod(values.shape[:-1])
        if values.ndim > 1:
            ends = ends + size * np.arange(rows)[:, None, None]
        steps = np.bincount(ends.ravel(), (values[..., None, :] * shares).ravel(), rows * size)
        totals = steps.astype(np.float64, copy=False).reshape(*values.shape[:-1], size)
        for stratum in self._strata:
            backwards = totals[..., stratum][..., ::-1]
            np.add.accumulate(backwards, axis=-1, out=backwards)
        return totals

    @cached_property
    def is_event(self) -> Floats:
        """For each patient, 1 or 0."""
        return np.bincount(self.events, minlength=len(self.order)).astype(np.float64)

    @cached_property
    def _strata(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(self.bounds.tolist())]

    @cached_property
    def _prefixes(self) -> tuple[Ints, Floats]:
        """A risk set is a blend of two running sums: with the tied events, and without them."""
        ends = np.array([self.stop - 1, np.maximum(self.tied - 1, 0)])
        return ends, np.array([1 - self.fraction, self.fraction * (self.tied > self.start)])
