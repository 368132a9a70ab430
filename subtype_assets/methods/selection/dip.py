"""Hartigan and Hartigan's (1985) dip: how far a sample is from having one mode."""

import numpy as np
from numba import njit

from subtype_assets.methods.arrays import Floats, Ints

# Quantiles of sqrt(n) x dip in uniform samples, the unimodal law with the largest dips.
# `python -m benchmarks.validity dip_table` prints them.
NULL_SIZES = (10, 20, 40, 80, 160, 320, 500)
NULL_TAILS = (0.99, 0.9, 0.5, 0.2, 0.05, 0.01, 0.001, 0.0001)
_NULL_QUANTILES = np.array(
    [
        [0.1932, 0.2468, 0.3092, 0.3757, 0.441, 0.5038, 0.5713, 0.6306],
        [0.2126, 0.2541, 0.3282, 0.3954, 0.4699, 0.5386, 0.6237, 0.6747],
        [0.2201, 0.2644, 0.3421, 0.4116, 0.4914, 0.5681, 0.6559, 0.7528],
        [0.2263, 0.2715, 0.3525, 0.4244, 0.5074, 0.5838, 0.6791, 0.748],
        [0.2322, 0.2783, 0.3601, 0.4334, 0.519, 0.6012, 0.7011, 0.7851],
        [0.2362, 0.2828, 0.3654, 0.4398, 0.5273, 0.6103, 0.711, 0.7992],
        [0.2379, 0.2846, 0.368, 0.4434, 0.5309, 0.6159, 0.7166, 0.7986],
    ]
)


def dip(sample: Floats) -> float:
    """The largest distance from the sample's distribution function to the nearest unimodal one."""
    ordered = np.sort(sample.astype(np.float64))
    width = ordered[-1] - ordered[0]
    if width == 0:
        return 0.0
    # The hulls need distinct points; parting ties by a hair leaves the dip as it is.
    return _sorted_dip((ordered - ordered[0]) / width + 1e-14 * np.arange(len(ordered)))


def dip_p_value(sample: Floats) -> float:
    """The dip test's p-value, which errs on the high side in two ways.

    Past the table's last quantile, log p is continued as a straight line, though it truly bends
    down. And a sample of more than 500 is judged as if it held 500, so that no cohort is large
    enough to make a shallow trough significant. Between the table's quantiles, where log p is
    interpolated, it can be about a tenth too low.
    """
    n = min(len(sample), NULL_SIZES[-1])
    if n < NULL_SIZES[0]:
        return 1.0
    quantiles = [np.interp(np.log(n), np.log(NULL_SIZES), column) for column in _NULL_QUANTILES.T]
    log_tails = np.log(NULL_TAILS)
    statistic = np.sqrt(n) * dip(sample)
    slope = (log_tails[-1] - log_tails[-3]) / (quantiles[-1] - quantiles[-3])
    beyond = slope * max(0.0, statistic - quantiles[-1])
    return float(np.exp(np.interp(statistic, quantiles, log_tails, left=0.0) + beyond))


@njit(cache=True, nogil=True)
def _hull(x: Floats, low: int, high: int, side: int, knots: Ints, heights: Floats) -> int:
    """The lower (side 1) or upper (side -1) hull of the points (x[i], i), from `low` to `high`.

    Fills in its height at each point and its knots, and returns the number of knots.
    """
    count = 0
    for i in range(low, high + 1):
        while count >= 2:
            a, b = knots[count - 2], knots[count - 1]
            if side * ((i - a) * (x[b] - x[a]) - (b - a) * (x[i] - x[a])) > 0:
                break
            count -= 1
        knots[count] = i
        count += 1
    for knot in range(count - 1):
        a, b = knots[knot], knots[knot + 1]
        slope = (b - a) / (x[b] - x[a])
        for i in range(a, b):
            heights[i] = a + slope * (x[i] - x[a])
    heights[high] = high
    return count


@njit(cache=True, nogil=True)
def _sorted_dip(x: Floats) -> float:
    """Narrow the modal interval until the misfit outside it exceeds the room left inside."""
    n = len(x)
    lower, upper = np.empty(n), np.empty(n)
    lower_knots, upper_knots = np.empty(n, np.int64), np.empty(n, np.int64)
    low, high, misfit = 0, n - 1, 0.0
    while low < high:
        n_lower = _hull(x, low, high, 1, lower_knots, lower)
        n_upper = _hull(x, low, high, -1, upper_knots, upper)
        widest, room = low, 0.0
        # Only at an inner knot, so that the interval shrinks whatever the rounding.
        for knots in (lower_knots[1 : n_lower - 1], upper_knots[1 : n_upper - 1]):
            for i in knots:
                if upper[i] - lower[i] > room:
                    widest, room = i, upper[i] - lower[i]
        if room <= misfit + 1e-9:
            break
        new_low, new_high = low, high
        for knot in range(n_lower):
            if lower_knots[knot] <= widest:
                new_low = lower_knots[knot]
        for knot in range(n_upper - 1, -1, -1):
            if upper_knots[knot] >= widest:
                new_high = upper_knots[knot]
        for i in range(low, new_low + 1):
            misfit = max(misfit, i - lower[i])
        for i in range(new_high, high + 1):
            misfit = max(misfit, upper[i] - i)
        low, high = new_low, new_high
    return (misfit + 1) / (2 * n)
