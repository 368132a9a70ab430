"""Normal scores, for matrices of any height."""

import numpy as np
from numba import njit
from scipy.special import ndtri

from subtype_assets.methods.arrays import Floats, Ints

_KNOTS = 256


def to_normal_scores(values: Floats, reference: Ints) -> None:
    """Give each feature Gaussian margins, in place, by the `reference` rows. Ties are kept."""
    count = min(len(reference), _KNOTS)
    ordered = np.sort(values[reference].T, axis=1)
    knots = np.full((values.shape[1], _KNOTS), np.inf, np.float32)
    knots[:, :count] = ordered[:, np.arange(count) * len(reference) // count]
    by_twice_rank = ndtri((np.arange(2 * count - 1) + 1) / (2 * count)).astype(np.float32)
    _look_up(values, knots, count, by_twice_rank)


@njit(cache=True, nogil=True)
def _look_up(values: Floats, knots: Floats, count: int, by_twice_rank: Floats) -> None:
    table = np.empty(knots.shape, np.float32)
    for feature in range(len(knots)):
        first = 0
        for last in range(count):
            if last == count - 1 or knots[feature, last + 1] > knots[feature, last]:
                for tied in range(first, last + 1):
                    table[feature, tied] = by_twice_rank[first + last]
                first = last + 1
    for start in range(0, len(knots), 16):  # as many features as keep their knots in the cache
        for row in range(len(values)):
            for feature in range(start, min(start + 16, len(knots))):
                value, at = values[row, feature], 0
                for power in range(7, -1, -1):
                    at += (knots[feature, at + (1 << power)] <= value) << power
                values[row, feature] = table[feature, at]
