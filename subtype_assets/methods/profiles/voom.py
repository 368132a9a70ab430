"""voom (Law 2014): moderated t on log counts, each weighted by its expected precision."""

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.profiles.counts import Libraries
from subtype_assets.methods.profiles.groups import GroupMoments, stack
from subtype_assets.methods.profiles.lowess import lowess
from subtype_assets.methods.profiles.moderated import t_tests

_SPAN = 0.5
_BLOCK = 30_000


def voom(counts: Floats, labels: Ints, pairwise: bool = False) -> pd.DataFrame:
    """limma's voom: the moderated t-test of raw counts, with precision weights.

    The weights come from the model of all groups, and serve every comparison.

    Parameters
    ----------
    counts
        Raw counts, patients by genes.
    labels
        Each patient's group, from 0; -1 leaves the patient out.
    pairwise
        Compare every two groups, and not each with the rest.

    Returns
    -------
    DataFrame
        As from `moderated_t`, for the expressed genes.

    Examples
    --------
    >>> voom(counts, labels).query("group == 1 and log2_fold_change > 1.5")["feature"].tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    """
    libraries = Libraries.of(counts, labels)
    if not libraries.is_testable:
        return stack([])
    n, sizes = len(libraries.codes), np.bincount(libraries.codes)
    depths = np.log2((libraries.sizes + 1) / 1e6)
    plain = _summarise(libraries, depths)
    deviations = np.sqrt(plain.squares.sum(axis=0) / (n - len(sizes)))
    trend = plain.means, *variance_trend(sizes @ plain.means / n + depths.mean(), deviations)
    return t_tests(_summarise(libraries, depths, trend), libraries.features, pairwise)


def variance_trend(log_counts: Floats, deviations: Floats) -> tuple[Floats, Floats]:
    """Knots of mean log count, and the square root of the standard deviation at each."""
    knots, curve = lowess(log_counts, np.sqrt(deviations), _SPAN)
    return knots, np.maximum(curve, 1e-3)


def _summarise(
    libraries: Libraries, depths: Floats, trend: tuple[Floats, Floats, Floats] | None = None
) -> GroupMoments:
    """Group moments of log2 CPM; weighted if given the plain means, knots and curve."""
    totals, means, squares = np.empty((3, len(libraries.groups), len(libraries.features)))
    for group, patients in enumerate(libraries.members):
        own = depths[patients]
        for genes in blocks(len(libraries.features), len(own), _BLOCK):
            logs = np.add(libraries.counts[genes, patients], 0.5, dtype=np.float64)
            np.log2(logs, out=logs)
            logs -= own
            if trend is None:
                weights = np.ones((1, len(own)))
            else:
                weights = np.interp(trend[0][group, genes, None] + own, trend[1], trend[2])
                weights *= weights
                weights *= weights
                np.reciprocal(weights, out=weights)
            totals[group, genes] = weights.sum(axis=1)
            means[group, genes] = np.vecdot(weights, logs) / totals[group, genes]
            logs -= means[group, genes, None]
            squares[group, genes] = np.vecdot(weights, np.square(logs, out=logs))
    counts = np.broadcast_to(np.bincount(libraries.codes)[:, None], totals.shape)
    return GroupMoments(libraries.groups, counts, totals, means, squares)
