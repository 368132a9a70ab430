"""Indices of how well k clusters fit, in the space of the principal scores.

Here every patient has a label. An index that is undefined for a partition is NaN.
"""

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Ints, one_hot
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import derive_seed, generator
from subtype_assets.methods.space import (
    centres,
    squared_distances,
    subsample,
    within_squares,
)
from subtype_assets.methods.tiles import Tile, in_single_precision, squares_if_apart, upper_tiles

_REFERENCE_PATIENTS = 10_000
_GAP_DRAWS = 20
_PAC_DRAWS = 40
_NEIGHBOURS = 20


def silhouettes(scores: Floats, partitions: dict[int, Ints], seed: int) -> dict[int, Floats]:
    """Each patient's silhouette width (Rousseeuw 1987) in each partition; 0 for one who is alone.

    Above 10,000 patients, the mean distances are to a seeded sample of that many.
    """
    is_reference = np.zeros(len(scores), dtype=bool)
    is_reference[subsample(len(scores), _REFERENCE_PATIENTS, seed)] = True
    order = np.argsort(~is_reference, kind="stable")
    points = scores if is_reference.all() else scores[order]
    members = {k: (one_hot(at) * is_reference[:, None])[order] for k, at in partitions.items()}
    totals = {k: np.zeros_like(held) for k, held in members.items()}
    single = in_single_precision(points)
    for rows, columns in upper_tiles(len(points)):
        if rows.start >= _REFERENCE_PATIENTS:
            break
        distances = _distances((rows, columns), points, single)
        for k, held in members.items():
            totals[k][order[rows]] += distances @ held[columns]
            if rows != columns:
                totals[k][order[columns]] += distances.T @ held[rows]
    return {
        k: _widths(totals[k], members[k].sum(axis=0), labels, is_reference)
        for k, labels in partitions.items()
    }


def _distances(tile: Tile, points: Floats, single: Floats | None) -> Floats:
    rows, columns = tile
    squared = None if single is None else squares_if_apart(tile, single)
    if squared is None:
        origin = points[rows].mean(axis=0, dtype=np.float64)
        squared = squared_distances(points[rows] - origin, points[columns] - origin)
        if rows == columns:
            np.fill_diagonal(squared, 0)
    return np.sqrt(squared, out=squared).astype(np.float64, copy=False)


def _widths(totals: Floats, sizes: Floats, labels: Ints, is_reference: Bools) -> Floats:
    if np.count_nonzero(sizes) < 2:
        return np.full(len(labels), np.nan)
    own = np.arange(len(labels)), labels
    companions = sizes[labels] - is_reference
    inside = totals[own] / np.maximum(companions, 1)
    means = np.where(sizes > 0, totals / np.maximum(sizes, 1), np.inf)
    means[own] = np.inf
    outside = means.min(axis=1)
    widths = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300)
    return np.where(companions > 0, widths, 0.0)


def calinski_harabasz(scores: Floats, labels: Ints) -> float:
    """Between- over within-cluster variance; higher is better."""
    n, k = len(labels), len(np.unique(labels))
    within = within_squares(scores, labels)
    if k < 2 or within == 0:
        return float("nan")
    return float((n * scores.var(axis=0).sum() - within) / (k - 1) / (within / (n - k)))


def davies_bouldin(scores: Floats, labels: Ints) -> float:
    """The mean, over clusters, of the worst ratio of spread to distance; lower is better."""
    labels = np.unique(labels, return_inverse=True)[1]
    means = centres(scores, labels)
    if len(means) < 2:
        return float("nan")
    radii = np.linalg.norm(scores - means[labels], axis=1)
    spread = np.bincount(labels, radii) / np.bincount(labels)
    distances = np.sqrt(squared_distances(means, means))
    np.fill_diagonal(distances, np.inf)
    return float(np.mean(np.max((spread[:, None] + spread) / distances, axis=1)))


def gap_statistic(scores: Floats, labels: Ints, seed: int) -> tuple[float, float]:
    """Tibshirani's gap (higher is better) and its standard error.

    The reference sets are uniform over each score's range, and are clustered by k-means.
    """
    k, within = len(np.unique(labels)), within_squares(scores, labels)
    if within == 0:
        return float("nan"), float("nan")
    rng = generator(seed, "gap statistic")
    boxes = (rng.random(scores.shape) * np.ptp(scores, axis=0) for _ in range(_GAP_DRAWS))
    null = np.log([within_squares(box, kmeans(box, k, seed, 1)) for box in boxes])
    error = null.std(ddof=1) * np.sqrt(1 + 1 / _GAP_DRAWS)
    return float(null.mean() - np.log(within)), float(error)


def pac(scores: Floats, k: int, seed: int) -> float:
    """PAC: the share of pairs that k-means joins in 10 to 90% of resamples; lower is better."""
    n = len(scores)
    size = int(0.8 * n)
    if size <= k:
        return float("nan")
    members = np.zeros((n, _PAC_DRAWS, k), dtype=np.float32)
    for draw in range(_PAC_DRAWS):
        drawn = subsample(n, size, derive_seed(seed, "pac", draw))
        members[drawn, draw, kmeans(scores[drawn], k, derive_seed(seed, draw), 2)] = 1
    joined, present = members.reshape(n, -1), members.sum(axis=2)
    consensus = (joined @ joined.T / np.maximum(present @ present.T, 1))[np.triu_indices(n, 1)]
    return float(np.mean((consensus > 0.1) & (consensus <= 0.9)))


def eigengaps(scores: Floats) -> Floats:
    """Entry k - 1 is the gap after the k-th eigenvalue of the neighbour graph's Laplacian."""
    n = len(scores)
    if n < 2:
        return np.empty(0)
    distances = squared_distances(scores, scores)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, : np.clip(n // 10, 1, _NEIGHBOURS)]
    graph = np.zeros((n, n))
    np.put_along_axis(graph, nearest, 1, axis=1)
    graph += graph.T
    scale = graph.sum(axis=1) ** -0.5
    return np.diff(np.linalg.eigvalsh(np.eye(n) - graph * scale * scale[:, None]))
