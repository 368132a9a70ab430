"""How far two labellings of the same patients agree. Unlabelled patients are left out."""

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints, one_hot


def cross_table(first: Ints, second: Ints) -> Floats:
    """Patients in each pair of clusters; rows follow `first`."""
    return one_hot(first).T @ one_hot(second)


def adjusted_rand(first: Ints, second: Ints) -> float:
    """Hubert and Arabie's index: 1 for the same partition, 0 on average for unrelated ones."""
    table = cross_table(first, second)
    both, rows, columns, total = (
        float(np.sum(counts * (counts - 1)) / 2)
        for counts in (table, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    if total == 0:
        return float("nan")
    expected = rows * columns / total
    best = (rows + columns) / 2
    return 1.0 if best == expected else (both - expected) / (best - expected)


def normalised_mutual_information(first: Ints, second: Ints) -> float:
    """Mutual information over the geometric mean of the two entropies."""
    table = cross_table(first, second)
    joint, rows, columns = (
        _entropy(counts) for counts in (table, table.sum(axis=1), table.sum(axis=0))
    )
    if rows == 0 or columns == 0:
        return float(rows == columns)
    return float((rows + columns - joint) / np.sqrt(rows * columns))


def purity(clusters: Ints, classes: Ints) -> float:
    """The share of patients who belong to their cluster's commonest class."""
    table = cross_table(clusters, classes)
    return float(table.max(axis=1).sum() / table.sum())


def _entropy(counts: Floats) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-np.sum(shares * np.log(shares)))
