"""Array types, and the few operations that every method shares.

Matrices are patients by features. Labels are integers from 0, and -1 means no label.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.str_]

NO_LABEL = -1


def one_hot(labels: Ints, k: int | None = None) -> Floats:
    """Patients by clusters; a patient with no label gets a row of zeros."""
    width = int(labels.max()) + 1 if k is None else k
    return (labels[:, None] == np.arange(width)).astype(np.float64)


def cross_table(first: Ints, second: Ints) -> Floats:
    """Patients in each pair of clusters, empty ones included; rows follow `first`."""
    return one_hot(first).T @ one_hot(second)


def number_by_size(labels: Ints) -> Ints:
    """Renumber clusters from the largest; of two equally large, the one met first leads."""
    labelled = labels != NO_LABEL
    _, first, inverse, sizes = np.unique(
        labels[labelled], return_index=True, return_inverse=True, return_counts=True
    )
    numbered = np.full(len(labels), NO_LABEL, dtype=np.int64)
    numbered[labelled] = np.argsort(np.lexsort((first, -sizes)))[inverse]
    return numbered


def fix_signs(vectors: Floats) -> Floats:
    """Flip each column so that its largest entry is positive, whatever the solver chose."""
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return vectors * np.where(largest < 0, -1, 1).astype(vectors.dtype)
