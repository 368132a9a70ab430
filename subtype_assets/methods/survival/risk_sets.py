"""Who is at risk at each event, arranged so that a sum over a risk set is a running sum."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.survival.outcome import Outcome


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Patients sorted by stratum, then latest first, with events after censorings at one time.

    Methods take and return patients' values in this order. For event e, patients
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
        time, event = outcome.time[order], outcome.event[order]
        opens_stratum = np.diff(outcome.strata[order], prepend=-1) != 0
        opens_run = opens_stratum | (np.diff(time, prepend=-1) != 0) | np.diff(event, prepend=False)
        bounds = np.append(np.flatnonzero(opens_stratum), len(order))
        runs = np.append(np.flatnonzero(opens_run), len(order))
        events = np.flatnonzero(event)
        run = np.cumsum(opens_run)[events] - 1
        tied, stop = runs[run], runs[run + 1]
        start = bounds[np.cumsum(opens_stratum)[events] - 1]
        return cls(order, bounds, events, start, tied, stop, (events - tied) / (stop - tied))

    def without_tie_correction(self) -> Self:
        """Whole risk sets for tied events, as in the log-rank test and Breslow's likelihood."""
        layout = self.order, self.bounds, self.events, self.start, self.tied, self.stop
        return type(self)(*layout, np.zeros_like(self.fraction))

    def sums(self, values: Floats) -> Floats:
        """For each event, the sum of the patients' values (or rows) over its risk set."""
        running = np.empty(values.shape)
        for start, stop in pairwise(self.bounds):
            np.cumsum(values[start:stop], axis=0, out=running[start:stop])
        whole = running[self.stop - 1].T * (1 - self.fraction)
        survivors = running[self.tied - 1].T * (self.fraction * (self.tied > self.start))
        return (whole + survivors).T

    def accumulate(self, values: Floats) -> Floats:
        """For each patient, the sum of the events' values over the risk sets that she is in."""
        size = len(self.order)
        steps = np.zeros(size)
        steps += np.bincount(self.stop - 1, values * (1 - self.fraction), size)
        survivors = values * self.fraction * (self.tied > self.start)
        steps += np.bincount(np.maximum(self.tied - 1, 0), survivors, size)
        for start, stop in pairwise(self.bounds):
            steps[start:stop] = np.cumsum(steps[start:stop][::-1])[::-1]
        return steps

    def residuals(self, risk: Floats) -> Floats:
        """Martingale residuals: the slope of the log partial likelihood in each patient's risk."""
        weight = np.exp(risk - risk.max(initial=0))
        residuals = -weight * self.accumulate(1 / self.sums(weight))
        residuals[self.events] += 1
        return residuals

    def log_likelihood(self, risk: Floats) -> float:
        """The log partial likelihood of a linear predictor; -inf if it is too wide to evaluate."""
        shifted = risk - risk.max(initial=0)
        totals = self.sums(np.exp(shifted))
        if totals.min(initial=1) < 1e-290:
            return -np.inf
        return float(shifted[self.events].sum() - np.log(totals).sum())

    def derivatives(
        self, x: Floats, risk: Floats, event_weight: Floats | float = 1.0
    ) -> tuple[Floats, Floats]:
        """The score vector and information matrix, with each event's term weighted."""
        weight = np.exp(risk - risk.max(initial=0))
        totals = self.sums(weight)
        means = self.sums(x * weight[:, None]) / totals[:, None]
        score = ((x[self.events] - means).T * event_weight).sum(axis=1)
        expected = weight * self.accumulate(event_weight / totals)
        return score, (x.T * expected) @ x - (means.T * event_weight) @ means
