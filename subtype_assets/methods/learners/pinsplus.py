"""PINSPlus (Nguyen et al. 2017, 2019): the partitions that survive noise, joined across views."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt
from scipy.spatial.distance import cdist

from subtype_assets.methods.arrays import Floats, Ints, cross_table, one_hot
from subtype_assets.methods.extension import choose_fitted
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.hierarchical import build_tree, cut
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import Geometry, Views

_AGREEING = 0.5  # the share of pairs on which all views agree
_NOISY_STARTS = 5

# The first stage's own number of groups, and its partition into any number.
Stage = tuple[int, Callable[[int], Ints]]


@dataclass(frozen=True, kw_only=True)
class PINSPlus(Learner):
    """Each view is cut into the number of groups, up to `most`, that best survives noise.

    The first stage joins those partitions. Where more groups are asked for than it finds, the
    second stage repeats it within the largest. With one view, or all `joined` into one as MOVICS
    does, noise only chooses k: at a given k the method is k-means on the leading `components`.
    """

    is_stochastic = False
    max_patients = 2000

    components: PositiveInt = 200
    starts: PositiveInt = 100
    perturbations: PositiveInt = 30
    most: Annotated[int, Field(ge=2)] = 5
    joined: bool = False

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        if self.joined or len(views) == 1:
            scores = views.leading_scores(self.components)
            return {k: kmeans(scores, k, seed, self.starts) for k in ks}
        return {k: self._in_stages(views, k, seed) for k in ks}

    def choose_k(self, views: Views, ks: Sequence[int], seed: int) -> int:
        views = views.subset(choose_fitted(views, False, self.max_patients, seed))
        if self.joined or len(views) == 1:
            return self._most_stable(views, ks, seed)[0]
        own = self._first_stage(views, seed)[0]
        return min(sorted(ks), key=lambda k: abs(k - own))

    def departures(self, views: int) -> str:
        if self.joined or views == 1:
            return (
                "PINSPlus ran on one matrix, where at a given k it is k-means on principal "
                "components; its perturbations choose k only if it is the only learner."
            )
        return (
            "PINSPlus was held to the study's k: its first stage was cut there, or its second "
            "stage applied to the largest groups until there were that many."
        )

    def _in_stages(self, views: Views, k: int, seed: int) -> Ints:
        labels, closed = np.zeros(views.n_patients, np.int64), set[int]()
        while (count := int(labels.max()) + 1) < k and len(closed) < count:
            largest = max(set(range(count)) - closed, key=np.bincount(labels).__getitem__)
            rows = np.flatnonzero(labels == largest)
            own, divide = self._first_stage(views.subset(rows), seed)
            parts = np.unique(divide(min(own, k - count + 1)), return_inverse=True)[1]
            labels[rows[parts > 0]] = count - 1 + parts[parts > 0]
            closed |= set() if parts.any() else {largest}
        return labels

    def _first_stage(self, views: Views, seed: int) -> Stage:
        def find() -> Stage:
            ks = range(2, min(self.most, views.n_patients) + 1)
            varied = [view for view in views if np.ptp(view.values, axis=0).any()]
            found = [self._most_stable(view, ks, seed)[1] for view in varied]
            return _join(np.array(found or [np.zeros(views.n_patients, np.int64)]), self.most)

        return views.share((self, seed), find)

    def _most_stable(self, view: Geometry, ks: Sequence[int], seed: int) -> tuple[int, Ints]:
        """The smallest k whose partition best survives noise, and that partition.

        Stability is the share of pairs of patients that stay together, or stay apart, when
        noise as large as the median feature's spread is added. Outcomes that recur weigh more.
        """
        scores = view.leading_scores(self.components)
        spread = np.median(view.values.std(axis=0, ddof=1))
        outcomes: dict[int, Counter[tuple[int, ...]]] = {k: Counter() for k in sorted(ks)}
        for draw in range(self.perturbations):
            noisy = scores + generator(seed, "perturb", draw).normal(0, spread, scores.shape)
            for k, counts in outcomes.items():
                counts[tuple(kmeans(noisy, k, seed + draw, _NOISY_STARTS).tolist())] += 1
        originals = {k: kmeans(scores, k, seed, self.starts) for k in outcomes}

        def stability(k: int) -> float:
            agreement = [_agreement(np.array([originals[k], own])) for own in outcomes[k]]
            return float(np.average(agreement, weights=np.square(list(outcomes[k].values()))))

        best = max(outcomes, key=stability)
        return best, originals[best]


def _join(partitions: Ints, most: int) -> Stage:
    """Views that mostly agree are cut where they all do; others, to agree with them most."""
    patterns = np.unique(partitions, axis=1, return_inverse=True)[1]
    if not patterns.any():
        return 1, lambda k: patterns
    ks = range(2, min(2 * most, patterns.max() + 1) + 1)
    if _agreement(partitions) >= _AGREEING:
        # Distances between the rows of the matrix "together in every view".
        rows = one_hot(patterns) * np.sqrt(np.bincount(patterns))
        tree = build_tree(cdist(rows, rows), "complete")
        jumps = np.diff(tree[:, 2], prepend=0)[::-1]
        return int(jumps[: len(ks)].argmax()) + 2, lambda k: cut(tree, k)
    apart = np.mean([own[:, None] != own for own in partitions], axis=0)
    tree, firsts = build_tree(apart, "average"), np.unique(patterns, return_index=True)[1]

    def best(k: int) -> tuple[float, Ints]:
        tried = _around_medoids(apart[firsts], k), cut(tree, k)
        return max(((_agreement(np.vstack([partitions, t])), t) for t in tried), key=lambda t: t[0])

    return max(ks, key=lambda k: best(k)[0]), lambda k: best(k)[1]


def _around_medoids(distances: Floats, k: int) -> Ints:
    """PAM, given the distances from each possible medoid to every patient."""

    def best_beside(others: list[int]) -> tuple[float, list[int]]:
        costs = np.minimum(distances, distances[others].min(axis=0, initial=np.inf)).sum(axis=1)
        return costs.min(), [*others, int(costs.argmin())]

    cost, medoids = best_beside([])
    while len(medoids) < k:
        cost, medoids = best_beside(medoids)
    while (swap := min(best_beside([m for m in medoids if m != out]) for out in medoids))[0] < cost:
        cost, medoids = swap
    return np.asarray(distances[medoids].argmin(axis=0))


def _agreement(partitions: Ints) -> float:
    """The share of pairs that all partitions put together, or all apart."""
    if len(partitions) == 2:  # Rand's index, without a table of patterns
        table = cross_table(*partitions)
        together = np.sum(table.sum(axis=0) ** 2) + np.sum(table.sum(axis=1) ** 2)
        return float(1 - (together - 2 * np.sum(table**2)) / partitions.shape[1] ** 2)
    patterns, sizes = np.unique(partitions, axis=1, return_counts=True)
    together = patterns[:, :, None] == patterns[:, None]
    return float(sizes @ (together == together[0]).all(axis=0) @ sizes / sizes.sum() ** 2)
