"""A matrix as the checks read it: a bounded choice of features, a block of samples at a time."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.prepare.normalise import LINEAR_SCALES
from subtype_assets.methods.space import subsample

MIN_FEATURES, MOST_FEATURES = 50, 1000
LARGEST_LOG = 50

_TYPICAL_SAMPLES = 300


class Measured:
    """Some samples of one cohort in one view. The matrix is never copied whole.

    Parameters
    ----------
    values
        Samples by features, as delivered. Missing values are NaN.
    scale
        As a view declares it.
    rows, columns
        The samples and features to use. Default: all. Of many features, 1,000 are drawn.
    """

    def __init__(
        self, values: Floats, scale: str, rows: Ints | None = None, columns: Ints | None = None
    ) -> None:
        self.values, self.scale = values, scale
        self.rows = np.arange(len(values)) if rows is None else rows
        columns = np.arange(values.shape[1]) if columns is None else columns
        self.columns = columns[subsample(len(columns), MOST_FEATURES, 0)]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def typical(self) -> Ints:
        """The samples that a cohort's centre and spread are taken from."""
        return subsample(len(self), _TYPICAL_SAMPLES, 0)

    @cached_property
    def totals(self) -> Floats:
        """Each sample's sum over all features."""
        sums = [np.nansum(self.values[self.rows[part]], axis=1) for part in self.parts()]
        return np.concatenate(sums)

    def parts(self) -> Iterator[slice]:
        return blocks(len(self), self.values.shape[1])

    def raw(self, samples: Ints | slice) -> Floats:
        rows = self.rows[samples]
        parts = blocks(len(rows), self.values.shape[1])
        taken = [self.values[rows[part]].take(self.columns, axis=1) for part in parts]
        return np.vstack(taken, dtype=np.float32)

    def logged(self, samples: Ints | slice) -> Floats:
        """Counts and TPM as log2(parts per million + 1); other scales as they are."""
        values = self.raw(samples)
        if self.scale in LINEAR_SCALES:
            values *= 1e6 / np.maximum(self.totals[samples, None], 1e-12)
            return np.log2(1 + np.maximum(values, 0))
        return values


def unlogged_samples(values: Floats, scale: str) -> Bools:
    """The rows of a log2 matrix in which over a tenth of the values are too large for a log."""
    if scale != "log2" or values.shape[1] < MIN_FEATURES:
        return np.zeros(len(values), bool)
    return np.array([np.count_nonzero(row > LARGEST_LOG) > len(row) / 10 for row in values], bool)


def unit_rows(values: Floats) -> tuple[Floats, Floats]:
    """Rows centred and of length 1, so that products are correlations; and their former lengths.

    A missing value becomes 0, as does all of a constant row.
    """
    is_missing = np.isnan(values)
    centred = np.where(is_missing, 0, values)
    counts = np.maximum(values.shape[1] - is_missing.sum(axis=1), 1)
    centred -= (centred.sum(axis=1, dtype=np.float64) / counts).astype(centred.dtype)[:, None]
    centred[is_missing] = 0
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    centred /= np.where(lengths > 0, lengths, 1)[:, None]
    return centred, lengths


def column_medians(values: Floats) -> Floats:
    """Each feature's lower median, passing over missing values; missing if it has no other."""
    middle = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0) // 2
    return np.sort(values, axis=0)[middle, np.arange(values.shape[1])]
