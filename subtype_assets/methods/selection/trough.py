"""The evidence for a trough between two groups of patients on a line.

Where a density has one mode, no stretch is thinner than both a stretch to its left and one to its
right. So the patients in a middle window are counted against those in the thinner of two side
windows, by the binomial likelihood ratio. Unlike Hartigan's dip, this can show a group of ten
beside a group of ten thousand.
"""

import numpy as np
from numba import njit

from subtype_assets.methods.arrays import Floats

# A trough must be this much thinner than its sides, so that no cohort is large enough to make a
# shallow one significant.
DEPTH = 0.75

_BINS = 128  # between the two groups' means
_MARGIN = 192  # beyond each mean
_SIDE_WIDTHS = (8, 12, 18, 26, 38, 56)
_MIDDLE_WIDTHS = (12, 18, 26, 38, 56, 80, 104)
# The price of trying all those windows, and of the search for the line.
# `python -m benchmarks.discovery trough null` checks it.
_WINDOWS = 10.0


def trough_p_value(places: Floats, least: int) -> float:
    """For "no trough near the middle", where the groups' means were put at 0 and 1 beforehand."""
    return float(min(1.0, _WINDOWS * np.exp(-min(deepest_trough(places, least)[0], 690))))


@njit(cache=True, nogil=True)
def deepest_trough(places: Floats, least: int) -> tuple[float, float]:
    """The largest log likelihood ratio, and where, of troughs with `least` patients each side."""
    size = _BINS + 2 * _MARGIN
    below = np.zeros(size + 1)
    for place in places:
        at = place * _BINS + _MARGIN
        if 0 <= at < size:
            below[int(at) + 1] += 1
    for edge in range(size):
        below[edge + 1] += below[edge]
    best, where = 0.0, 0.5
    left, right = np.zeros(size + 1), np.zeros(size + 1)
    for side in _SIDE_WIDTHS:
        left[side - 1] = right[size - side + 1] = 0
        for edge in range(side, size + 1):
            left[edge] = max(left[edge - 1], below[edge] - below[edge - side])
            start = size - edge
            right[start] = max(right[start + 1], below[start + side] - below[start])
        for middle in _MIDDLE_WIDTHS:
            if 3 * middle < 2 * side:
                continue
            share = DEPTH * middle / (DEPTH * middle + side)
            for centre in range(_MARGIN + _BINS // 4, _MARGIN + 3 * _BINS // 4 + 1, side // 4):
                start, end = centre - middle // 2, centre + middle // 2
                inside, beside = below[end] - below[start], min(left[start], right[end])
                both = inside + beside
                if inside >= share * both or min(below[start], below[size] - below[end]) < least:
                    continue
                ratio = beside * np.log(beside / (both * (1 - share)))
                ratio += inside * np.log(inside / (both * share)) if inside else 0.0
                if ratio > best:
                    best, where = ratio, (centre - _MARGIN) / _BINS
    return best, where
