"""Samples whose measurement failed, and samples that merely lie far from the others.

A sample is called failed only for what biology cannot explain. Being unlike the rest is not enough,
since a rare subtype is that too.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import median_abs_deviation, rankdata
from sklearn.metrics import euclidean_distances

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.checks.measured import (
    MIN_FEATURES,
    Measured,
    column_medians,
    unit_rows,
    unlogged_samples,
)

_SCALES = ("counts", "tpm", "log2", "beta", "numeric")
_MIN_SAMPLES = 8
_PROFILE = 0.5  # the typical correlation with the median sample, if features have own levels
_EMPTY, _DENSE = 0.1, 0.8
_SHALLOW, _DEEP_ENOUGH = 0.05, 1e6
_OTHER_SCALE, _HUGE = 3.0, 10.0
_SAME_ORDER = 0.8
_UNRELATED = 0.2
_FAR = 1.4
_UNUSUAL, _EXTREME = 4.0, 8.0  # robust standard deviations
_LEAST_GROUP = 5
_MOST_FAILED = 0.25
_MOST_COMPARED = 2000


@dataclass(frozen=True)
class Fault:
    """What one check found in one sample, which is counted among the rows that were checked."""

    sample: int
    check: str
    value: float
    is_failed: bool


def find_faults(measured: Measured) -> list[Fault]:
    """The first check, if any, that each sample does not pass.

    ========  =====================================================================
    Check     Value
    ========  =====================================================================
    empty     Features that differ from the sample's commonest value, over the usual
    depth     Total count, over the usual
    scale     Spread of the values, over the usual
    noise     Correlation with the cohort's median sample
    outlier   Distance from the median sample, over the usual. It is never a failure
    ========  =====================================================================

    What over a quarter of a cohort share is a batch and no failure, unless they are empty.
    """
    if not can_check(measured):
        return []
    profile = column_medians(measured.logged(measured.typical))
    described = [_describe(measured.logged(part), profile) for part in measured.parts()]
    filled, narrow, wide, agreement, distance = np.hstack(described)
    has_profile = bool(np.median(agreement) >= _PROFILE)

    # In copy-number calls or mutation counts, a flat sample is a quiet genome.
    is_dense = measured.scale != "numeric" or np.median(filled) >= _DENSE
    least = np.median(filled) - _UNUSUAL * median_abs_deviation(filled, scale="normal")
    is_empty = is_dense & (_relative(filled) < _EMPTY) & (filled < least)
    depth = measured.totals if measured.scale == "counts" else np.ones(len(measured))
    is_shallow = (_relative(depth) < _SHALLOW) & (depth < _DEEP_ENOUGH)
    is_wide, is_narrow = (
        _is_beyond(narrow, factor) & _is_beyond(wide, factor) & (measured.scale != "beta")
        for factor in (_OTHER_SCALE, 1 / _OTHER_SCALE)
    )
    is_rescaled = is_wide | (is_narrow & has_profile)
    is_huge = _is_beyond(wide, _HUGE) & (measured.scale != "beta")
    chance = max(_UNRELATED, 4.5 / np.sqrt(len(profile)))
    is_unrelated = has_profile & (np.abs(agreement) < min(chance, np.median(agreement) / 2))
    is_far = _is_beyond(distance, _FAR, _UNUSUAL)

    is_alone, is_apart, keeps_order = np.zeros((3, len(measured)), bool)
    suspects = np.flatnonzero(is_rescaled | is_huge | is_unrelated | is_far)
    for start in range(0, len(suspects), _MOST_COMPARED):
        some = suspects[start : start + _MOST_COMPARED]
        likeness, nearest, has_company = _neighbours(measured, some, profile)
        is_alone[some] = (likeness < chance) & ~has_company
        is_apart[some] = (nearest > 0.7 * distance[some]) & ~has_company
        if has_profile and is_rescaled[some].any():
            usual = np.median(_rank_agreement(measured, measured.typical, profile))
            keeps_order[some] = _rank_agreement(measured, some, profile) > _SAME_ORDER * usual

    is_other_scale = is_rescaled & (keeps_order | is_alone) | is_huge & is_apart
    is_other_scale |= unlogged_samples(measured.values, measured.scale)[measured.rows]
    checks = {
        "empty": (is_empty, _relative(filled)),
        "depth": (is_shallow, _relative(depth)),
        "scale": (is_other_scale, _relative(wide)),
        "noise": (is_unrelated & is_alone, agreement),
        "outlier": (is_far & is_apart, _relative(distance)),
    }
    faults: dict[int, Fault] = {}
    for check, (applies, values) in checks.items():
        is_failed = check == "empty" or (check != "outlier" and applies.mean() <= _MOST_FAILED)
        for sample in np.flatnonzero(applies).tolist():
            faults.setdefault(sample, Fault(sample, check, float(values[sample]), bool(is_failed)))
    return [faults[sample] for sample in sorted(faults)]


def can_check(measured: Measured) -> bool:
    """Answers, mutations and a handful of variables can take any pattern in a real patient."""
    is_large = len(measured) >= _MIN_SAMPLES and len(measured.columns) >= MIN_FEATURES
    return is_large and measured.scale in _SCALES


def _describe(values: Floats, profile: Floats) -> Floats:
    """Rows of: share filled, quartile range, 90% range, agreement with and distance to profile."""
    ordered, counts = np.sort(values, axis=1), np.maximum((~np.isnan(values)).sum(axis=1), 1)
    low, first, middle, third, high = (
        np.nan_to_num(ordered[np.arange(len(values)), np.rint(share * (counts - 1)).astype(int)])
        for share in (0.05, 0.25, 0.5, 0.75, 0.95)
    )
    # A value that most features have is the median.
    filled = 1 - (values == middle[:, None]).sum(axis=1) / counts
    agreement = unit_rows(np.clip(values, low[:, None], high[:, None]))[0] @ _clipped(profile)
    residuals = np.nan_to_num(values - profile, copy=False)
    distance = np.linalg.norm(residuals.astype(np.float64), axis=1)
    return np.stack([filled, third - first, high - low, agreement, distance])


def _clipped(values: Floats) -> Floats:
    """Of unit length, without the extremes that would decide a correlation alone."""
    known = values[~np.isnan(values)]
    bounds = np.quantile(known, [0.05, 0.95]) if len(known) else (0, 0)
    return unit_rows(np.clip(values, *bounds)[None].astype(np.float32))[0][0]


def _relative(values: Floats) -> Floats:
    usual = np.median(values)
    return values / usual if usual > 0 else np.ones(len(values))


def _is_beyond(values: Floats, factor: float, deviations: float = _EXTREME) -> Bools:
    """Past this multiple of the median, and far outside the cohort's own variation."""
    logs = np.log(np.maximum(_relative(values), 1e-12))
    limit = max(abs(np.log(factor)), deviations * median_abs_deviation(logs, scale="normal"))
    return logs > limit if factor > 1 else logs < -limit


