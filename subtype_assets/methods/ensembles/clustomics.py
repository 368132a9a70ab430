"""ClustOmics (Brière et al. 2021): communities in the graph of well-supported pairs.

Patients with the same votes are one node, weighted by their number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import networkx as nx
import numpy as np
from pydantic import Field, PositiveInt
from scipy.sparse.csgraph import connected_components

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, number_by_size, one_hot
from subtype_assets.methods.ensembles.base import Consensus, Ensemble, Voter
from subtype_assets.methods.ensembles.comembership import CoMembership
from subtype_assets.methods.ensembles.tally import settle
from subtype_assets.methods.seeds import derive_seed
from subtype_assets.methods.views import Views

_MAX_PATTERNS = 400


class _Candidate(NamedTuple):
    labels: Ints
    threshold: int
    kept: float
    quality: float


@dataclass(frozen=True, kw_only=True)
class ClustOmics(Ensemble):
    """Finds its own number of clusters, which may be above or below the voters' k.

    Communities under `min_size`, or under 1% of the patients, are dissolved, and a solution
    should leave `min_kept` of the patients in communities. The others join the community that
    they have most support with.
    """

    min_size: PositiveInt = 8
    min_kept: Annotated[float, Field(ge=0, le=1)] = 0.95

    def combine(
        self, voters: Sequence[Voter], k: int, views: Views, guide: Ints | None, seed: int
    ) -> Consensus:
        together = CoMembership(voters)
        rows, sizes = together.patterns(_MAX_PATTERNS, seed)
        support = (together.members[rows] @ together.members[rows].T).round(9)
        # In a large cohort even a rare pattern of votes would pass a fixed size.
        least = max(self.min_size, sizes.sum() / 100)
        candidates = []
        for threshold in range(1, int(support.max()) + 1):
            edges = np.where(support >= threshold, support, 0)
            for found in (_louvain(edges, sizes, seed), _markov(edges, sizes)):
                is_large = np.bincount(found, sizes)[found] >= least
                labels = number_by_size(np.where(is_large, found, NO_LABEL))
                if labels.max() > 0:
                    kept = sizes[is_large].sum() / sizes.sum()
                    quality = _modularisation_quality(edges, sizes, labels)
                    candidates.append(_Candidate(labels, threshold, kept, quality))
        labels = self._choose(candidates) if candidates else np.zeros(len(rows), dtype=np.int64)
        return settle(together.spread(rows, labels), voters, views)

    def _choose(self, candidates: list[_Candidate]) -> Ints:
        """The strictest threshold whose quality is within 5% of the best."""
        needed = min(self.min_kept, max(candidate.kept for candidate in candidates))
        full = [candidate for candidate in candidates if candidate.kept >= needed]
        best = max(candidate.quality for candidate in full)
        good = [candidate for candidate in full if candidate.quality >= best - 0.05 * abs(best)]
        return max(good, key=lambda candidate: (candidate.threshold, candidate.quality)).labels


def _pair_totals(edges: Floats, sizes: Floats) -> Floats:
    """Support summed over ordered pairs of different patients."""
    return edges * (np.outer(sizes, sizes) - np.diag(sizes))


def _louvain(edges: Floats, sizes: Floats, seed: int) -> Ints:
    totals = _pair_totals(edges, sizes)
    graph = nx.from_numpy_array(np.triu(totals) - np.diag(np.diag(totals)) / 2)
    labels = np.arange(len(edges))
    communities = nx.community.louvain_communities(graph, seed=derive_seed(seed, "louvain"))
    for community in communities:
        labels[list(community)] = min(community)
    return labels


def _markov(edges: Floats, sizes: Floats) -> Ints:
    """Markov clustering (van Dongen 2000), with expansion and inflation 2."""
    flow = edges + np.diag(~edges.any(axis=0))
    flow /= sizes @ flow
    for _ in range(100):
        before, flow = flow, ((flow * sizes) @ flow) ** 2
        flow /= sizes @ flow
        flow[flow < 1e-30] = 0
        if np.abs(flow - before).max() < 1e-12:
            break
    return connected_components(flow * sizes[:, None] > 1e-6, directed=False)[1]


def _modularisation_quality(edges: Floats, sizes: Floats, labels: Ints) -> float:
    """Mean support within communities less that between them."""
    members = one_hot(labels)
    patients = sizes @ members
    pairs = np.outer(patients, patients) - np.diag(patients)
    density = members.T @ _pair_totals(edges, sizes) @ members / np.maximum(pairs, 1)
    is_within = np.eye(len(density), dtype=bool)
    return float(density[is_within].mean() - density[~is_within].mean())
