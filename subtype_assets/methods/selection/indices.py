"""Indices of how well k clusters fit, in the space of the principal scores.

Here every patient has a label. An index that is undefined for a partition is NaN.
"""

import numpy as np
from sklearn.metrics import (
    calinski_harabasz_score,
    davies_bouldin_score,
    euclidean_distances,
    silhouette_samples,
)

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import derive_seed, generator
from subtype_assets.methods.space import subsample, within_squares

_GAP_DRAWS = 20
_PAC_DRAWS = 40
_NEIGHBOURS = 20


def silhouettes(scores: Floats, partitions: dict[int, Ints]) -> dict[int, Floats]:
    """Each patient's silhouette width in each partition; 0 for one who is alone."""
    distances = euclidean_distances(scores)
    return {
        k: silhouette_samples(distances, labels, metric="precomputed")
        if _is_divided(labels)
        else np.full(len(labels), np.nan)
        for k, labels in partitions.items()
    }


def calinski_harabasz(scores: Floats, labels: Ints) -> float:
    """Between- over within-cluster variance; higher is better."""
    is_defined = _is_divided(labels) and within_squares(scores, labels) > 0
    return float(calinski_harabasz_score(scores, labels)) if is_defined else float("nan")


def davies_bouldin(scores: Floats, labels: Ints) -> float:
    """The mean, over clusters, of the worst ratio of spread to distance; lower is better."""
    return float(davies_bouldin_score(scores, labels)) if _is_divided(labels) else float("nan")


def _is_divided(labels: Ints) -> bool:
    return 1 < len(np.unique(labels)) < len(labels)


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
    distances = euclidean_distances(scores, squared=True)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, : np.clip(n // 10, 1, _NEIGHBOURS)]
    graph = np.zeros((n, n))
    np.put_along_axis(graph, nearest, 1, axis=1)
    graph += graph.T
    scale = graph.sum(axis=1) ** -0.5
    return np.diff(np.linalg.eigvalsh(np.eye(n) - graph * scale * scale[:, None]))
