"""A few leading eigenvectors or singular vectors, without a full decomposition."""

from collections.abc import Callable

import numpy as np

from subtype_assets.methods.arrays import Floats, fix_signs
from subtype_assets.methods.seeds import generator

_SPARE_VECTORS = 3
_DEPTH = 6
_MAX_RESTARTS = 60
_POWER_STEPS = 2


class EigenTracker:
    """The largest eigenpairs of a symmetric matrix that changes a little between calls.

    Each call runs block Lanczos from the previous call's vectors. Working on a block finds
    repeated eigenvalues, which graphs with several components have and single vectors miss.

    Parameters
    ----------
    tolerance
        The largest residual accepted, relative to the matrix's norm.
    """

    def __init__(self, size: int, count: int, tolerance: float) -> None:
        self._count = count
        self._tolerance = tolerance
        width = count + _SPARE_VECTORS
        self._is_small = size < 4 * _DEPTH * width
        # The answer does not depend on this start, so it needs no seed from the study.
        start = np.eye(size) if self._is_small else generator(0, "lanczos").random((size, width))
        self._vectors: Floats = np.linalg.qr(start)[0]

    def leading(self, multiply: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """Eigenvalues, largest first, and vectors of the matrix that `multiply` applies."""
        width = self._vectors.shape[1]
        for _ in range(_MAX_RESTARTS):
            basis, images = self._krylov_space(multiply)
            values, mixes = np.linalg.eigh(basis.T @ images)
            norm = np.abs(values).max()
            values, mixes = values[::-1][:width], mixes[:, ::-1][:, :width]
            self._vectors = basis @ mixes
            residuals = np.linalg.norm(images @ mixes - self._vectors * values, axis=0)
            if self._is_small or residuals[: self._count].max() <= self._tolerance * norm:
                break
        return values[: self._count], fix_signs(self._vectors[:, : self._count])

    def _krylov_space(self, multiply: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        basis = self._vectors
        images = [multiply(basis)]
        for _ in range(0 if self._is_small else _DEPTH - 1):
            block = images[-1]
            for _ in range(2):  # once leaves rounding error when the block has nearly converged
                block = np.linalg.qr(block - basis @ (basis.T @ block))[0]
            basis = np.hstack([basis, block])
            images.append(multiply(block))
        return basis, np.hstack(images)


def approximate_svd(
    matrix: Floats, rank: int, random: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Left vectors, singular values and right vectors (as rows), by Halko's randomised method.

    The last few are the least accurate. It is exact if `rank` reaches the matrix's smaller side.
    """
    basis = random.standard_normal((len(matrix), min(rank, *matrix.shape))).astype(matrix.dtype)
    for _ in range(_POWER_STEPS + 1):
        across = basis.T @ matrix
        basis = np.linalg.qr(matrix @ across.T)[0]
    left, values, right = np.linalg.svd(basis.T @ matrix, full_matrices=False)
    return basis @ left, values, right
