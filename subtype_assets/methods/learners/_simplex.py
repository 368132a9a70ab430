"""Euclidean projection onto the probability simplex."""

import numpy as np
from numba import njit

from subtype_assets.methods.arrays import Floats


@njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"})
def project_rows(rows: Floats) -> None:
    """Replace each float32 row by the nearest one that is non-negative and sums to 1.

    Michelot's method raises a threshold until the entries above it stop changing. An entry of
    minus infinity gets 0.
    """
    for index in range(len(rows)):
        row = rows[index]
        top = np.float32(-np.inf)
        for column in range(len(row)):
            top = max(top, row[column])
        threshold, kept = np.float32(-1), len(row) + 1
        while True:
            total, count = np.float32(0), 0
            for column in range(len(row)):
                gap = row[column] - top
                total += gap if gap > threshold else np.float32(0)
                count += gap > threshold
            if count >= kept:
                break
            threshold, kept = np.float32((total - 1) / count), count
        for column in range(len(row)):
            row[column] = max(row[column] - top - threshold, np.float32(0))
