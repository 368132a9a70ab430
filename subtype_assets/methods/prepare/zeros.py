"""Zeros that stand for "not measured".

A measured zero is the low end of a range, so other patients lie just above it. A zero that was
filled in lies alone, far below every real value.
"""

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.blocks import blocks

_SCALES = ("counts", "tpm", "log2", "beta", "numeric")
# Genes of the Y chromosome, and those that many people lack, are truly off or on: under 1% of all.
_LEAST_FEATURES, _LEAST_SHARE = 8, 0.015
_LEAST_VALUES = 10
_GAP, _CLEAR_GAP = 2.0, 3.0  # standard deviations, from zero to the least other value
_LEAST_LOG = 2.0  # Counts of 0, 1 and 2 lie apart too.
_LEAST_ZEROS = 3
_RARE = 0.05


def filled_features(values: Floats, scale: str) -> Ints:
    """The columns in which a zero means missing; none unless several show it."""
    n, p = values.shape
    none = np.zeros(0, np.int64)
    if scale not in _SCALES or n < _LEAST_VALUES:
        return none
    zeros, gaps = np.hstack([_gaps(values[:, part], scale) for part in blocks(p, n)])
    is_apart, clear = gaps > _GAP, np.sum((gaps > _CLEAR_GAP) & (zeros >= _LEAST_ZEROS))
    if clear < max(_LEAST_FEATURES, min(_LEAST_SHARE * p, np.count_nonzero(zeros) / 2)):
        return none
    # In a feature of low values the gap does not show, but the same samples give it away.
    is_filled = (values[:, is_apart] == 0).sum(axis=1) >= _LEAST_ZEROS
    for part in blocks(p, n):
        is_zero = values[:, part] == 0
        theirs = is_zero[is_filled].sum(axis=0) / max(1, is_filled.sum())
        others = is_zero[~is_filled].sum(axis=0) / max(1, (~is_filled).sum())
        is_apart[part] |= (theirs > 0) & ((others < _RARE * theirs) | (theirs - others > 0.7))
    return np.flatnonzero(is_apart)


def without_zeros(values: Floats, columns: Ints | None) -> Floats:
    """With the zeros of these columns missing; `values` itself if there are none."""
    if columns is None or not len(columns):
        return values
    cleared = values.astype(np.result_type(values, np.float32))
    cleared[:, columns] = np.where(values[:, columns] == 0, np.nan, values[:, columns])
    return cleared


def _gaps(values: Floats, scale: str) -> Floats:
    """Two rows: each feature's zeros, and their distance from its other values."""
    gaps, zeros = np.zeros(values.shape[1]), (values == 0).sum(axis=0)
    # Plain numbers that are mostly zero say "absent", as a variant's allele fraction does.
    most = len(values) / 2 if scale == "numeric" else len(values) - _LEAST_VALUES
    columns = np.flatnonzero((zeros > 0) & (zeros <= most))
    least = np.fmin.reduce(np.where(values[:, columns] == 0, np.inf, values[:, columns]), axis=0)
    is_linear = scale in ("counts", "tpm")
    floor = 2**_LEAST_LOG if is_linear else _LEAST_LOG if scale == "log2" else 0
    for column in columns[least > floor]:
        own = values[values[:, column] > 0, column].astype(np.float64)
        own = np.log2(own + 1) if is_linear else own
        if len(np.unique(own)) >= _LEAST_VALUES:
            gaps[column] = own.min() / own.std()
    return np.stack([zeros, gaps])