def _neighbours(
    measured: Measured, suspects: Ints, profile: Floats
) -> tuple[Floats, Floats, Bools]:
    """Each suspect's highest correlation and least distance, among suspects and typical samples.

    Also whether it has company: four others about as near as patients usually are to each other.
    """
    others = np.concatenate([suspects, np.setdiff1d(measured.typical, suspects)])
    values, own = measured.logged(others), slice(len(suspects))
    units = unit_rows(values)[0]
    likeness = units[own] @ units.T
    np.fill_diagonal(likeness, -1)
    residuals = np.nan_to_num(values - profile).astype(np.float64)
    apart = np.sort(euclidean_distances(residuals), axis=1)[:, 1:_LEAST_GROUP]
    fourth, usual = apart[own, -1], np.median(apart[np.isin(others, measured.typical), -1])
    return likeness.max(axis=1), apart[own, 0], (fourth > usual / 2) & (fourth < 1.25 * usual)


def _rank_agreement(measured: Measured, samples: Ints, profile: Floats) -> Floats:
    """Spearman's correlation with the profile, which no change of scale alters."""
    both = np.vstack([profile, measured.logged(samples)])
    ranks = unit_rows(rankdata(both, axis=1, nan_policy="omit"))[0]
    return ranks[1:] @ ranks[0]
