"""Normal scores, for matrices of any height."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy.special import ndtri

from subtype_assets.methods.arrays import Floats

_KNOTS = 256
_ROWS = 128


@dataclass(frozen=True)
class NormalScores:
    """For each feature, quantiles of some reference patients and the score of each. Ties are kept.

    scikit-learn's `QuantileTransformer` sends ties at a detection limit to an extreme score, and is
    30 times slower: a study of 50,000 patients would take three times as long.
    """

    knots: Floats
    scores: Floats

    @classmethod
    def fit(cls, reference: Floats) -> Self:
        count = min(len(reference), _KNOTS)
        ordered = np.sort(reference.T, axis=1)
        knots = np.full((len(ordered), _KNOTS), np.inf, np.float32)
        knots[:, :count] = ordered[:, np.arange(count) * len(reference) // count]
        by_twice_rank = ndtri((np.arange(2 * count - 1) + 1) / (2 * count)).astype(np.float32)
        return cls(knots, _of_knots(knots, count, by_twice_rank))

    def apply(self, values: Floats) -> None:
        """In place."""
        _look_up(values, self.knots, self.scores)


@njit(cache=True, nogil=True)
def _of_knots(knots: Floats, count: int, by_twice_rank: Floats) -> Floats:
    scores = np.empty(knots.shape, np.float32)
    for feature in range(len(knots)):
        first = 0
        for last in range(count):
            if last == count - 1 or knots[feature, last + 1] > knots[feature, last]:
                for tied in range(first, last + 1):
                    scores[feature, tied] = by_twice_rank[first + last]
                first = last + 1
    return scores


@njit(cache=True, nogil=True)
def _look_up(values: Floats, knots: Floats, scores: Floats) -> None:
    """Binary searches, many rows in step, so that none waits for its last comparison."""
    column, at = np.empty(_ROWS, np.float32), np.empty(_ROWS, np.uint32)
    for start in range(0, len(values), _ROWS):
        rows = values[start : start + _ROWS]
        for feature in range(len(knots)):
            own = knots[feature]
            for i in range(len(rows)):
                column[i], at[i] = rows[i, feature], 0
            for power in range(7, -1, -1):
                step = np.uint32(1 << power)
                for i in range(len(rows)):
                    at[i] += step * np.uint32(own[at[i] + step] <= column[i])
            for i in range(len(rows)):
                rows[i, feature] = scores[feature, at[i]]
