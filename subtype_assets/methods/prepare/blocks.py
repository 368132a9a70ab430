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
    means, squares = np.zeros((2, p))
    lowest, highest = np.full((2, p), np.nan)
    for columns in blocks(p, n) if n else ():
        block = values[:, columns].astype(np.float64)
        missing = ~np.isfinite(block)
        has_gaps = missing.any()
        if has_gaps:
            block[missing] = np.nan
        lowest[columns], highest[columns] = np.fmin.reduce(block), np.fmax.reduce(block)
        if has_gaps:
            block[missing] = 0
            counts[columns] -= missing.sum(axis=0)
        means[columns] = block.sum(axis=0) / np.maximum(counts[columns], 1)
        block -= means[columns]
        if has_gaps:
            block[missing] = 0
        squares[columns] = np.einsum("ij,ij->j", block, block)
    squares[lowest == highest] = 0  # the mean of equal values can be a rounding error off
    return Summary(counts, means, squares, lowest, highest)
