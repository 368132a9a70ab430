"""Similarity network fusion (Wang et al. 2014)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.sparse import csr_array

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.spectral import affinity, cuts
from subtype_assets.methods.views import Views


@dataclass(frozen=True, kw_only=True)
class SNF(Learner):
    """Similarity network fusion.

    Each view's network diffuses along the others' neighbours; the mean network is cut. MOVICS uses
    30 neighbours and `squared` distances. With one view nothing is fused.

    Parameters
    ----------
    neighbours
        The size of each patient's neighbourhood.
    sigma
        The kernel's width, relative to the distances within neighbourhoods.
    iterations
        Rounds of diffusion.
    squared
        Whether the kernel is given squared distances.

    Examples
    --------
    >>> two_views = {"mrna": values[:, ::2], "protein": values[:, 1::2]}
    >>> np.bincount(LearnerClustering(SNF(neighbours=10)).fit_predict(two_views))
    array([36, 24])
    """

    is_stochastic = False
    max_patients = 2000

    neighbours: PositiveInt = 20
    sigma: PositiveFloat = 0.5
    iterations: PositiveInt = 20
    squared: bool = False

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        return cuts(self.network(views), ks)

    def network(self, views: Views) -> Floats:
        """The fused similarity between patients."""
        power = 1.0 if self.squared else 0.5
        networks = [
            _normalise(affinity(view.squared_distances**power, self.neighbours, self.sigma))
            for view in views
        ]
        if len(networks) == 1:
            return networks[0]
        local = [_strongest(network, self.neighbours) for network in networks]
        for _ in range(self.iterations):
            total = sum(networks[1:], networks[0])
            # `_normalise` ignores scale, so the sum of the other views serves as their mean.
            networks = [
                _normalise(steps @ (steps @ (total - network)).T)
                for steps, network in zip(local, networks, strict=True)
            ]
        return _normalise(sum(networks[1:], networks[0]))


def _normalise(network: Floats) -> Floats:
    """Give half of each row's weight to the patient and half to the others. Alters its input."""
    np.fill_diagonal(network, 0)
    network /= 4 * np.maximum(network.sum(axis=1, keepdims=True), 1e-300)
    np.fill_diagonal(network, 0.25)
    return network + network.T


def _strongest(network: Floats, count: int) -> Any:
    """Each row's largest entries, scaled to sum to 1, as a sparse matrix."""
    columns = np.argsort(network, axis=1, kind="stable")[:, -count:]
    weights = np.take_along_axis(network, columns, axis=1)
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.arange(len(network) + 1) * columns.shape[1]
    return csr_array((weights.ravel(), columns.ravel(), starts), shape=network.shape)
