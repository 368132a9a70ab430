"""NEMO (Rappoport and Shamir 2019): neighbour graphs, averaged over each pair's shared views."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.spectral import affinity, cuts, nearest_neighbours
from subtype_assets.methods.views import View, Views


@dataclass(frozen=True, kw_only=True)
class NEMO(Learner):
    """Uses patients who lack a view. By default `neighbours` is a sixth of a view's patients."""

    is_stochastic = False
    takes_partial_views = True

    neighbours: PositiveInt | None = None

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        return cuts(self.network(views), ks)

    def network(self, views: Views) -> Floats:
        """Similarity between patients. A pair with no view in common gets the mean of the rest."""
        n = views.n_patients
        total, shared = np.zeros((n, n)), np.zeros((n, n), dtype=np.int16)
        for view in views:
            if view.shape[0] > 1:
                pairs = slice(None) if view.present.all() else np.ix_(view.present, view.present)
                total[pairs] += self._graph(view)
                shared[pairs] += 1
        total /= np.maximum(shared, 1)
        known = total[np.tril(shared, -1) > 0]
        total[shared == 0] = known.mean() if len(known) else 1.0
        return total

    def _graph(self, view: View) -> Floats:
        count = self.neighbours or max(2, round(view.shape[0] / 6))
        kernel = affinity(view.squared_distances, count)
        kernel *= nearest_neighbours(kernel, count)
        kernel /= kernel.sum(axis=1, keepdims=True)
        return kernel + kernel.T
