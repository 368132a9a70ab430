"""PINSPlus (Nguyen et al. 2019): k-means on principal scores, and its choice of k."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from subtype_assets.methods.agreement import cross_table
from subtype_assets.methods.arrays import Ints
from subtype_assets.methods.extension import choose_fitted
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.kmeans import KMeans, kmeans
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import Views


@dataclass(frozen=True, kw_only=True)
class PINSPlus(Learner):
    """At a given k nothing is perturbed: this is k-means on the leading `components`."""

    is_stochastic = False
    max_patients = 2000

    components: PositiveInt = 200
    starts: PositiveInt = 100

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        scores = views.leading_scores(self.components)
        return {k: kmeans(scores, k, seed, self.starts) for k in ks}

    def choose_k(
        self, views: Views, ks: Sequence[int], seed: int, perturbations: int = 50
    ) -> tuple[int, dict[int, float]]:
        """The smallest k whose partition best survives noise, and each k's stability.

        Stability is the share of pairs of patients that stay together, or stay apart, when
        noise as large as the median feature's spread is added. Outcomes that recur weigh more.
        """
        views = views.take(choose_fitted(views, False, self.max_patients, seed))
        scores = views.leading_scores(self.components)
        spread = np.median(views.values.std(axis=0, ddof=1))
        outcomes: dict[int, Counter[tuple[int, ...]]] = {k: Counter() for k in ks}
        for draw in range(perturbations):
            noisy = scores + generator(seed, "perturb", draw).normal(0, spread, scores.shape)
            for k, labels in KMeans().cluster(Views.of({"noisy": noisy}), ks, seed + draw).items():
                outcomes[k][tuple(labels.tolist())] += 1
        stability = {}
        for k, counts in outcomes.items():
            original = kmeans(scores, k, seed, self.starts)
            agreement = [_rand_index(original, np.array(outcome)) for outcome in counts]
            stability[k] = float(np.average(agreement, weights=np.square(list(counts.values()))))
        return max(sorted(ks), key=lambda k: stability[k]), stability


def _rand_index(first: Ints, second: Ints) -> float:
    table = cross_table(first, second)
    together = np.sum(table.sum(axis=0) ** 2) + np.sum(table.sum(axis=1) ** 2)
    return float(1 - (together - 2 * np.sum(table**2)) / len(first) ** 2)
