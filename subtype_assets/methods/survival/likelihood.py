"""Cox's partial likelihood at one linear predictor, or at several at once."""

import numpy as np

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.survival.risk_sets import RiskSets


class Likelihood:
    """`risk` has the patients on its last axis, in the order of `sets`."""

    def __init__(self, sets: RiskSets, risk: Floats) -> None:
        self._sets = sets
        self._shifted = risk - risk.max(axis=-1, keepdims=True, initial=0)
        self._weight = np.exp(self._shifted)
        self._totals = sets.sums(self._weight)

    def log(self) -> Floats:
        """The log partial likelihood; -inf if the predictor is too wide to evaluate."""
        totals, own = self._totals, self._shifted.take(self._sets.events, axis=-1)
        if totals.min(initial=1) < 1e-290:
            totals = np.where(totals < 1e-290, np.inf, totals)
        return (own - np.log(totals)).sum(axis=-1)

    def residuals(self) -> Floats:
        """Martingale residuals: the slope of the log partial likelihood in each patient's risk."""
        return self._sets.is_event - self._weight * self._sets.accumulate(1 / self._totals)

    def derivatives(self, x: Floats, event_weight: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """The score and information of one predictor, with each event's term weighted.

        `x` is columns by patients.
        """
        sets = self._sets
        means = sets.sums(x * self._weight)
        means /= self._totals
        expected = self._weight * sets.accumulate(event_weight / self._totals)
        score = ((x.take(sets.events, axis=1) - means) * event_weight).sum(axis=1)
        return score, (x * expected) @ x.T - (means * event_weight) @ means.T
