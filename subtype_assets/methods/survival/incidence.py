"""The cumulative incidence of an event that others compete with (Aalen and Johansen 1978).

lifelines breaks ties at random, and statsmodels takes no delayed entry.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.survival.inference import Z_95
from subtype_assets.methods.survival.kaplan_meier import Curve
from subtype_assets.methods.survival.outcome import Outcome, split_by_group


@dataclass(frozen=True, eq=False)
class Incidence:
    """The estimate at every time at which a patient enters late or leaves. Strata are ignored.

    Without competing events it is one minus the Kaplan-Meier estimate.
    """

    time: Floats
    at_risk: Ints
    events: Ints
    competing: Ints
    censored: Ints
    estimate: Floats
    se: Floats
    is_complete: bool

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        """The standard error is by the delta method, as Greenwood's is."""
        ends = outcome.event | outcome.competing
        free = Curve.of(Outcome(outcome.time, ends, entry=outcome.entry))
        steps = free.time.searchsorted(outcome.time[outcome.event])
        events, size = np.bincount(steps, minlength=len(free.time)), np.maximum(free.at_risk, 1)
        before = free.before(free.time)
        jumps = before * events / size
        estimate = np.minimum(np.cumsum(jumps), 1)
        # Each earlier time s adds a·(F - F(s))² - 2b·(F - F(s)) + c, which is expanded in F.
        a, b, c = free.greenwood_terms(), jumps / size, jumps * (before - jumps) / size
        variance = estimate**2 * a.cumsum() - 2 * estimate * (a * estimate + b).cumsum()
        variance += (a * estimate**2 + 2 * b * estimate + c).cumsum()
        counts = free.at_risk, events, free.events - events, free.censored
        return cls(free.time, *counts, estimate, np.sqrt(variance.clip(0)), not free.survival.all())

    def limits(self) -> tuple[Floats, Floats, Floats]:
        """The standard error and 95% log-log limits, which are missing at an estimate of 0 or 1."""
        share = np.where((self.estimate > 0) & (self.estimate < 1 - 1e-12), self.estimate, np.nan)
        power = np.exp(Z_95 * self.se / (share * -np.log(share)))
        return self.se, share**power, share ** (1 / power)

    def at(self, times: Floats | float) -> tuple[Floats, Floats, Floats]:
        """The estimate and its limits; missing beyond follow-up, unless everyone had an event."""
        step = np.searchsorted(self.time, times, side="right")
        is_known = self.is_complete | (np.asarray(times) <= self.time.max(initial=-np.inf))
        estimate, lower, upper = (
            np.where(is_known, np.append(first, values)[step], np.nan)
            for first, values in zip(
                (0, np.nan, np.nan), (self.estimate, *self.limits()[1:]), strict=True
            )
        )
        return estimate, lower, upper


def incidence_curves(outcome: Outcome, groups: ArrayLike) -> pd.DataFrame:
    """One row per group and observed time. Each curve is 0 before its first row."""
    rows: list[tuple] = []
    for name, part in split_by_group(outcome, groups).items():
        curve = Incidence.of(part)
        counts = curve.at_risk, curve.events, curve.competing, curve.censored
        steps = curve.time, *counts, curve.estimate, *curve.limits()
        rows += [(name, *step) for step in zip(*steps, strict=True)]
    counted = ["group", "time", "at_risk", "events", "competing", "censored"]
    return pd.DataFrame(rows, columns=[*counted, "estimate", "se", "lower", "upper"])
