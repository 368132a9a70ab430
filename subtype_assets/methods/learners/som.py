"""Cluster the nodes of a self-organising map; each patient follows the nearest node."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from minisom import MiniSom
from pydantic import PositiveInt

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.hierarchical import Hierarchical
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.learners.spectral import Spectral
from subtype_assets.methods.seeds import derive_seed
from subtype_assets.methods.views import Views


@dataclass(frozen=True, kw_only=True)
class _SOM(Learner):
    """The map is trained on `components` principal scores, for `epochs` passes."""

    components: PositiveInt = 50
    epochs: PositiveInt = 5

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        sides = {k: ceil(sqrt(max(5 * sqrt(views.n_patients), 4 * k))) for k in ks}
        labels: dict[int, Ints] = {}
        for side in set(sides.values()):
            nodes, winners = self._map(views, side, seed)
            wanted = {k: min(k, len(nodes)) for k in ks if sides[k] == side}
            found = self._cluster_nodes(nodes, np.bincount(winners), list(wanted.values()), seed)
            labels |= {k: found[possible][winners] for k, possible in wanted.items()}
        return labels

    def _map(self, views: Views, side: int, seed: int) -> tuple[Floats, Ints]:
        scores = views.share(
            ("leading_scores", self.components), lambda: views.leading_scores(self.components)
        )
        return views.share(
            ("som", self.components, self.epochs, side, seed),
            lambda: train_map(scores, side, self.epochs, seed),
        )

    def _cluster_nodes(
        self, nodes: Floats, sizes: Ints, ks: Sequence[int], seed: int
    ) -> dict[int, Ints]:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class SOMKMeans(_SOM):
    """k-means on a map's nodes, each weighted by its patients."""

    def _cluster_nodes(
        self, nodes: Floats, sizes: Ints, ks: Sequence[int], seed: int
    ) -> dict[int, Ints]:
        return {k: kmeans(nodes, k, seed, weights=sizes.astype(np.float64)) for k in ks}


@dataclass(frozen=True, kw_only=True)
class SOMHierarchical(_SOM):
    """Ward's tree on a map's nodes."""

    def _cluster_nodes(
        self, nodes: Floats, sizes: Ints, ks: Sequence[int], seed: int
    ) -> dict[int, Ints]:
        return Hierarchical().cluster(Views.of({"nodes": nodes}), ks, seed)


@dataclass(frozen=True, kw_only=True)
class SOMSpectral(_SOM):
    """Spectral clustering of a map's nodes."""

    def _cluster_nodes(
        self, nodes: Floats, sizes: Ints, ks: Sequence[int], seed: int
    ) -> dict[int, Ints]:
        return Spectral(neighbours=10).cluster(Views.of({"nodes": nodes}), ks, seed)


def train_map(points: Floats, side: int, epochs: int, seed: int) -> tuple[Floats, Ints]:
    """The nodes of a square map that win any patient, and each patient's node among those."""
    som = MiniSom(side, side, points.shape[1], sigma=side / 4, random_seed=derive_seed(seed, "som"))
    som.random_weights_init(points)
    som.train(points, epochs * len(points), random_order=True)
    nodes = som.get_weights().reshape(side * side, -1)
    nearest = ((nodes**2).sum(axis=1) - 2 * points @ nodes.T).argmin(axis=1)
    used, winners = np.unique(nearest, return_inverse=True)
    return nodes[used], winners
