"""Sums of log Γ(value + shape) over long rows, for many shapes."""

from collections.abc import Callable

import numpy as np
from scipy.special import digamma, gammaln, zeta

from subtype_assets.methods.arrays import Floats

_SHORT_ROW = 200
_BINS_PER_E = 32


def log_gamma_sums(values: Floats, least_shape: float) -> Callable[[float], Floats]:
    """A function from a shape, `least_shape` or more, to each row's sum. No value is negative.

    A long row is read once, into bins 3% wide. A bin's sum is then a cubic Taylor series about
    its centre, which is off by less than 2e-8 of each term's 1 + value + shape.
    """
    if values.shape[1] <= _SHORT_ROW:
        return lambda shape: gammaln(values + shape).sum(axis=1)
    offsets = values + least_shape
    bins = np.floor(np.log(offsets) * _BINS_PER_E).astype(np.int64)
    first, width = bins.min(), np.ptp(bins) + 1
    centres = np.exp((first + np.arange(width) + 0.5) / _BINS_PER_E)
    bins -= first
    offsets -= centres[bins]
    cells = (bins + width * np.arange(len(values))[:, None]).ravel()
    offsets = offsets.ravel()
    squares = offsets * offsets
    powers = None, offsets, squares, squares * offsets
    moments = np.hstack(
        [np.bincount(cells, power, width * len(values)).reshape(-1, width) for power in powers]
    )

    def sums(shape: float) -> Floats:
        at = centres + (shape - least_shape)
        series = gammaln(at), digamma(at), zeta(2, at) / 2, -zeta(3, at) / 3
        return np.vecdot(moments, np.concatenate(series))

    return sums
