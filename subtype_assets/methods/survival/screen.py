"""One Cox model per feature, for all features at once.

lifelines and statsmodels fit one model at a time. For 500 patients, statsmodels takes 0.12 s a
feature: ten minutes for 5,000, which take 0.2 s here.
"""

import numpy as np
import pandas as pd
from numba import njit

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.survival.inference import normal_p
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.risk_sets import RiskSets


def univariate_cox(x: Floats, outcome: Outcome) -> pd.DataFrame:
    """One row per feature: log_hr (per unit), se, and Wald, score and likelihood-ratio p-values.

    Ties follow Efron, within the outcome's strata. A feature that is constant or has missing
    values gets a row of missing values. One that orders the events perfectly has no finite
    estimate, and gets only `score_p`: rank features by that column.
    """
    sets = RiskSets.of(outcome)
    fits = np.vstack(
        [np.empty((0, 4)), *fan_out(_screen_block, blocks(x.shape[1], len(x)), x, sets)]
    )
    log_hr, se, score_z, ratio_z = fits.T
    tests = {"wald_p": log_hr / se, "score_p": score_z, "lr_p": ratio_z}
    p_values = {name: normal_p(z) for name, z in tests.items()}
    return pd.DataFrame({"log_hr": log_hr, "se": se, **p_values})


def _screen_block(block: slice, x: Floats, sets: RiskSets) -> Floats:
    features = np.ascontiguousarray(x[sets.order, block].T, dtype=np.float64)
    fits = np.full((len(features), 4), np.nan)
    if len(sets.events):
        features -= features.mean(axis=1, keepdims=True)
        spread = np.abs(features).max(axis=1, keepdims=True)
        features /= np.where(spread > 0, spread, 1)
        _fit_features(features, sets.layout, sets.arrivals.argsort(), fits)
        fits[:, :2] /= spread
    return fits


@njit(cache=True, nogil=True, error_model="numpy")
def _fit_features(features: Floats, layout: tuple, places: Ints, fits: Floats) -> None:
    """Newton's method inside a bracket, which the falling score narrows at each step."""
    events, _, tied, stop, _, entered = layout
    totals = np.empty(len(events))
    null_height = -np.log(stop - entered - (events - tied)).sum()
    for feature in range(len(features)):
        x = features[feature]
        score, information = _derivatives(x, 0.0, layout, totals)
        if not information > 1e-10:
            continue
        fits[feature, 2] = score / np.sqrt(information)
        if _orders_events(x, 1.0 if score > 0 else -1.0, layout, places):
            continue
        beta, low, high = 0.0, -600.0, 600.0
        for _ in range(100):
            low, high = (beta, high) if score > 0 else (low, beta)
            beta += score / information
            if not low <= beta <= high:
                beta = (low + high) / 2
            score, information = _derivatives(x, beta, layout, totals)
            if score * score < 1e-14 * information:
                gain = beta * x[events].sum() - np.log(totals).sum() - null_height
                fits[feature, 0] = beta + score / information
                fits[feature, 1] = 1 / np.sqrt(information)
                fits[feature, 3] = np.sqrt(2 * max(gain, 0.0))
                break


@njit(cache=True, nogil=True, error_model="numpy")
def _derivatives(x: Floats, beta: float, layout: tuple, totals: Floats) -> tuple[float, float]:
    """The score and information. `totals` receives each risk set's weight."""
    score = information = s0 = s1 = s2 = 0.0
    events, start, tied, stop, arrivals, entered = layout
    event = patient = waiting = 0
    while event < len(events):
        if event == 0 or start[event] != start[event - 1]:
            patient, waiting, s0, s1, s2 = start[event], start[event], 0.0, 0.0, 0.0
        d0 = d1 = d2 = 0.0
        for row in range(patient, stop[event]):
            value = x[row]
            weight = np.exp(beta * value) if beta else 1.0
            s0, s1, s2 = s0 + weight, s1 + weight * value, s2 + weight * value * value
            if row >= tied[event]:
                d0, d1, d2 = d0 + weight, d1 + weight * value, d2 + weight * value * value
                score += value
        for place in range(waiting, entered[event]):
            value = x[arrivals[place]]
            weight = np.exp(beta * value) if beta else 1.0
            s0, s1, s2 = s0 - weight, s1 - weight * value, s2 - weight * value * value
        waiting = entered[event]
        patient, ties = stop[event], stop[event] - tied[event]
        for tie in range(ties):
            share = tie / ties if tie else 0.0
            totals[event] = s0 - share * d0
            inverse = 1 / totals[event]
            mean = (s1 - share * d1) * inverse
            score -= mean
            information += (s2 - share * d2) * inverse - mean * mean
            event += 1
    return score, information


@njit(cache=True, nogil=True)
def _orders_events(x: Floats, sign: float, layout: tuple, places: Ints) -> bool:
    """Whether every event has the most extreme value in its risk set.

    `places` gives where each patient stands among the arrivals.
    """
    events, start, _, stop, _, entered = layout
    patient, largest = 0, -np.inf
    for event in range(len(events)):
        if event == 0 or start[event] != start[event - 1]:
            patient, largest = start[event], -np.inf
        for row in range(patient, stop[event]):
            largest = max(largest, sign * x[row])
        patient = stop[event]
        if sign * x[events[event]] < largest:
            for row in range(start[event], stop[event]):
                if places[row] >= entered[event] and sign * x[events[event]] < sign * x[row]:
                    return False
    return True
