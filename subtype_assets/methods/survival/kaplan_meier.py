"""Kaplan-Meier curves and what is read off them, with the conventions of R's `survfit`.

lifelines has neither its log-scale limits, nor its median of a plateau, nor the standard error of
a restricted mean, nor a censoring curve in which events leave first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.survival.inference import Z_95, normal_p
from subtype_assets.methods.survival.outcome import Outcome, split_by_group


@dataclass(frozen=True, eq=False)
class Curve:
    """The estimate at every time of an event, a censoring or a delayed entry."""

    time: Floats
    at_risk: Ints
    events: Ints
    censored: Ints
    survival: Floats

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        """Patients censored at the time of an event are at risk of it."""
        if outcome.has_competing:
            raise ValueError("With competing events, a Kaplan-Meier curve overstates the risk.")
        time = np.union1d(outcome.time, outcome.entry[outcome.entry > 0])
        step, at_risk = time.searchsorted(outcome.time), outcome.at_risk(time)
        events, censored = (
            np.bincount(step[own], minlength=len(time)) for own in (outcome.event, ~outcome.event)
        )
        return cls(time, at_risk, events, censored, np.cumprod(1 - events / np.maximum(at_risk, 1)))

    def of_censoring(self) -> Self:
        """The chance of still being followed, for weights. At a tie, events leave first."""
        at_risk = self.at_risk - self.events
        followed = np.cumprod(1 - self.censored / np.maximum(at_risk, 1))
        return type(self)(self.time, at_risk, self.censored, self.events, followed)

    def at(self, times: Floats | float) -> Floats:
        """Survival at these times, events there included."""
        return np.append(1.0, self.survival)[np.searchsorted(self.time, times, side="right")]

    def before(self, times: Floats | float) -> Floats:
        """Survival just before these times."""
        return np.append(1.0, self.survival)[np.searchsorted(self.time, times)]

    def limits(self) -> tuple[Floats, Floats, Floats]:
        """Greenwood's standard error and 95% log-scale limits; missing once survival is 0."""
        log_se = np.where(self.survival == 0, np.nan, self._log_errors())
        spread = np.exp(Z_95 * log_se)
        return self.survival * log_se, self.survival / spread, np.minimum(self.survival * spread, 1)

    def median(self) -> float:
        """Missing if the curve stays above one half."""
        return self._time_to_half(self.survival)

    def median_limits(self) -> tuple[float, float]:
        """Where the 95% limits reach one half."""
        _, lower, upper = self.limits()
        return self._time_to_half(lower), self._time_to_half(upper)

    def restricted_mean(self, horizon: float) -> tuple[float, float]:
        """The area up to the horizon and its standard error; missing beyond follow-up."""
        if not len(self.time) or (horizon > self.time[-1] and self.survival[-1] > 0):
            return np.nan, np.nan
        edges = np.append(np.minimum(self.time, horizon), horizon)
        remaining = np.cumsum((self.survival * np.diff(edges))[::-1])[::-1]
        return float(edges[0] + remaining[0]), float(np.sqrt(remaining**2 @ self.greenwood_terms()))

    def _log_errors(self) -> Floats:
        return np.sqrt(np.cumsum(self.greenwood_terms()))

    def greenwood_terms(self) -> Floats:
        """What each time adds to the variance of log survival."""
        left = self.at_risk - self.events
        return np.where(left > 0, self.events / np.maximum(self.at_risk * left, 1.0), 0)

    def _time_to_half(self, values: Floats) -> float:
        """A plateau at exactly one half gives its middle."""
        reached, passed = self.time[values <= 0.5 + 1e-9], self.time[values < 0.5 - 1e-9]
        if not len(reached):
            return np.nan
        return float(reached[0] + (passed[0] if len(passed) else self.time[-1])) / 2


def median_follow_up(outcome: Outcome) -> float:
    """The reverse Kaplan-Meier median."""
    return Curve.of(outcome.censoring()).median()


