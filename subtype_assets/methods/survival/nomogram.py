"""A Cox model as scales of points that can be read by hand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.prediction import BaselineHazard
from subtype_assets.methods.survival.terms import Term, complete_cases, design, encode_table

SURVIVAL_TICKS = np.array([0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05])
_MOST_STEPS = 7


@dataclass(frozen=True, eq=False)
class Nomogram:
    """The widest term spans 100 points.

    Attributes
    ----------
    scales
        The ticks of each term: term, label, points. A number's scale is linear between ticks.
    survival_axes
        horizon, survival, total_points: the ticks that some combination of values reaches.
    total_points, predicted
        Per given patient, and patients by horizons; missing for an incomplete case.
    """

    scales: pd.DataFrame
    survival_axes: pd.DataFrame
    total_points: Floats
    predicted: Floats


def nomogram(outcome: Outcome, table: pd.DataFrame, horizons: Sequence[float]) -> Nomogram | None:
    """Turn a Cox model of every column of `table`, without strata, into points.

    Parameters
    ----------
    outcome
        The patients' follow-up, as an `Outcome`.
    table
        As for `fit_cox`.
    horizons
        Times at which to predict survival, in the outcome's unit.

    Returns
    -------
    Nomogram or None
        The `scales` of points, and each patient's `predicted` survival. None if a coefficient
        cannot be estimated; and with competing events, where one hazard does not give the chance of
        the event.

    Examples
    --------
    >>> table = pd.DataFrame({"subtype": np.where(labels, "B", "A")})
    >>> nomogram(outcome, table, horizons=[365]).scales
          term label  points
    0  subtype     A     0.0
    1  subtype     B   100.0
    """
    if outcome.has_competing:
        return None
    known = complete_cases(table)
    outcome = outcome.take(known).unstratified()
    terms = list(encode_table(table[known], outcome.event).values())
    x = design(terms, len(outcome))
    fit = fit_newton(x, outcome)
    if not fit.is_determined or not fit.coefficients.any():
        return None
    own = np.split(fit.coefficients, np.cumsum([len(term.levels) for term in terms])[:-1])
    ticks = {term.name: _ticks(term, beta) for term, beta in zip(terms, own, strict=True)}
    unit = max(tick.max() - tick.min() for tick in ticks.values()) / 100
    floor = sum(tick.min() for tick in ticks.values())
    most = (sum(tick.max() for tick in ticks.values()) - floor) / unit
    scales = [
        (name, label, (value - tick.min()) / unit)
        for name, tick in ticks.items()
        for label, value in tick.items()
    ]
    risk = np.full(len(table), np.nan)
    risk[known] = x @ fit.coefficients - floor
    baseline = BaselineHazard.fit(outcome, risk[known])
    return Nomogram(
        pd.DataFrame(scales, columns=["term", "label", "points"]),
        _survival_axes(baseline, horizons, unit, most),
        risk / unit,
        np.reshape([baseline.predict(risk, time) for time in horizons], (-1, len(risk))).T,
    )


def _ticks(term: Term, beta: Floats) -> pd.Series:
    """The term's share of the linear predictor at each label."""
    if term.reference is not None:
        return pd.Series(np.append(0, beta), index=[term.reference, *term.levels])
    values = _round_values(term.columns)
    return pd.Series(values * beta[0], index=[f"{value:.10g}" for value in values])


def _round_values(numbers: Floats) -> Floats:
    """Multiples of 1, 2 or 5 times a power of ten that cover the numbers; whole, if those are."""
    low, high = numbers.min(), numbers.max()
    least = max((high - low) / _MOST_STEPS, float((numbers % 1 == 0).all()))
    power = 10 ** np.floor(np.log10(least))
    step = next(times * power for times in (1, 2, 5, 10) if times * power >= least)
    return step * np.arange(np.floor(low / step), np.ceil(high / step) + 1) + 0


def _survival_axes(
    baseline: BaselineHazard, horizons: Sequence[float], unit: float, most: float
) -> pd.DataFrame:
    rows = []
    for horizon in horizons:
        if (hazard := baseline.at(horizon)) > 0:
            points = (np.log(-np.log(SURVIVAL_TICKS) / hazard) + baseline.centre) / unit
            ticks = zip(SURVIVAL_TICKS, points, strict=True)
            rows += [(horizon, survival, at) for survival, at in ticks if 0 <= at <= most]
    return pd.DataFrame(rows, columns=["horizon", "survival", "total_points"])
