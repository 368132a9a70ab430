"""How many patients a test of survival between groups needs.

Hazards are taken as constant, and censoring as uniform, as when patients enter at a steady rate
until the analysis. The score and its variance are integrated over the expected risk sets.
"""

import numpy as np
from scipy import optimize, stats

from subtype_assets.methods.arrays import Floats

_TIMES = (np.arange(2000) + 0.5) / 2000


def logrank_patients(
    shares: Floats, ratios: Floats, event_share: float, power: float, alpha: float
) -> float:
    """For the log-rank test of groups with these shares of the patients and hazard ratios."""
    at_risk, events = _expected(shares, ratios, event_share)
    null = at_risk / at_risk.sum(axis=0).clip(1e-300) * events.sum(axis=0)
    score = (events - null).sum(axis=1)[1:]
    signal = score @ np.linalg.solve(_information(null), score)
    return _noncentrality(len(shares) - 1, power, alpha) / signal


def interaction_patients(
    shares: Floats,
    ratios: Floats,
    treatment_ratios: Floats,
    treated: float,
    event_share: float,
    power: float,
    alpha: float,
) -> float:
    """For the test of treatment by group in a trial of two arms.

    `ratios` hold under control, and `treatment_ratios` within each group. `treated` is the share
    of patients who are randomised to the treatment.
    """
    cells = np.outer([1 - treated, treated], shares).ravel()
    events = _expected(cells, np.r_[ratios, ratios * treatment_ratios], event_share)[1]
    variance = sum(np.linalg.inv(_information(arm)) for arm in np.split(events, 2))
    contrast = np.log(treatment_ratios[1:] / treatment_ratios[0])
    signal = contrast @ np.linalg.solve(variance, contrast)
    return _noncentrality(len(shares) - 1, power, alpha) / signal


def shrunk(ratios: Floats, shares: Floats, statistic: float, df: float) -> Floats:
    """Estimated ratios, drawn together: chance alone adds `df` to their chi-square statistic."""
    logs = np.log(ratios)
    centre = np.average(logs, weights=shares)
    return np.exp(centre + (logs - centre) * np.sqrt(max(0, 1 - df / statistic)))


def _expected(shares: Floats, ratios: Floats, event_share: float) -> tuple[Floats, Floats]:
    """For each group and moment, the share of all patients at risk, and with an event."""

    def at(log_hazard: float) -> tuple[Floats, Floats]:
        hazards = (np.exp(log_hazard) * ratios / ratios.max())[:, None]
        width = 1 / len(_TIMES)
        entering = shares[:, None] * np.exp(-hazards * (_TIMES - width / 2)) * (1 - _TIMES)
        events = -entering * np.expm1(-hazards * width)
        return events / (hazards * width), events

    return at(optimize.brentq(lambda x: at(x)[1].sum() - min(event_share, 0.99), -25, 25))


def _information(events: Floats) -> Floats:
    """Of the log ratios against the first group, given who is expected to have each event."""
    events = events[:, events.sum(axis=0) > 1e-100]
    return (np.diag(events.sum(axis=1)) - (events / events.sum(axis=0)) @ events.T)[1:, 1:]


def _noncentrality(df: int, power: float, alpha: float) -> float:
    critical = stats.chi2.isf(alpha, df)
    return optimize.brentq(lambda size: stats.ncx2.sf(critical, df, size) - power, 1e-9, 1e5)
