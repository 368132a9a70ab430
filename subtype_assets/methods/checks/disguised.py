"""Samples of one cohort that are another's, after each feature was transformed in its own way.

The order of patients in a feature survives any such transform. A changed case mix bends that order
along the axes on which patients commonly differ, so those are taken out. What is left is particular
to one sample, and unrelated samples do not share it.
"""

import numpy as np
from scipy.special import betainc, ndtri
from scipy.stats import rankdata

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.checks.copies import MIN_DISTINCT, find_copies, leaves
from subtype_assets.methods.checks.measured import Measured, unit_rows
from subtype_assets.methods.parallel import fan_out

_LEAST_SAMPLES, _LEAST_FEATURES, _LEAST_LEVELS = 5, 8, 5
_COMMON_AXES = 10
_LEAST_LIKENESS = 0.7
_NEARER = 0.35  # of the distance to the third nearest, which spares a tight subtype
_NEARER_AMONG_COPIES = 0.5
_FALSE_PAIRS = 0.001


def copied_from(cohort: Measured, earlier: Measured, counts: Bools | None = None) -> Bools:
    """Which samples repeat one of `earlier` that `counts` (default: any). Columns must match."""
    known = np.arange(len(earlier)) if counts is None else np.flatnonzero(counts)
    ours, theirs = np.split(find_copies([cohort, earlier]).sets, [len(cohort)])
    is_near = (ours != NO_LABEL) & np.isin(ours, theirs[known])
    return is_near | np.isin(_originals(cohort, earlier), known)


def _originals(cohort: Measured, earlier: Measured) -> Ints:
    """For each sample, the one in `earlier` that it repeats; -1 if none."""
    originals = np.full(len(cohort), NO_LABEL)
    if min(len(cohort), len(earlier)) < _LEAST_SAMPLES:
        return originals
    both = [np.vstack([own.logged(part) for part in own.parts()]) for own in (cohort, earlier)]
    # Two people may well give the same answers on a form.
    levels = _levels(both[1])
    if np.sum(is_graded := levels >= _LEAST_LEVELS) < _LEAST_FEATURES:
        return originals
    both = [values[:, is_graded] for values in both]
    # As they are, and as ranks within each sample, which undo a transform of each.
    readings = [[_scores(v) for v in own] for own in (both, [_scores(v.T).T for v in both])]
    if len(levels) < MIN_DISTINCT <= np.median(levels):  # too few features for `find_copies`
        mean, spread = np.nanmean(both[1], axis=0), np.nanstd(both[1], axis=0)
        readings.append([(values - mean) / spread for values in both])
    for new, old in readings:
        found = _matches(*_particular(new, old, earlier.typical))
        originals = np.where(originals == NO_LABEL, found, originals)
    return originals


def _levels(values: Floats) -> Ints:
    return 1 + (np.diff(np.sort(values[:500], axis=0), axis=0) > 0).sum(axis=0)


def _scores(values: Floats) -> Floats:
    """Normal scores within each column; NaN stays."""
    return np.hstack(fan_out(_block_scores, blocks(values.shape[1], len(values)), values))


def _block_scores(part: slice, values: Floats) -> Floats:
    is_missing = np.isnan(values[:, part])
    ranks = rankdata(np.where(is_missing, np.inf, values[:, part]), axis=0)
    shares = ranks / (len(values) + 1 - is_missing.sum(axis=0))
    return np.where(is_missing, np.nan, ndtri(shares)).astype(np.float32)


def _particular(new: Floats, old: Floats, typical: Ints) -> tuple[Floats, Floats]:
    """Unit rows, without the earlier cohort's leading axes."""
    new, old = np.nan_to_num(new, copy=False), np.nan_to_num(old, copy=False)
    count = min(_COMMON_AXES, len(old) // 10, old.shape[1] // 10)
    some = old[typical].astype(np.float64)
    axes = some.T @ np.linalg.eigh(some @ some.T)[1][:, len(some) - count :]
    axes = np.linalg.qr(axes)[0].astype(np.float32)
    return unit_rows(new - new @ axes @ axes.T)[0], unit_rows(old - old @ axes @ axes.T)[0]


def _matches(new: Floats, old: Floats) -> Ints:
    """Pairs that are far nearer than the next ones, and nearer than chance would bring any two."""
    originals = np.full(len(new), NO_LABEL)
    for leaf in leaves(np.vstack([new, old])):
        ours, theirs = leaf[leaf < len(new)], leaf[leaf >= len(new)] - len(new)
        if not len(ours) or len(theirs) < _LEAST_SAMPLES:
            continue
        likeness = (new[ours] @ old[theirs].T).astype(np.float64)
        ordered = np.sort(likeness, axis=1)
        best, third = np.clip(ordered[:, -1], 0, 1), ordered[:, -3]
        # Correlations in d dimensions have variance 1 / d. A quarter less allows for heavier tails.
        dimensions = max(1 / (float(np.mean(ordered[:, :-1] ** 2)) + 1e-6), 2)
        chance = betainc(0.75 * (dimensions - 1) / 2, 0.5, 1 - best**2) / 2
        is_copy = (best >= _LEAST_LIKENESS) & (1 - best < _NEARER * (1 - third))
        if is_copy.sum() >= _LEAST_SAMPLES:  # Beside so many copies, a faint one is a copy too.
            is_copy |= 1 - best < _NEARER_AMONG_COPIES * (1 - third)
        is_copy &= chance * len(new) * len(old) < _FALSE_PAIRS
        originals[ours[is_copy]] = theirs[likeness.argmax(axis=1)[is_copy]]
    return originals
