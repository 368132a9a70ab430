"""voom (Law 2014): moderated t on log counts, each weighted by its expected precision."""

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats, Ints, one_hot
from subtype_assets.methods.prepare.blocks import blocks
from subtype_assets.methods.profiles.counts import Libraries
from subtype_assets.methods.profiles.groups import GroupMoments, stack
from subtype_assets.methods.profiles.lowess import lowess
from subtype_assets.methods.profiles.moderated import t_tests

_SPAN = 0.5


def voom(counts: Floats, labels: Ints, pairwise: bool = False) -> pd.DataFrame:
    """As `moderated_t`, for the expressed genes of raw counts.

    The weights come from the model of all groups, and serve every comparison.
    """
    libraries = Libraries.of(counts, labels)
    if not libraries.is_testable:
        return stack([])
    n, sizes = len(libraries.codes), np.bincount(libraries.codes)
    depths = np.log2((libraries.sizes + 1) / 1e6)
    plain = _summarise(libraries, depths)
    deviations = np.sqrt(plain.squares.sum(axis=0) / (n - len(sizes)))
    knots, curve = lowess(sizes @ plain.means / n + depths.mean(), np.sqrt(deviations), _SPAN)
    trend = plain.means, knots, np.maximum(curve, 1e-3)
    return t_tests(_summarise(libraries, depths, trend), libraries.features, pairwise)


def _summarise(
    libraries: Libraries, depths: Floats, trend: tuple[Floats, Floats, Floats] | None = None
) -> GroupMoments:
    """Group moments of log2 CPM; weighted if given the plain means, knots and curve."""
    codes, members = libraries.codes, one_hot(libraries.codes)
    totals, means, squares = np.empty((3, len(libraries.features), len(libraries.groups)))
    for genes in blocks(len(libraries.features), len(codes), 100_000):
        logs = np.log2(libraries.counts[genes].astype(np.float64) + 0.5) - depths
        if trend is None:
            weights = np.ones(logs.shape)
        else:
            fitted = trend[0].T[genes].take(codes, axis=1) + depths
            weights = 1 / np.square(np.square(np.interp(fitted, trend[1], trend[2])))
        totals[genes] = weights @ members
        means[genes] = (weights * logs) @ members / totals[genes]
        squares[genes] = (weights * (logs - means[genes].take(codes, axis=1)) ** 2) @ members
    counts = np.broadcast_to(np.bincount(codes), totals.shape)
    return GroupMoments(libraries.groups, counts.T, totals.T, means.T, squares.T)
