"""Fast greedy equivalence search (Chickering 2002; Ramsey et al. 2017) under a Gaussian BIC.

Each gene's best moves wait in a heap, and only genes whose surroundings changed are scored again.
One matrix product scores every possible new parent of a gene, so no pair is screened out.
"""

import heapq
from collections.abc import Iterable, Sequence

import numpy as np

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.prepare.network.graph import Clique, EquivalenceClass

# A share of variance below which a gene counts as an exact function of others.
_EXACT = 1e-9
# Gains are rounded, so that the two directions of one edge tie whatever the order of the rows.
_DECIMALS = 6

# Minus the gain, target, source, neighbours taken as the target's parents, the target's version.
_Move = tuple[float, int, int, Clique, int]


def search_network(correlations: Floats, subjects: int, penalty: float) -> EquivalenceClass:
    """The class at which no single insertion or deletion raises the score.

    A gene scores -n ln(residual variance) - `penalty` * ln n for each parent.
    """
    graph = EquivalenceClass(len(correlations))
    phases = [kind(graph, correlations, subjects, penalty) for kind in (_Forward, _Backward)]
    while sum(phase.run() for phase in phases):
        pass
    return graph


class _Phase:
    """Make the best move of one kind until none gains."""

    def __init__(
        self, graph: EquivalenceClass, correlations: Floats, subjects: int, penalty: float
    ) -> None:
        self.graph = graph
        self.correlations = correlations
        self.subjects = subjects
        self.cost = penalty * np.log(subjects)
        self.heap: list[_Move] = []
        self.versions = [0] * len(correlations)

    def run(self) -> int:
        """The number of moves made."""
        self._rescore(range(len(self.versions)))
        moves = 0
        while self.heap:
            _, target, source, clique, version = heapq.heappop(self.heap)
            if version == self.versions[target] and (changed := self.move(source, target, clique)):
                self._rescore(changed)
                moves += 1
        return moves

    def offer(self, target: int) -> None:
        """Queue the moves that change this gene's parents."""
        raise NotImplementedError

    def move(self, source: int, target: int, clique: Clique) -> set[int]:
        """Make the move if it is still valid, and return the genes to score again."""
        raise NotImplementedError

    def queue(self, gain: float, source: int, target: int, clique: Clique) -> None:
        if (gain := round(gain, _DECIMALS)) > 0:
            heapq.heappush(self.heap, (-gain, target, source, clique, self.versions[target]))

    def explained(self, target: int, given: Sequence[int], sources: list[int] | slice) -> Floats:
        """Squared partial correlations of the target with the sources."""
        covariances = self.correlations[target, sources]
        if not given:
            return covariances**2
        rows = self.correlations[given]
        whitened = np.linalg.inv(np.linalg.cholesky(rows[:, given] + _ridge(len(given)))) @ rows
        own, theirs = whitened[:, target], whitened[:, sources]
        own_left, theirs_left = 1 - own @ own, 1 - np.einsum("ij,ij->j", theirs, theirs)
        if own_left < _EXACT:
            return np.zeros_like(covariances)
        theirs_left[theirs_left < _EXACT] = np.inf
        return (covariances - own @ theirs) ** 2 / (own_left * theirs_left)

    def gain(self, explained: float) -> float:
        return float(-self.subjects * np.log(max(1 - explained, _EXACT)) - self.cost)

    def _rescore(self, genes: Iterable[int]) -> None:
        for gene in genes:
            self.versions[gene] += 1
            self.offer(gene)


class _Forward(_Phase):
    def offer(self, target: int) -> None:
        for clique in self.graph.cliques(self.graph.neighbours[target]):
            self._offer_best(target, clique, self._barred(target, clique))

    def move(self, source: int, target: int, clique: Clique) -> set[int]:
        # Paths are the costly test, so they are followed only for a move that has come up.
        barred = self._barred(target, clique) | self.graph.reachable(target, clique)
        if source not in barred:
            return self.graph.insert(source, target, clique)
        self._offer_best(target, clique, barred)
        return set()

    def _barred(self, target: int, clique: Clique) -> set[int]:
        """A source is not yet joined to the target, nor to a neighbour outside the clique."""
        outside = self.graph.neighbours[target].difference(clique)
        return {target}.union(*(self.graph.adjacent(gene) for gene in (target, *outside)))

    def _offer_best(self, target: int, clique: Clique, barred: set[int]) -> None:
        given = sorted(self.graph.compelled[target].union(clique))
        if 2 * len(given) >= self.subjects - 2:  # near n parents, any gene would fit exactly
            return
        explained = self.explained(target, given, slice(None))
        explained[list(barred)] = 0
        source = int(explained.argmax())
        self.queue(self.gain(explained[source]), source, target, clique)


class _Backward(_Phase):
    def offer(self, target: int) -> None:
        graph = self.graph
        for source in graph.compelled[target] | graph.neighbours[target]:
            for clique in graph.cliques(graph.neighbours[target] & graph.adjacent(source)):
                given = sorted(graph.compelled[target].union(clique) - {source})
                loss = self.gain(self.explained(target, given, [source])[0])
                self.queue(-loss, source, target, clique)

    def move(self, source: int, target: int, clique: Clique) -> set[int]:
        if self.graph.adjacent(source).issuperset(clique):
            return self.graph.delete(source, target, clique)
        return set()


def _ridge(size: int) -> Floats:
    """Just enough to factorise parents of which one repeats another."""
    return np.eye(size) * _EXACT / 1000
