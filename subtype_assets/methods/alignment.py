"""Rename one labelling's clusters after another's."""

from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse import csgraph, csr_array

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, cross_table

Alignment: TypeAlias = Literal["hungarian", "mode"]


def align(labels: Ints, reference: Ints, method: Alignment = "hungarian") -> Ints:
    """`labels` under the names of the clusters of `reference`. The unlabelled stay so."""
    names = match_clusters(cross_table(reference, labels), method)
    return np.append(names, NO_LABEL)[labels]


def match_clusters(table: Floats, method: Alignment = "hungarian") -> Ints:
    """The row that names each column of a table of overlaps.

    "hungarian" is the one-to-one match with the most patients in common. With "mode" each row
    claims its largest column, and the larger claim wins, so columns can merge. Either way, a
    column left over takes its largest row.
    """
    names = table.argmax(axis=0)
    rows = np.flatnonzero(table.any(axis=1))
    if len(rows) == 0:
        return names
    if method == "hungarian":
        matched, columns = best_matching(table[rows])
        names[columns] = rows[matched]
    else:
        for row in sorted(rows, key=lambda row: (table[row].max(), -row)):
            names[table[row].argmax()] = row
    return names


def best_matching(table: Floats) -> tuple[Ints, Ints]:
    """Rows and columns, paired one to one, that share the most patients.

    Of pairings that tie, the one with the larger squared counts wins: it keeps big overlaps whole.
    """
    weights = table * (np.sum(table**2) + 1) + table**2 + 1  # whole numbers, and none is zero
    return csgraph.min_weight_full_bipartite_matching(csr_array(weights), maximize=True)
