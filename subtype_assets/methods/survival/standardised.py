"""Survival curves to set beside a stratified test: every group's in the same mix of strata.

A group that is common in a cohort of good prognosis has a high Kaplan-Meier curve, even if it
fares worst in every cohort. These are direct adjusted curves from a Cox model in which each group
has its own baseline hazard and each stratum a hazard ratio. With one stratum they are Kaplan-Meier.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from subtype_assets.methods.arrays import NO_LABEL, Floats, one_hot
from subtype_assets.methods.survival.kaplan_meier import Curve, plain_curves
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome, code_groups


@dataclass(frozen=True, eq=False)
class _Standardised(Curve):
    errors: Floats

    def _log_errors(self) -> Floats:
        return self.errors


def standardised_curves(outcome: Outcome, groups: ArrayLike) -> dict[Any, Curve]:
    """Each group's survival, averaged over the strata of all patients. Counts are as observed."""
    names, codes = code_groups(groups)
    outcome, codes = outcome.take(codes != NO_LABEL), codes[codes != NO_LABEL]
    strata = one_hot(outcome.strata)
    if strata.shape[1] < 2 or not outcome.events:
        return plain_curves(outcome, names[codes])
    fit = fit_newton(strata, outcome.unstratified().stratified_by(codes))
    risks = np.exp(np.maximum((fit.risk - fit.risk.max()) @ strata / strata.sum(axis=0), -100))
    return {
        name: _averaged(outcome.take(own), strata[own], strata.mean(axis=0), risks, fit.covariance)
        for code, name in enumerate(names.tolist())
        if (own := codes == code).any()
    }


def _averaged(
    outcome: Outcome, strata: Floats, mix: Floats, risks: Floats, covariance: Floats
) -> Curve:
    """One group's curve. Its variance is Greenwood's, and that of the strata's ratios."""
    plain = Curve.of(outcome)
    late = outcome.entry > 0
    weighted = _from(plain.time, outcome.time, strata * risks)
    weighted -= _from(plain.time, outcome.entry[late], (strata * risks)[late])
    weighted[plain.events == 0] = 1  # such times add nothing, and nobody may be at risk there
    at_risk = np.maximum(plain.at_risk, 1)
    mean_risk, is_left = weighted.sum(axis=1) / at_risk, plain.events < at_risk
    steps = -np.log1p(-plain.events * is_left / at_risk) / mean_risk
    hazard = np.cumsum(steps)
    parts = mix * np.exp(-np.outer(hazard, risks)) * np.minimum.accumulate(is_left)[:, None]
    survival, slopes = parts.sum(axis=1), parts * risks
    shares = np.cumsum(steps[:, None] * weighted / weighted.sum(axis=1, keepdims=True), axis=0)
    gradient = slopes.sum(axis=1, keepdims=True) * shares - slopes * hazard[:, None]
    variance = slopes.sum(axis=1) ** 2 * np.cumsum(plain.greenwood_terms() / mean_risk**2)
    variance += ((gradient @ covariance) * gradient).sum(axis=1)
    errors = np.sqrt(variance) / np.maximum(survival, 1e-100)
    counts = plain.at_risk, plain.events, plain.censored
    return _Standardised(plain.time, *counts, survival, np.minimum(errors, 50))


def _from(times: Floats, own: Floats, values: Floats) -> Floats:
    """For each time, the sum of the rows of values whose own time is no earlier."""
    running = np.cumsum(np.pad(values[np.argsort(-own)], ((1, 0), (0, 0))), axis=0)
    return running[len(own) - np.sort(own).searchsorted(times)]
