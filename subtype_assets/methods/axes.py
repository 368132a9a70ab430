"""Leading axes that are safe to keep in a model."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.seeds import derive_seed
from subtype_assets.methods.space import MANY_FEATURES


def leading_axes(centred: Floats, rank: int, seed: int) -> tuple[Floats, Floats]:
    """Axes by features, and their singular values.

    Among many features, an axis along which one patient holds most of the variance is that
    patient's profile. Models are handed on, so it is given as zeros.
    """
    state = derive_seed(seed, "subspace")
    scores, sizes, axes = randomized_svd(
        np.asarray(centred, np.float64), max(rank, 1), n_iter=2, random_state=state
    )
    is_shared = (np.max(scores**2, axis=0) < 0.5) | (centred.shape[1] < MANY_FEATURES)
    return np.ascontiguousarray(axes * is_shared[:, None])[:rank], (sizes * is_shared)[:rank]
