"""Who is at risk at each event, arranged so that a sum over a risk set is a running sum."""

from dataclasses import dataclass, replace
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
    For event e, patients `start[e]:stop[e]` have not yet left, and `tied[e]:stop[e]` have the
    event at that time. Of the former, `arrivals[start[e]:entered[e]]` have not yet entered; so
    `stop - entered` are at risk.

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
    arrivals
        Sorted positions, by stratum and then latest entry first.
    """

    order: Ints
    bounds: Ints
    events: Ints
    start: Ints
    tied: Ints
    stop: Ints
    fraction: Floats
    arrivals: Ints
    entered: Ints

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
        arrivals, entered = np.arange(len(order)), start
        if outcome.is_delayed:
            entry = np.where(outcome.entry > 0, outcome.entry, -np.inf)[order]
            arrivals, entered = np.lexsort((-entry, strata)), start.copy()
            for low, high in pairwise(bounds.tolist()):
                own = slice(*events.searchsorted([low, high]))
                entered[own] += (-entry[arrivals[low:high]]).searchsorted(
                    -time[events[own]], "right"
                )
        fraction = (events - tied) / (stop - tied)
        return cls(order, bounds, events, start, tied, stop, fraction, arrivals, entered)

    def without_tie_correction(self) -> Self:
        """Whole risk sets for tied events, as in the log-rank test and Breslow's likelihood."""
        return replace(self, fraction=np.zeros_like(self.fraction))

    def sums(self, values: Floats) -> Floats:
        """For each event, the sum of the patients' values over its risk set."""
        totals = self._gather(values, *self._prefixes)
        if self._waiting:
            totals -= self._gather(values.take(self.arrivals, axis=-1), *self._waiting)
        return totals

    def accumulate(self, values: Floats) -> Floats:
        """For each patient, the sum of the events' values over the risk sets that she is in."""
        totals = self._scatter(values, *self._prefixes)
        if self._waiting:
            totals[..., self.arrivals] -= self._scatter(values, *self._waiting)
        return totals

    def _gather(self, values: Floats, ends: Ints, shares: Floats) -> Floats:
        running = np.empty(values.shape)
        for stratum in self._strata:
            np.add.accumulate(values[..., stratum], axis=-1, out=running[..., stratum])
        parts = running.take(ends, axis=-1)
        parts *= shares
        return parts.sum(axis=-2)

    def _scatter(self, values: Floats, ends: Ints, shares: Floats) -> Floats:
        size, rows = len(self.order), prod(values.shape[:-1])
        if values.ndim > 1:
            ends = ends + size * np.arange(rows)[:, None, None]
        steps = np.bincount(ends.ravel(), (values[..., None, :] * shares).ravel(), rows * size)
        totals = steps.astype(np.float64, copy=False).reshape(*values.shape[:-1], size)
        for stratum in self._strata:
            backwards = totals[..., stratum][..., ::-1]
            np.add.accumulate(backwards, axis=-1, out=backwards)
        return totals

    @property
    def layout(self) -> tuple[Ints, ...]:
        """For compiled kernels."""
        return self.events, self.start, self.tied, self.stop, self.arrivals, self.entered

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

    @cached_property
    def _waiting(self) -> tuple[Ints, Floats] | None:
        """The same for those who have not yet entered, if there ever are any."""
        has_any = self.entered > self.start
        return (
            (np.maximum(self.entered - 1, 0)[None], 1.0 * has_any[None]) if has_any.any() else None
        )
