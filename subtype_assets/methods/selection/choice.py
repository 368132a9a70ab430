"""The number of subtypes: one default rule, and the usual indices side by side.

Both take principal scores and {k: labels}, with a label for every patient. Neither sees outcomes.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.selection import indices
from subtype_assets.methods.selection.thresholds import DISTINCT, default_min_size
from subtype_assets.methods.space import centres, subsample

_TIDYING_ROUNDS = 5
_RULE_PATIENTS = 2000
_RESAMPLED_PATIENTS = 500
_RESAMPLED_COMPONENTS = 20


def choose_k(
    scores: Floats, partitions: dict[int, Ints], seed: int, min_size: int | None = None
) -> int:
    """The largest k whose clusters are all distinct or, if there is none, the best silhouette.

    A k is passed over if it has fewer than k clusters of `min_size`; if every k is, the smallest
    is taken. Clusters are distinct when their `separation` is at least 4.
    """
    least = default_min_size(len(scores)) if min_size is None else min_size
    allowed = [k for k in sorted(partitions) if _smallest(partitions[k], k) >= least]
    if len(allowed) < 2:
        return min(allowed or partitions)
    if distinct := [k for k in allowed if separation(scores, partitions[k]) >= DISTINCT]:
        return max(distinct)
    chosen = subsample(len(scores), _RULE_PATIENTS, seed)
    widths = indices.silhouettes(scores[chosen], {k: partitions[k][chosen] for k in allowed})
    return max(allowed, key=lambda k: np.nan_to_num(widths[k].mean(), nan=-1))


def separation(scores: Floats, labels: Ints) -> float:
    """How far apart the two closest clusters are, in their standard deviations along their line.

    It uses the k - 1 leading components: with more, noise alone parts any two groups. The clusters
    are taken as drawn or as tidied, whichever lie further apart.
    """
    names, labels = np.unique(labels, return_inverse=True)
    points = scores[:, : len(names) - 1]
    return max(_closest(points, labels), _closest(points, _tidied(points, labels, len(names))))


def _closest(points: Floats, labels: Ints) -> float:
    clusters = [points[labels == label] for label in np.unique(labels)]
    distances = []
    for first, second in combinations(clusters, 2):
        line = first.mean(axis=0) - second.mean(axis=0)
        spread = np.sqrt((np.var(first @ line) + np.var(second @ line)) / 2)
        distances.append(float(line @ line / max(spread, 1e-100)))
    return min(distances, default=float("nan"))


def _tidied(points: Floats, labels: Ints, k: int) -> Ints:
    """Move strays to the nearest centre, for as long as each cluster keeps most of its patients.

    Among many noisy features learners misplace a few patients, who widen a cluster enough to hide
    that it is distinct.
    """
    tidied = labels
    for _ in range(_TIDYING_ROUNDS):
        moved = cdist(points, centres(points, tidied)).argmin(axis=1)
        if np.any(2 * np.bincount(labels[moved == labels], minlength=k) <= np.bincount(labels)):
            break
        tidied = moved
    return tidied


def compare_k(scores: Floats, partitions: dict[int, Ints], seed: int) -> pd.DataFrame:
    """One row per k.

    The columns are k, smallest (the smallest cluster's size), separation, silhouette,
    calinski_harabasz, davies_bouldin, gap, gap_error, pac and eigengap. The last four use the 20
    leading components of at most 500 patients; pac and eigengap do not depend on the labels.
    """
    widths = indices.silhouettes(scores, partitions)
    chosen = subsample(len(scores), _RESAMPLED_PATIENTS, seed)
    leading = scores[chosen, :_RESAMPLED_COMPONENTS]
    eigengaps = indices.eigengaps(leading)
    rows = []
    for k, labels in sorted(partitions.items()):
        gap, gap_error = indices.gap_statistic(leading, labels[chosen], seed)
        rows.append(
            {
                "k": k,
                "smallest": _smallest(labels, k),
                "separation": separation(scores, labels),
                "silhouette": widths[k].mean(),
                "calinski_harabasz": indices.calinski_harabasz(scores, labels),
                "davies_bouldin": indices.davies_bouldin(scores, labels),
                "gap": gap,
                "gap_error": gap_error,
                "pac": indices.pac(leading, k, seed),
                "eigengap": eigengaps[k - 1] if k <= len(eigengaps) else np.nan,
            }
        )
    return pd.DataFrame(rows)


def _smallest(labels: Ints, k: int) -> int:
    return int(np.bincount(labels, minlength=k).min())
