"""Gene pairs, and a Cox screen of all of them that never holds the patients-by-pairs matrix."""

import numpy as np
import pandas as pd
from numba import njit
from scipy.special import ndtri

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.survival.inference import normal_p
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.risk_sets import RiskSets

MAX_FEATURES = 5_000
TILE = 128  # pairs counted together, few enough for their counts to stay in the cache


def indicators(x: Floats, first: Ints, second: Ints) -> Floats:
    """Patients by pairs: 1 where the first feature exceeds the second; missing if either is."""
    above = (x[:, first] > x[:, second]).astype(np.float64)
    above[np.isnan(x[:, first]) | np.isnan(x[:, second])] = np.nan
    return above


def screen_pairs(
    x: Floats, outcome: Outcome, min_prevalence: float = 0.2, max_p: float = 1.0
) -> pd.DataFrame:
    """One Efron Cox model for each pair of a complete matrix's columns.

    A pair gets a row if its rarer value has at least `min_prevalence` and its score test has at
    most `max_p`: first, second (column positions), prevalence, log_hr, se, score_p. A pair that
    separates the events has no finite log_hr, and is still tested.
    """
    if (features := x.shape[1]) > MAX_FEATURES:
        raise InputError(
            f"{features:,} features make too many pairs. "
            f"Choose at most {MAX_FEATURES:,} with `features`, for example by a gene list."
        )
    sets = RiskSets.of(outcome)
    ordered = np.ascontiguousarray(x[sets.order], dtype=np.float64)
    limits = float(min_prevalence), float(-ndtri(max_p / 2))
    parts = fan_out(_screen_block, blocks(features, features, 200_000), ordered, sets, limits)
    first, second, prevalence, log_hr, se, z = np.vstack([np.empty((0, 6)), *parts]).T
    pairs = {"first": first.astype(np.int64), "second": second.astype(np.int64)}
    fits = {"prevalence": prevalence, "log_hr": log_hr, "se": se, "score_p": normal_p(z)}
    return pd.DataFrame(pairs | fits)


def _screen_block(anchors: slice, x: Floats, sets: RiskSets, limits: tuple[float, float]) -> Floats:
    rows = np.empty(((anchors.stop - anchors.start) * (x.shape[1] - anchors.start), 6))
    return rows[: _screen(x, anchors.start, anchors.stop, sets.layout, *limits, rows)].copy()


@njit(cache=True, nogil=True, error_model="numpy")
def _screen(
    x: Floats, low: int, high: int, layout: tuple, rarest: float, least_z: float, rows: Floats
) -> int:
    events, start, tied, stop, arrivals, entered = layout
    patients, features = x.shape
    running, shares = np.zeros((patients + 1, TILE)), np.empty((len(events), TILE))
    waiting, is_delayed = np.zeros((patients + 1, TILE)), (entered > start).any()
    own, found = np.empty(len(events)), 0
    for first in range(low, high):
        for offset in range(first + 1, features, TILE):
            width = min(TILE, features - offset)
            for row in range(patients):
                anchor, partners = x[row, first], x[row, offset : offset + width]
                for pair in range(width):
                    running[row + 1, pair] = running[row, pair] + (anchor > partners[pair])
            for place in range(patients if is_delayed else 0):
                row = arrivals[place]
                for pair in range(width):
                    value = running[row + 1, pair] - running[row, pair]
                    waiting[place + 1, pair] = waiting[place, pair] + value
            observed, expected, variance = np.zeros(TILE), np.zeros(TILE), np.zeros(TILE)
            for event in range(len(events)):
                a, b, c, row = start[event], tied[event], stop[event], events[event]
                fraction, size = (row - b) / (c - b), c - entered[event] - (row - b)
                for pair in range(width):
                    ones = running[c, pair] - running[a, pair]
                    if is_delayed:
                        ones -= waiting[entered[event], pair] - waiting[a, pair]
                    share = (ones - fraction * (running[c, pair] - running[b, pair])) / size
                    shares[event, pair] = share
                    expected[pair] += share
                    variance[pair] += share * (1 - share)
                for pair in range(width):
                    observed[pair] += running[row + 1, pair] - running[row, pair]
            for pair in range(width):
                ones = running[patients, pair]
                if min(ones, patients - ones) < rarest * patients - 1e-9 or variance[pair] < 1e-9:
                    continue
                z = (observed[pair] - expected[pair]) / np.sqrt(variance[pair])
                if abs(z) >= least_z:
                    for event in range(len(events)):
                        own[event] = shares[event, pair]
                    rows[found, 0], rows[found, 1] = first, offset + pair
                    rows[found, 2], rows[found, 5] = ones / patients, z
                    rows[found, 3], rows[found, 4] = _fit_binary(own, observed[pair])
                    found += 1
    return found


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _fit_binary(shares: Floats, observed: float) -> tuple[float, float]:
    """The log hazard ratio at which the ones expect as many events as they had, and its error."""
    fewest = most = 0
    for event in range(len(shares)):
        fewest += shares[event] > 1 - 1e-12
        most += shares[event] > 1e-12
    if not fewest < observed < most:
        return np.nan, np.nan
    beta = 0.0
    for _ in range(100):
        ratio, expected, information = np.exp(beta), 0.0, 0.0
        for event in range(len(shares)):
            chance = shares[event] * ratio / (1 + shares[event] * (ratio - 1))
            expected += chance
            information += chance * (1 - chance)
        step = (observed - expected) / information
        beta += min(max(step, -1.0), 1.0)
        if abs(step) < 1e-7:
            break
    return beta, 1 / np.sqrt(information)
