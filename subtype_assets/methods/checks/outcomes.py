"""Features that are an outcome under another name.

No baseline measurement foretells who dies, or when, almost without error. One that does has been
recorded afterwards, however it was recoded, rescaled or rounded.
"""

import numpy as np
from scipy.special import ndtr
from scipy.stats import hypergeom, rankdata

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.space import subsample

_LEAST_PATIENTS = 8
_SCREENED_PATIENTS, _SUSPECTS = 300, 50
_RANKED_PATIENTS = 5000
_SAME = 0.9  # the correlation of an amount with a flag
_SAME_ORDER = 0.95  # of two amounts, by rank
_SAME_FLAG = 0.8  # of two flags: up to a tenth of the patients may differ
_FINE_ENOUGH = 0.7  # the correlation that a feature's ties must leave within reach
_EXACT, _MANY = 0.99, 30
_FALSE_ALARM = 1e-4  # for one outcome, among all features


def find_copy(values: Floats, outcome: Floats) -> int | None:
    """The column that repeats an outcome, if any does.

    Parameters
    ----------
    values
        Patients by features. Missing values are NaN.
    outcome
        For each patient an amount, such as a time, or a flag; NaN if unknown.
    """
    rows = np.flatnonzero(np.isfinite(outcome))
    if len(rows) < _LEAST_PATIENTS or np.ptp(outcome[rows]) == 0:
        return None
    limit = _FALSE_ALARM / values.shape[1]
    some = rows[subsample(len(rows), _SCREENED_PATIENTS, 0)]
    if len(np.unique(outcome[rows])) == 2:  # A rare event must not be left to the draw.
        levels = (rows[outcome[rows] == level] for level in np.unique(outcome[rows]))
        some = np.concatenate([at[subsample(len(at), _SCREENED_PATIENTS // 2, 0)] for at in levels])
    else:
        rows = rows[subsample(len(rows), _RANKED_PATIENTS, 0)]
    for column in _suspects(values, some, rankdata(outcome[some])):
        own = values[rows, column].astype(np.float64)
        is_known = np.isfinite(own)
        # A date of death gives the status away by being there at all.
        readings = (own[is_known], outcome[rows][is_known]), (is_known * 1.0, outcome[rows])
        if any(_chance(*pair) < limit for pair in readings):
            return int(column)
    return None


def _suspects(values: Floats, rows: np.ndarray, ranks: Floats) -> list[int]:
    """The columns that follow the outcome most closely: by value, or by being zero or missing."""
    ranks = (ranks - ranks.mean()).astype(np.float32)
    likeness = np.zeros(values.shape[1])
    for part in blocks(values.shape[1], len(rows)):
        block = values[rows, part].astype(np.float32)
        is_known = np.isfinite(block)
        block[~is_known] = 0
        block -= is_known * (block.sum(axis=0) / np.maximum(is_known.sum(axis=0), 1))
        for reading in [block] if is_known.all() else [block, is_known - is_known.mean(axis=0)]:
            lengths = np.maximum(np.linalg.norm(reading, axis=0), 1e-30)
            likeness[part] = np.maximum(likeness[part], np.abs(ranks @ reading) / lengths)
    return np.argsort(-likeness, kind="stable")[:_SUSPECTS].tolist()


def _chance(feature: Floats, outcome: Floats) -> float:
    """That an unrelated feature would come so near; 1 if this one is not near enough for a copy."""
    n = len(feature)
    if n < _LEAST_PATIENTS or np.ptp(feature) == 0 or np.ptp(outcome) == 0:
        return 1.0
    if len(np.unique(outcome)) == 2:
        return _chance_of_flag(feature, outcome == outcome.max())
    ranks, theirs = rankdata(feature), rankdata(outcome)
    found = _correlation(ranks, theirs)
    reach = _correlation(np.sort(ranks) * np.sign(found or 1), np.sort(theirs))
    # A marker of a deadly subtype nearly cuts the times in two. Only a copy cuts them exactly.
    is_cut = n >= _MANY and abs(reach) >= _FINE_ENOUGH and abs(found) >= _EXACT * abs(reach)
    if abs(found) < _SAME_ORDER and not is_cut:
        return 1.0
    return float(2 * ndtr(-np.arctanh(min(abs(found), 0.9999)) * np.sqrt(n - 3)))


def _chance_of_flag(feature: Floats, flag: np.ndarray) -> float:
    levels, counts = np.unique(feature, return_counts=True)
    readings = [(feature, _SAME_FLAG if len(levels) == 2 else _SAME)]
    # One code for the living, as in a status with several causes of death, or days to death of 0.
    readings += [(feature == level, _SAME_FLAG) for level in levels[np.argsort(-counts)[:3]]]
    chances = [1.0]
    for reading, least in readings:
        if abs(found := _correlation(reading, flag)) >= least:
            side = flag if found > 0 else ~flag
            is_high = reading > (reading[side].mean() + reading[~side].mean()) / 2
            hits = np.sum(is_high & side)
            chances.append(hypergeom.sf(hits - 1, len(side), side.sum(), is_high.sum()))
    return float(min(chances))


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.corrcoef(one, other)[0, 1])
