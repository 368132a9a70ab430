"""A Markov equivalence class of directed acyclic graphs that changes one edge at a time."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

Clique = tuple[int, ...]


class EquivalenceClass:
    """One member of the class, together with which of its edges every member shares.

    A move switches to a member on which it is a plain edge change, then relabels only the genes
    downstream of that change, so its cost does not grow with the whole graph.

    Attributes
    ----------
    parents, children
        Each gene's in the current member.
    compelled
        The parents that a gene has in every member.
    neighbours
        The genes joined to it by an edge that members direct either way.
    """

    def __init__(self, size: int) -> None:
        self.parents: list[set[int]] = [set() for _ in range(size)]
        self.children: list[set[int]] = [set() for _ in range(size)]
        self.compelled: list[set[int]] = [set() for _ in range(size)]
        self.neighbours: list[set[int]] = [set() for _ in range(size)]

    def adjacent(self, gene: int) -> set[int]:
        return self.parents[gene] | self.children[gene]

    def blanket(self, gene: int) -> set[int]:
        """Parents, children and the children's other parents, on which all members agree."""
        spouses = (self.parents[child] for child in self.children[gene])
        return self.adjacent(gene).union(*spouses) - {gene}

    def cliques(self, among: Iterable[int]) -> Iterator[Clique]:
        """Every fully joined subset of some genes of one undirected part, the empty one too."""
        genes = sorted(among)
        yield ()
        for place, first in enumerate(genes):
            for rest in self.cliques(self.neighbours[first].intersection(genes[place + 1 :])):
                yield (first, *rest)

    def reachable(self, start: int, blocked: Clique) -> set[int]:
        """Genes at the end of a semi-directed path from `start` that avoids `blocked`."""
        seen = {start, *blocked}
        frontier = {start}
        while frontier:
            onward = [self.children[g] for g in frontier] + [self.neighbours[g] for g in frontier]
            frontier = set().union(*onward) - seen
            seen |= frontier
        return seen.difference(blocked)

    def insert(self, source: int, target: int, clique: Clique) -> set[int]:
        """Add source -> target, with `clique` as the target's other new parents.

        Returns the genes whose possible moves have changed.
        """
        turned = self._put_first((*clique, target))
        self.parents[target].add(source)
        self.children[source].add(target)
        return self._relabel(turned, source, target)

    def delete(self, source: int, target: int, clique: Clique) -> set[int]:
        """Remove the edge, keeping `clique` as parents of the target. Returns as `insert` does."""
        ends = (source, target) if source in self.neighbours[target] else (target,)
        turned = self._put_first((*clique, *ends))
        self.parents[target].remove(source)
        self.children[source].remove(target)
        self.compelled[target].discard(source)
        self._set_undirected(source, target, False)
        return self._relabel(turned, source, target)

    def _put_first(self, leaders: Sequence[int]) -> set[int]:
        """Redirect the leaders' undirected part so that they lead it; return who was touched.

        Maximum cardinality search orders a chordal graph without making a new collider.
        """
        queue = [(place - len(leaders) - len(self.parents), g) for place, g in enumerate(leaders)]
        placed_neighbours: Counter[int] = Counter()
        placed: set[int] = set()
        turned: set[int] = set()
        while queue:
            _, gene = heapq.heappop(queue)
            if gene in placed:
                continue
            placed.add(gene)
            for later in self.neighbours[gene] - placed:
                if later in self.parents[gene]:
                    self.parents[gene].remove(later)
                    self.children[later].remove(gene)
                    self.parents[later].add(gene)
                    self.children[gene].add(later)
                    turned |= {gene, later}
                placed_neighbours[later] += 1
                heapq.heappush(queue, (-placed_neighbours[later], later))
        return turned

    def _relabel(self, turned: set[int], source: int, target: int) -> set[int]:
        changed = {source, target}
        waiting = {target} | self.children[target] | turned
        while waiting:
            gene = waiting.pop()
            compelled = self._compelled_parents(gene)
            if compelled != self.compelled[gene]:
                self.compelled[gene] = compelled
                waiting |= self.children[gene]
                changed.add(gene)
            for parent in self.parents[gene]:
                if (parent in compelled) == (parent in self.neighbours[gene]):
                    self._set_undirected(parent, gene, parent not in compelled)
                    changed |= {parent, gene}
        return changed | (self.neighbours[source] & self.neighbours[target])

    def _compelled_parents(self, gene: int) -> set[int]:
        """Chickering's (1995) labelling rule, for one gene given its parents' labels."""
        parents = self.parents[gene]
        for last in parents:
            if parents - {last} <= self.parents[last] and self.compelled[last] <= parents:
                return set(self.compelled[last])
        return set(parents)

    def _set_undirected(self, first: int, second: int, is_undirected: bool) -> None:
        change = set.add if is_undirected else set.discard
        change(self.neighbours[first], second)
        change(self.neighbours[second], first)
