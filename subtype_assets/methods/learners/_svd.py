"""A few leading singular vectors, without a full decomposition."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from subtype_assets.methods.arrays import Floats


def approximate_svd(
    matrix: Floats, rank: int, random: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Left vectors, singular values and right vectors (as rows), by Halko's randomised method.

    The last few are the least accurate. It is exact if `rank` reaches the matrix's smaller side.
    """
    return randomized_svd(
        matrix,
        min(rank, *matrix.shape),
        n_oversamples=0,
        n_iter=3,
        power_iteration_normalizer="QR",
        random_state=int(random.integers(2**32)),
    )
