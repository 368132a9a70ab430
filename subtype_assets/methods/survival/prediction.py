"""Predicted survival from a risk score, and how well it agrees with what happened."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.survival.covariates import unusable_covariates
from subtype_assets.methods.survival.kaplan_meier import Curve
from subtype_assets.methods.survival.likelihood import Likelihood
from subtype_assets.methods.survival.newton import fit_newton, likelihood_ratio
from subtype_assets.methods.survival.outcome import Outcome, split_by_group
from subtype_assets.methods.survival.risk_sets import RiskSets
from subtype_assets.methods.survival.terms import complete_cases, design, encode_table

MAX_GROUPS = 5
MIN_GROUP_SIZE = 15


@dataclass(frozen=True)
class BaselineHazard(Fitted):
    """The cumulative hazard of a patient whose log relative hazard is `centre`."""

    times: Floats
    cumulative: Floats
    centre: float
    last_follow_up: float

    @classmethod
    def fit(cls, outcome: Outcome, risk: Floats) -> Self:
        """One baseline for all strata, with Efron's risk sets as in R's `survfit`."""
        sets, centre = RiskSets.of(outcome.unstratified()), float(risk.mean())
        jumps = 1 / sets.sums(np.exp(risk[sets.order] - centre))
        times, step = np.unique(outcome.time[sets.order][sets.events], return_inverse=True)
        return cls(times, np.cumsum(np.bincount(step, jumps)), centre, float(outcome.time.max()))

    def at(self, horizon: float) -> float:
        """The cumulative hazard; missing beyond follow-up."""
        if not horizon <= self.last_follow_up:
            return np.nan
        return float(np.append(0, self.cumulative)[np.searchsorted(self.times, horizon, "right")])

    def predict(self, risk: Floats, horizon: float) -> Floats:
        """Each patient's chance of being free of the event at the horizon."""
        return np.exp(-self.at(horizon) * np.exp(risk - self.centre))


def brier_score(outcome: Outcome, predicted: Floats, horizon: float) -> float:
    """The censoring-weighted squared error of predicted survival (Graf et al. 1999).

    Missing if nobody is followed beyond the horizon, and with delayed entry or competing events.
    """
    known = np.isfinite(predicted)
    outcome, predicted = outcome.take(known), predicted[known]
    is_free = outcome.time > horizon
    if not is_free.any() or not outcome.is_plain:
        return np.nan
    followed = Curve.of(outcome).of_censoring()
    weights = np.where(
        is_free, 1 / followed.at(horizon), outcome.event / followed.before(outcome.time)
    )
    return float(np.mean(weights * (is_free - predicted) ** 2))


def calibration(outcome: Outcome, predicted: Floats, horizon: float) -> pd.DataFrame:
    """Mean predicted survival against the Kaplan-Meier estimate, in quantile groups.

    Up to five groups, of about 15 patients or more. Equal predictions share a group. `observed`
    and its limits are missing for a group that is not followed to the horizon.
    """
    known = np.isfinite(predicted)
    outcome, predicted = outcome.take(known), predicted[known]
    count = int(np.clip(len(predicted) // MIN_GROUP_SIZE, 1, MAX_GROUPS))
    groups = np.searchsorted(np.sort(predicted), predicted) * count // max(len(predicted), 1)
    rows: list[tuple] = []
    for group, part in split_by_group(outcome, groups).items():
        observed = _observed(Curve.of(part), horizon)
        rows.append((len(rows), horizon, len(part), predicted[groups == group].mean(), *observed))
    columns = ["group", "horizon", "patients", "predicted", "observed", "lower", "upper"]
    return pd.DataFrame(rows, columns=columns)


def calibration_slope(outcome: Outcome, risk: Floats) -> tuple[float, float]:
    """The Cox coefficient of a log relative hazard, and its error. Below 1 means overfitted."""
    known = np.isfinite(risk)
    return fit_newton(risk[known, None], outcome.take(known)).contrast(np.ones(1))


def added_value(outcome: Outcome, score: Floats, covariates: pd.DataFrame) -> float:
    """The one-sided likelihood-ratio p that, given covariates, a higher score is riskier.

    It holds only if the score was fitted on other patients. Incomplete cases are left out.
    """
    covariates = covariates.drop(columns=list(unusable_covariates(outcome, covariates, [])))
    known = complete_cases(covariates) & np.isfinite(score)
    outcome, score = outcome.take(known), score[known]
    x = design(list(encode_table(covariates[known], outcome.event).values()), len(outcome))
    alone, combined = fit_newton(x, outcome), fit_newton(np.c_[x, score], outcome)
    half, sets = likelihood_ratio(combined, alone)[2] / 2, RiskSets.of(outcome)
    slope = score[sets.order] @ Likelihood(sets, alone.risk[sets.order]).residuals()
    return half if slope > 0 else 1 - half


def _observed(curve: Curve, horizon: float) -> tuple[float, ...]:
    if horizon > curve.time[-1] and curve.survival[-1] > 0:
        return np.nan, np.nan, np.nan
    step = np.searchsorted(curve.time, horizon, side="right")
    return tuple(np.append(1.0, values)[step] for values in (curve.survival, *curve.limits()[1:]))
