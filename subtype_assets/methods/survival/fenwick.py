"""Counting, for many ranks at once, the earlier items that lie below each."""

import numpy as np
from numba import njit

from subtype_assets.methods.arrays import Floats, Ints


@njit(cache=True, nogil=True)
def tally_prefixes(ranks: Ints, weight: Floats, queries: Ints, stop: Ints, size: int) -> Floats:
    """A Fenwick tree, filled as the stops rise."""
    tree, level, tallies = np.zeros(size), np.zeros(size), np.zeros((len(queries), 3))
    item, total = 0, 0.0
    for query in np.argsort(stop):
        while item < stop[query]:
            node = ranks[item] + 1
            while node < size:
                tree[node] += weight[item]
                node += node & -node
            level[ranks[item]] += weight[item]
            total += weight[item]
            item += 1
        node = queries[query]
        tallies[query, 1] = level[node]
        while node:
            tallies[query, 0] += tree[node]
            node -= node & -node
        tallies[query, 2] = total - tallies[query, 0] - tallies[query, 1]
    return tallies