def plain_curves(outcome: Outcome, groups: ArrayLike) -> dict[Any, Curve]:
    """Each group's curve, whatever its patients' strata."""
    return {name: Curve.of(part) for name, part in split_by_group(outcome, groups).items()}


Estimator = Callable[[Outcome, ArrayLike], dict[Any, Curve]]


def survival_curves(
    outcome: Outcome, groups: ArrayLike, estimate: Estimator = plain_curves
) -> pd.DataFrame:
    """One row per group and observed time. Each curve is 1 before its first row."""
    rows: list[tuple] = []
    for name, curve in estimate(outcome, groups).items():
        counts = curve.at_risk, curve.events, curve.censored
        steps = curve.time, *counts, curve.survival, *curve.limits()
        rows += [(name, *step) for step in zip(*steps, strict=True)]
    columns = ["group", "time", "at_risk", "events", "censored", "survival", "se", "lower", "upper"]
    return pd.DataFrame(rows, columns=columns)


def numbers_at_risk(outcome: Outcome, groups: ArrayLike, times: Floats) -> pd.DataFrame:
    """One row per group and given time, for the table under a plot."""
    rows = [
        (name, float(time), count)
        for name, part in split_by_group(outcome, groups).items()
        for time, count in zip(times, part.at_risk(times), strict=True)
    ]
    return pd.DataFrame(rows, columns=["group", "time", "at_risk"])


def survival_summary(
    outcome: Outcome, groups: ArrayLike, estimate: Estimator = plain_curves
) -> pd.DataFrame:
    """Median survival and follow-up by group.

    Parameters
    ----------
    outcome
        The patients' follow-up, as an `Outcome`.
    groups
        Each patient's group.
    estimate
        What gives the curves. Default: Kaplan and Meier's estimate.

    Returns
    -------
    DataFrame
        A row for each `group`: `patients`, `events`, the `median` with its `lower` and `upper` 95%
        limits, and `median_follow_up`.

    Examples
    --------
    >>> survival_summary(outcome, labels)[["group", "patients", "events", "median"]]
       group  patients  events  median
    0      0        36      30   869.0
    1      1        24      20   258.0
    """
    rows, curves = [], estimate(outcome, groups)
    for name, part in split_by_group(outcome, groups).items():
        curve = curves[name]
        medians = curve.median(), *curve.median_limits(), median_follow_up(part)
        rows.append((name, len(part), part.events, *medians))
    columns = ["group", "patients", "events", "median", "lower", "upper", "median_follow_up"]
    return pd.DataFrame(rows, columns=columns)


def restricted_means(
    outcome: Outcome, groups: ArrayLike, horizon: float | None = None, reference: object = None
) -> pd.DataFrame:
    """One row per group: restricted mean survival, and its difference from the reference group.

    The horizon defaults to the shortest of the groups' follow-ups, and the reference to the
    largest group. The p-value tests the difference.
    """
    parts = split_by_group(outcome, groups)
    if horizon is None:
        horizon = min((float(part.time.max()) for part in parts.values()), default=np.nan)
    if reference not in parts:
        reference = max(parts, key=lambda name: len(parts[name]), default=None)
    areas = {name: Curve.of(part).restricted_mean(horizon) for name, part in parts.items()}
    rows = []
    for name, (area, se) in areas.items():
        gap = np.nan if name == reference else area - areas[reference][0]
        gap_se = float(np.hypot(se, areas[reference][1])) or np.nan
        own = area, se, area - Z_95 * se, area + Z_95 * se
        contrast = gap, gap - Z_95 * gap_se, gap + Z_95 * gap_se, float(normal_p(gap / gap_se))
        rows.append((name, horizon, *own, reference, *contrast))
    columns = ["group", "horizon", "rmst", "se", "lower", "upper", "reference", "difference"]
    return pd.DataFrame(rows, columns=[*columns, "difference_lower", "difference_upper", "p_value"])
