"""The leading eigenvectors of a graph, for any number of them that is asked."""

from functools import cache

import numpy as np

from subtype_assets.methods.arrays import Floats, fix_signs
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import leading_eigenvectors

_DENSE_ROWS = 400
_DENSE_BLOCK = 10
_MAX_STEPS = 120
_CHECKED_STEPS = (12, 16, 20, 24, 28, 34, 40, 48, 58, 72, 92, _MAX_STEPS)
_TOLERANCE = 1e-10
_TIED = 1e-9


class Spectrum:
    """Eigenpairs of an affinity matrix scaled by its degrees, whatever was asked of it before.

    Lanczos's method takes a few dozen products with the matrix, but sees only one direction of a
    repeated eigenvalue: the one nearest its start. So it runs from two starts, and unless they
    find the same space, as they will not in a graph of several components, LAPACK decides.
    """

    def __init__(self, affinity: Floats) -> None:
        scale = 1 / np.sqrt(np.maximum(affinity.sum(axis=1), np.finfo(float).tiny))
        self._solve_densely = cache(
            lambda count: leading_eigenvectors(affinity * scale[:, None] * scale, count)
        )
        starts = range(2 if len(affinity) > _DENSE_ROWS else 0)
        self._runs = [_Lanczos(affinity, scale, start) for start in starts]

    def leading(self, count: int) -> tuple[Floats, Floats]:
        """Up to `count` largest eigenvalues, descending, and their vectors.

        One that is zero or ties with the first left out is left out too: its direction would be
        arbitrary, and would split identical patients. Those that mark components always stay.
        """
        found = [pairs for run in self._runs if (pairs := run.leading(count))]
        if len(found) == 2:
            (values, vectors), (_, again) = found
            if np.abs(again - vectors @ (vectors.T @ again)).max() < 1e-7:
                return values, fix_signs(vectors)
        # Whole blocks are solved, so that the vectors are the same whichever counts are asked.
        values, vectors = self._solve_densely((count // _DENSE_BLOCK + 1) * _DENSE_BLOCK)
        following = values[count] if count < len(values) else -np.inf
        values = values[:count]
        is_clear = (values - following > _TIED) & (np.abs(values) > _TIED)
        kept = np.flatnonzero(is_clear | (values > 1 - 1e-6))
        return values[kept], vectors[:, kept]


class _Lanczos:
    """An orthonormal basis of a Krylov space, which grows on demand, and the matrix within it."""

    def __init__(self, matrix: Floats, scale: Floats, start: int) -> None:
        self._matrix, self._scale = np.asfortranarray(matrix.T, np.float64), scale
        self._basis = np.empty((_MAX_STEPS + 1, len(matrix)))
        self._tridiagonal = np.zeros((_MAX_STEPS + 1, _MAX_STEPS + 1))
        self._steps = 0
        # The answer does not depend on this start, so it needs no seed from the study.
        vector = generator(0, "lanczos", start).standard_normal(len(matrix))
        self._basis[0] = vector / np.linalg.norm(vector)

    def leading(self, count: int) -> tuple[Floats, Floats] | None:
        """The eigenpairs from the smallest space in which they converge, if there is one."""
        for steps in (steps for steps in _CHECKED_STEPS if steps >= 4 * count):
            if not self._grow(steps):
                break
            values, mixes = np.linalg.eigh(self._tridiagonal[:steps, :steps])
            values, mixes = values[::-1][:count], mixes[:, ::-1][:, :count]
            if self._tridiagonal[steps, steps - 1] * np.abs(mixes[-1]).max() <= _TOLERANCE:
                return values, self._basis[:steps].T @ mixes
        return None

    def _grow(self, steps: int) -> bool:
        """Whether the space reaches this size; it cannot if there are few distinct eigenvalues."""
        from scipy.linalg.blas import dsymv

        for step in range(self._steps, steps):
            basis = self._basis[: step + 1]
            image = self._scale * dsymv(1.0, self._matrix, self._scale * basis[step])
            self._tridiagonal[step, step] = image @ basis[step]
            for _ in range(2):  # once leaves rounding error along the vectors that have converged
                image -= (basis @ image) @ basis
            length = np.sqrt(image @ image)
            if length < _TOLERANCE:
                return False
            self._tridiagonal[step + 1, step], self._basis[step + 1] = length, image / length
            self._steps = step + 1
        return True
