"""The held-out gap test: is there a trough between clusters, in patients who did not place them?

Patients are dealt into folds. The clusters and the line between two of them are fitted without a
fold, whose patients are then placed on that line. Hartigan's dip is taken over all the places.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import chdtrc

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import derive_seed, generator
from subtype_assets.methods.selection.dip import dip_p_value
from subtype_assets.methods.space import centres, deal_folds

Pair = tuple[int, int]

# How the error rate is shared among the numbers of clusters tried.
_WEIGHTS = {2: 0.34, 3: 0.16, 4: 0.1, 5: 0.1, 6: 0.1, 7: 0.1, 8: 0.1}
_FOLDS = 5
_DEALS = 3
_STARTS = 4
_MIN_SIDE = 5
_OFF_THE_LINE = 2.0  # within-cluster standard deviations


def gap_p_value(scores: Floats, steps: Floats, seed: int) -> float:
    """The p-value for "no gap anywhere", adjusted for every line tried.

    For each k from 2 to 8, k-means runs on the k - 1 leading components, which is as many as k
    centres can span. Only neighbouring clusters are tested: the chord across a curved continuum
    is empty too. `steps` come from `coarseness.feature_steps`.
    """
    adjusted = [1.0]
    for k, weight in _WEIGHTS.items():
        if len(scores) >= 2 * _MIN_SIDE * k:
            p_values = _neighbour_p_values(scores[:, : k - 1], steps[:, : k - 1], k, seed)
            adjusted.append(_combined(p_values) / weight)
    return min(adjusted)


def _combined(p_values: list[float]) -> float:
    """Half of the error rate goes to the deepest trough, and half to Fisher's sum of them all.

    The sum finds many groups whose troughs are each too shallow to survive Bonferroni.
    """
    if len(p_values) < 2:
        return min(p_values, default=1.0)
    summed = chdtrc(2 * len(p_values), -2 * np.log(np.maximum(p_values, 1e-300)).sum())
    return 2 * min(min(p_values) * len(p_values), float(summed))


def border_p_values(scores: Floats, steps: Floats, labels: Ints, seed: int) -> dict[Pair, float]:
    """For each pair of given clusters, the p-value for "no gap between them", by Bonferroni."""
    pairs = list(combinations(np.unique(labels[labels != NO_LABEL]).tolist(), 2))
    scores, labels = scores[labels != NO_LABEL], labels[labels != NO_LABEL]
    if not pairs:
        return {}
    p_values = _cross_fit(scores, steps, labels, pairs, lambda train, _: labels[train], seed)
    return {pair: min(1.0, p * len(pairs)) for pair, p in zip(pairs, p_values, strict=True)}


def _neighbour_p_values(points: Floats, steps: Floats, k: int, seed: int) -> list[float]:
    labels = kmeans(points, k, seed, 2 * _STARTS)

    def recluster(train: Bools, fold_seed: int) -> Ints:
        return kmeans(points[train], k, fold_seed, _STARTS)

    pairs = _spanning_tree(centres(points, labels))
    return _cross_fit(points, steps, labels, pairs, recluster, derive_seed(seed, k))


def _spanning_tree(points: Floats) -> list[Pair]:
    """The edges of the minimum spanning tree, by Prim's method, each from its end joined first.

    SciPy's gives them in no such order, and takes two equal points for unlinked.
    """
    distances = cdist(points, points)
    joined, edges = [0], []
    while len(joined) < len(points):
        distances[:, joined] = np.inf
        row, nearest = divmod(int(distances[joined].argmin()), len(points))
        edges.append((joined[row], nearest))
        joined.append(nearest)
    return edges


def _cross_fit(
    points: Floats,
    steps: Floats,
    labels: Ints,
    pairs: Sequence[Pair],
    cluster: Callable[[Bools, int], Ints],
    seed: int,
) -> list[float]:
    """Each pair's median p-value over a few deals. `labels` only say which clusters are meant."""
    sizes = np.bincount(labels)
    meant = np.zeros((len(sizes), points.shape[1]))
    for label in np.flatnonzero(sizes):  # a median lies nearer a skewed cluster's mode
        meant[label] = np.median(points[labels == label], axis=0)
    p_values = np.ones((_DEALS, len(pairs)))
    for deal in range(_DEALS):
        rng = generator(seed, "gaps", deal)
        folds = deal_folds(np.zeros_like(labels), _FOLDS, rng)
        places: list[list[Floats]] = [[] for _ in pairs]
        for fold in np.unique(folds):
            train = folds != fold
            chart = _Chart.fit(points[train], cluster(train, derive_seed(seed, deal, int(fold))))
            anchors = meant @ chart.whitener
            match = cdist(anchors, chart.centres).argmin(axis=1)
            held_out, moves = points[~train] @ chart.whitener, steps @ chart.whitener
            for found, (a, b) in zip(places, pairs, strict=True):
                if match[a] != match[b] and min(sizes[a], sizes[b]) >= _MIN_SIDE:
                    pair = match[a], match[b]
                    found.append(chart.place(held_out, moves, pair, anchors[[a, b]], rng))
        p_values[deal] = [dip_p_value(np.concatenate(found)) if found else 1 for found in places]
    return list(np.median(p_values, axis=0).tolist())


@dataclass(frozen=True)
class _Chart:
    """Cluster centres, in coordinates where the pooled within-cluster covariance is the identity.

    The line through two centres there is Fisher's discriminant.
    """

    whitener: Floats
    centres: Floats

    @classmethod
    def fit(cls, points: Floats, labels: Ints) -> "_Chart":
        labels = np.unique(labels, return_inverse=True)[1]
        means = centres(points, labels)
        residuals = points - means[labels]
        variances, axes = np.linalg.eigh(residuals.T @ residuals / len(points))
        whitener = axes / np.sqrt(np.abs(variances) + 1e-3 * points.var(axis=0).mean() + 1e-100)
        return cls(whitener, means @ whitener)

    def place(
        self, points: Floats, steps: Floats, pair: Pair, anchors: Floats, rng: np.random.Generator
    ) -> Floats:
        """Places along the line through two centres, blurred by the coarsest feature's step.

        Other clusters would fill the trough, so each is cut away by a plane parallel to the line
        or, if it lies beyond an end, across it. What is left is convex, and a convex part of a
        log-concave cloud has unimodal projections. A cluster between the two is never cut away.

        The two `anchors` are placed at 0 and 1 in every fold. Otherwise an unsteady cluster, such
        as one of outliers, would shift each fold's patients apart and so make modes.
        """
        first, second = self.centres[list(pair)]
        half = float(np.linalg.norm(second - first)) / 2
        middle, direction = (first + second) / 2, (second - first) / (2 * half)
        points = points - middle
        places = points @ direction
        is_kept = np.ones(len(points), dtype=bool)
        for other in np.delete(self.centres, pair, axis=0) - middle:
            along = other @ direction
            offset = other - along * direction
            away = np.sqrt(offset @ offset)
            if abs(along) - half > away:
                is_kept &= places * np.sign(along) < (half + abs(along)) / 2
            elif away > _OFF_THE_LINE and other @ other > half**2:
                is_kept &= points @ offset < away**2 / 2
        blur = np.abs(steps @ direction).max(initial=0)
        blurred = places[is_kept] + rng.normal(0, blur, np.count_nonzero(is_kept))
        start, end = (anchors - middle) @ direction
        return (blurred - start) / (end - start)
