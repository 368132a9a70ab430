"""Robust locally weighted regression (Cleveland 1979), with the conventions of R's `lowess`.

statsmodels' lacks R's limits on the weights, so voom would leave limma's figures in the eighth
digit. Where a whole neighbourhood ties, it gives one point's value and not their mean.
"""

import numpy as np

from subtype_assets.methods.arrays import Floats

_ROBUST_ROUNDS = 3


def lowess(x: Floats, y: Floats, span: float) -> tuple[Floats, Floats]:
    """Knots about 1% of the range apart, and the curve there. It is linear between them."""
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    knots = _knots(np.unique(x))
    neighbours = min(max(int(span * len(x) + 1e-7), 2), len(x))
    kernels = [_kernel(np.abs(x - knot), neighbours) for knot in knots]
    trust: Floats = np.ones(len(x))
    for _ in range(_ROBUST_ROUNDS + 1):
        curve = np.array(
            [_level(x - knot, y, near * trust) for knot, near in zip(knots, kernels, strict=True)]
        )
        residuals = np.abs(y - np.interp(x, knots, curve))
        limit = 6 * np.median(residuals)
        if limit <= 1e-7 * residuals.mean():
            break
        trust = _taper(residuals / limit, 2)
    return knots, curve


def _knots(distinct: Floats) -> Floats:
    reach, chosen = 0.01 * np.ptp(distinct), [0]
    while chosen[-1] < len(distinct) - 1:
        furthest = int(np.searchsorted(distinct, distinct[chosen[-1]] + reach, "right")) - 1
        chosen.append(max(furthest, chosen[-1] + 1))
    return distinct[chosen]


def _kernel(distances: Floats, neighbours: int) -> Floats:
    radius = np.partition(distances, neighbours - 1)[neighbours - 1]
    return _taper(distances / radius, 3) if radius else (distances == 0).astype(np.float64)


def _taper(ratios: Floats, power: int) -> Floats:
    weights = (1 - np.minimum(ratios, 1) ** power) ** power
    return np.where(ratios <= 0.001, 1, np.where(ratios <= 0.999, weights, 0))


def _level(offsets: Floats, y: Floats, weights: Floats) -> float:
    """The weighted line's height at offset 0; level where the points are too close for a slope."""
    if not weights.any():
        return float(y[np.abs(offsets).argmin()])
    weights = weights / weights.sum()
    centre = weights @ offsets
    spread = weights @ (offsets - centre) ** 2
    if np.sqrt(spread) > 0.001 * (offsets[-1] - offsets[0]):
        weights = weights * (1 - centre * (offsets - centre) / spread)
    return float(weights @ y)
