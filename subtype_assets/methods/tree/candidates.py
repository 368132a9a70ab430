"""Many ways to cut patients in two, from mixtures whose groups share one covariance.

Such a mixture (Friedman and Rubin 1967) is the same in any linear coordinates, so it is blind to
how large a direction is, and sees only how well the groups are separated along it.
"""

import numpy as np
from numba import njit

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.selection.trough import deepest_trough

PRIOR_WEIGHT = 0.5  # how far a cut moves from the midpoint towards the smaller group

_FITS = 10
_MAX_GROUPS = 6
_KEPT = 12
_LEAST = 3
_ROUNDS = 10


def propose(whitened: Floats, spreads: Floats, rng: np.random.Generator) -> tuple[Bools, Floats]:
    """Distinct cuts, one a row, and a weight for each: its trough, and how often it was reached.

    `whitened` has orthonormal, centred columns, and `spreads` their sizes before whitening.
    Each group of each fitted mixture is set against the rest, and that cut is then polished.
    """
    n, d = whitened.shape
    groups = rng.integers(2, 2 + min(_MAX_GROUPS - 1, max(1, n // 10), d + 1), _FITS)
    # A third of the fits start from plain distances, and the others from whitened ones.
    metrics = np.where(np.arange(_FITS)[:, None] % 3 == 0, spreads**2, 1.0)
    seeds = rng.integers(n, size=(_FITS, _MAX_GROUPS))
    columns = np.ascontiguousarray(whitened.T * np.sqrt(n))
    cuts, (fits, troughs, counts) = _search(columns, groups, metrics, seeds, rng.random((n,)))
    best = np.argsort(-fits, kind="stable")[:_KEPT]
    return cuts[best], (troughs[best] + 0.1) * counts[best] ** 0.3


@njit(cache=True, nogil=True)
def _search(
    columns: Floats, groups: Ints, metrics: Floats, seeds: Ints, key: Floats
) -> tuple[Bools, Floats]:
    """`columns` is components by patients, with mean 0 and the identity as covariance."""
    d, n = columns.shape
    leverages = np.full(n, 1 / n)
    for j in range(d):
        for i in range(n):
            leverages[i] = min(leverages[i] + columns[j, i] ** 2 / n, 0.99)
    cuts = np.zeros((groups.sum(), n), np.bool_)
    found = np.zeros((3, len(cuts)))
    prints, side, places, count = np.zeros(len(cuts)), np.empty(n), np.empty(n), 0
    for fit, k in enumerate(groups):
        labels = _mixture(columns, k, metrics[fit], seeds[fit])
        for group in range(k if k > 2 else 1):
            for i in range(n):
                side[i] = labels[i] == group
            likelihood = _polish(columns, leverages, side, places)
            if likelihood == -np.inf:
                continue
            prints[count], at = 0, 0
            for i in range(n):
                cuts[count, i] = side[i] != side[0]
                prints[count] += key[i] * cuts[count, i]
            while prints[at] != prints[count]:
                at += 1
            if at == count:
                found[0, at], found[1, at] = likelihood, deepest_trough(places, _LEAST)[0]
                count += 1
            found[2, at] += 1
    return cuts[:count], found[:, :count]


@njit(cache=True, nogil=True, fastmath=True)
def _mixture(columns: Floats, k: int, metric: Floats, seeds: Ints) -> Ints:
    """Two rounds of k-means in `metric`, then classification EM.

    A fit by scikit-learn's `GaussianMixture` takes 60 times as long, and a tree makes about 10,000:
    the 37 cohorts with known classes would take over ten times as long.
    """
    d, n = columns.shape
    means, sizes, offsets = np.empty((k, d)), np.ones(k), np.zeros(k)
    for group in range(k):
        for j in range(d):
            means[group, j] = columns[j, seeds[group]]
    labels, slopes, merits = np.zeros(n, np.int64), np.empty((k, d)), np.empty((k, n))
    for turn in range(2 + _ROUNDS):
        for group in range(k):
            for j in range(d):
                slopes[group, j] = means[group, j] * (metric[j] if turn < 2 else 1.0)
        if turn >= 2:
            _times_precision(slopes, means, sizes / n)
        for group in range(k):
            offsets[group] = np.log(max(sizes[group], 1e-9)) if turn >= 2 else 0.0
            for j in range(d):
                offsets[group] -= slopes[group, j] * means[group, j] / 2
            merits[group] = offsets[group]
            for j in range(d):
                for i in range(n):
                    merits[group, i] += slopes[group, j] * columns[j, i]
        moved = 0
        sizes[:] = 0
        for i in range(n):
            best = 0
            for group in range(1, k):
                best = group if merits[group, i] > merits[best, i] else best
            moved += best != labels[i]
            labels[i] = best
            sizes[best] += 1
        if turn >= 2 and not moved:
            break
        means[:] = 0
        for i in range(n):
            part = 1 / sizes[labels[i]]
            for j in range(d):
                means[labels[i], j] += columns[j, i] * part
    return labels


@njit(cache=True, nogil=True, fastmath=True)
def _times_precision(rows: Floats, means: Floats, shares: Floats) -> None:
    """Multiply `rows`, which equal `means`, by the inverse of the covariance within groups.

    That covariance is the identity less one term for each group, so Sherman and Morrison's
    formula inverts it group by group.
    """
    k, d = rows.shape
    own = np.empty(d)
    for group in range(k):
        left = 1.001
        for j in range(d):
            own[j] = rows[group, j]
            left -= shares[group] * own[j] * means[group, j]
        for other in range(k):
            along = 0.0
            for j in range(d):
                along += rows[other, j] * means[group, j]
            for j in range(d):
                rows[other, j] += own[j] * along * shares[group] / max(left, 1e-3)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _polish(columns: Floats, leverages: Floats, side: Floats, places: Floats) -> float:
    """Move patients between the sides (0 and 1) of Fisher's line; give the log likelihood.

    Each is placed by the line that the others give, or a cut would hold on to whoever it has.
    """
    d, n = columns.shape
    likelihood = -np.inf
    for _ in range(_ROUNDS):
        size = side.sum()
        if min(size, n - size) < 2:
            return -np.inf
        share = size / n
        places[:] = share
        for j in range(d):
            slope = 0.0
            for i in range(n):
                slope += columns[j, i] * side[i]
            for i in range(n):
                places[i] += columns[j, i] * (slope / n)
        low = high = 0.0
        for i in range(n):
            places[i] = (places[i] - leverages[i] * side[i]) / (1 - leverages[i])
            low += places[i] * (1 - side[i])
            high += places[i] * side[i]
        low, high, within = low / (n - size), high / size, 1e-9
        if high - low < 1e-3:
            return -np.inf
        for i in range(n):
            places[i] = (places[i] - low) / (high - low)
            within += (places[i] - side[i]) ** 2 / n
        likelihood = np.log(1 + share * (1 - share) / within) / 2
        likelihood += share * np.log(share) + (1 - share) * np.log(1 - share)
        cut, moved = 0.5 + PRIOR_WEIGHT * within * np.log((1 - share) / share), 0
        for i in range(n):
            moved += side[i] != (places[i] > cut)
            side[i] = places[i] > cut
        if not moved:
            break
    return likelihood if _LEAST <= side.sum() <= n - _LEAST else -np.inf
