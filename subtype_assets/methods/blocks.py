"""Passes over a large matrix that hold only a small block in double precision at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints

STRIPE = 40_000  # values that stay in the processor's cache over several operations


def blocks(count: int, values_each: int, values_per_block: int = 500_000) -> Iterator[slice]:
    """Consecutive slices of `count` rows or columns, each about `values_per_block` values."""
    step = max(1, values_per_block // max(1, values_each))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def float_type(values: Floats) -> np.dtype[np.floating]:
    """The type of a result: single precision stays single."""
    return np.result_type(values.dtype, np.float32)


@dataclass(frozen=True)
class Moments:
    """Each feature's summary over the patients in whom it is finite; `squares` is centred."""

    counts: Ints
    means: Floats
    squares: Floats

    @property
    def variances(self) -> Floats:
        return self.squares / np.maximum(self.counts - 1, 1)


@dataclass(frozen=True)
class Summary(Moments):
    """Moments with each feature's extremes."""

    lowest: Floats
    highest: Floats


def moments(values: Floats) -> Summary:
    """Summarise every feature. One that is never measured has mean 0 and missing extremes."""
    n, p = values.shape
    counts = np.full(p, n)
    sums, squares = np.zeros((2, p))
    lowest, highest = np.full((2, p), np.nan)
    parts = list(blocks(n, p, 4 * STRIPE))
    for rows in parts:
        block = values[rows]
        if (missing := ~np.isfinite(block)).any():
            block = np.where(missing, np.nan, block)
            counts -= missing.sum(axis=0)
        np.fmin(lowest, np.fmin.reduce(block), out=lowest)
        np.fmax(highest, np.fmax.reduce(block), out=highest)
        sums += _zeroed(block).sum(axis=0, dtype=np.float64)
    means = sums / np.maximum(counts, 1)
    for rows in parts:
        centred = _zeroed(values[rows] - means)
        squares += np.einsum("ij,ij->j", centred, centred)
    squares[lowest == highest] = 0  # the mean of equal values can be a rounding error off
    return Summary(counts, means, squares, lowest, highest)


def _zeroed(block: Floats) -> Floats:
    is_finite = np.isfinite(block)
    return block if is_finite.all() else np.where(is_finite, block, 0)
