"""Exact non-negative least squares for many right-hand sides that share one design.

SciPy's `nnls` takes one right-hand side, and neither the design's Gram matrix nor a start.
"""

import numpy as np
from numba import njit

from subtype_assets.methods.arrays import Bools, Floats

_RIDGE = 1e-9
_CACHED_TABLEAUS = 256


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def solve_nonnegative(gram: Floats, products: Floats, solution: Floats) -> None:
    """Overwrite each row x of `solution` with the x ≥ 0 that minimises ‖Ax − b‖.

    `gram` is AᵀA in float64, and each float32 row of `products` is an Aᵀb. This is Murty's
    principal pivoting, started from the entries of `solution` that are positive. Between two
    rounds of a factorisation those rarely change, and few patterns occur, so most rows cost one
    product with a cached tableau.
    """
    k = len(gram)
    tableaus = np.empty((_CACHED_TABLEAUS, k, k))
    patterns = np.zeros(_CACHED_TABLEAUS, dtype=np.uint64)
    is_free = np.empty(k, dtype=np.bool_)
    answer = np.empty(k)
    for row in range(len(products)):
        for i in range(k):
            is_free[i] = solution[row, i] > 0
        for _ in range(10 * k):  # rounding can make a degenerate problem cycle
            pattern = np.uint64(1)
            for i in range(k):
                pattern = pattern * np.uint64(2 if k < 64 else 3) + np.uint64(is_free[i])
            slot = pattern % np.uint64(_CACHED_TABLEAUS)
            if patterns[slot] != pattern:
                patterns[slot] = pattern
                _sweep(gram, is_free, tableaus[slot])
            wrong = -1
            for i in range(k):
                value = 0.0
                for j in range(k):
                    value += tableaus[slot, i, j] * products[row, j]
                answer[i] = value if is_free[i] else 0.0
                if value < 0:
                    wrong = i
            if wrong < 0:
                break
            is_free[wrong] = not is_free[wrong]
        for i in range(k):
            solution[row, i] = max(answer[i], 0.0)


@njit(cache=True, nogil=True, error_model="numpy")
def _sweep(gram: Floats, is_free: Bools, tableau: Floats) -> None:
    """The matrix that maps Aᵀb to the free entries of x, and to the gradient at the others."""
    k = len(gram)
    system = np.zeros((k, k))
    largest = 1e-30
    for i in range(k):
        largest = max(largest, gram[i, i])
    for i in range(k):
        for j in range(k):
            tableau[i, j] = i == j
            if is_free[j]:
                system[i, j] = gram[i, j]
        system[i, i] += _RIDGE * largest if is_free[i] else -1.0
    for pivot in range(k):
        scale = 1 / system[pivot, pivot]
        for j in range(k):
            system[pivot, j] *= scale
            tableau[pivot, j] *= scale
        for i in range(k):
            factor = system[i, pivot] if i != pivot else 0.0
            for j in range(k):
                system[i, j] -= factor * system[pivot, j]
                tableau[i, j] -= factor * tableau[pivot, j]
