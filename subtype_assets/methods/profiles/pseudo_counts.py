"""Negative binomial counts moved to one library size by matching quantiles.

After Robinson and Smyth 2008. Matrices here are genes by patients, and dispersions a column.
"""

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from scipy.special import gammainc, gammaincc, gammainccinv, gammaincinv

from subtype_assets.methods.arrays import Floats

_COUNT_NODES = 9
_SIZE_NODES = 5


def fitted_rates(counts: Floats, sizes: Floats, dispersions: Floats) -> Floats:
    """Each gene's maximum-likelihood reads per unit of library size, as a column."""
    rates = counts.sum(axis=1, keepdims=True) / sizes.sum()
    for _ in range(100):
        weights = 1 / (1 + dispersions * rates * sizes)
        previous = rates
        rates = (np.einsum("ij,ij->i", weights, counts) / (weights @ sizes))[:, None]
        if (np.abs(rates - previous) <= 1e-8 * rates).all():
            break
    return rates


def pseudo_counts(counts: Floats, sizes: Floats, target: float, dispersions: Floats) -> Floats:
    """The mean of the quantile matches of a normal and of a gamma with the counts' moments."""
    rates = np.maximum(fitted_rates(counts, sizes, dispersions), 1e-14 / target)
    source, goal = rates * sizes, rates * target
    stretch = np.sqrt(goal * (1 + dispersions * goal) / (source * (1 + dispersions * source)))
    normal = goal + (counts - source) * stretch
    if len(sizes) <= _COUNT_NODES * _SIZE_NODES:
        return (normal + _gamma_match(counts, source, goal, dispersions)) / 2
    return (normal + _interpolated_match(counts, sizes, rates, goal, dispersions)) / 2


def _gamma_match(counts: Floats, source: Floats, goal: Floats, dispersions: Floats) -> Floats:
    source_scale, goal_scale = 1 + dispersions * source, 1 + dispersions * goal
    x, old, new = np.broadcast_arrays(
        counts / source_scale, source / source_scale, goal / goal_scale
    )
    high = x >= old
    tails, matched = np.empty((2, *x.shape))
    tails[high], tails[~high] = gammaincc(old[high], x[high]), gammainc(old[~high], x[~high])
    matched[high] = gammainccinv(new[high], tails[high])
    matched[~high] = gammaincinv(new[~high], tails[~high])
    # Where the tail underflows, match the Wilson-Hilferty cube roots, which are near normal.
    far = (tails < 1e-300) & (x > 0)
    x, old, new = x[far], old[far], new[far]
    deviates = (np.cbrt(x / old) - 1 + 1 / (9 * old)) * np.sqrt(old / new)
    matched[far] = new * np.maximum(deviates + 1 - 1 / (9 * new), 0) ** 3
    return matched * goal_scale


def _interpolated_match(
    counts: Floats, sizes: Floats, rates: Floats, goal: Floats, dispersions: Floats
) -> Floats:
    """A gene's match is smooth in log count and log size: a small grid serves every patient."""
    positive = counts > 0
    highest = np.maximum(counts.max(axis=1, keepdims=True), 1e-9)
    logs = np.log(np.where(positive, counts, highest))
    count_nodes, count_at, count_solver = _grid(logs, _COUNT_NODES)
    size_nodes, size_at, size_solver = _grid(np.log(sizes)[None], _SIZE_NODES)
    sources = (rates * size_nodes)[:, None]
    exact = _gamma_match(count_nodes[..., None], sources, goal[..., None], dispersions[..., None])
    coefficients = count_solver @ np.log(np.maximum(exact, 1e-300)) @ size_solver.T
    powers = polynomial.polyvander(size_at[0], _SIZE_NODES - 1).T
    matched, term = np.zeros((2, *counts.shape))
    for degree in reversed(range(_COUNT_NODES)):  # Horner's rule
        matched *= count_at
        matched += np.matmul(coefficients[:, degree], powers, out=term)
    return np.exp(matched, out=matched) * positive


def _grid(logs: Floats, nodes: int) -> tuple[Floats, Floats, Floats]:
    """Chebyshev nodes over each row's range, the row on [-1, 1], and values-to-coefficients."""
    low, high = logs.min(axis=1, keepdims=True), logs.max(axis=1, keepdims=True)
    centre, radius = (low + high) / 2, np.maximum((high - low) / 2, 1e-6)
    points = chebyshev.chebpts1(nodes)
    solver = np.linalg.inv(polynomial.polyvander(points, nodes - 1))
    return np.exp(centre + radius * points), (logs - centre) / radius, solver
