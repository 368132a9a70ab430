"""SigClust's test of one Gaussian against two clusters (Liu et al. 2008), with sample eigenvalues.

Skew, floors and outliers reject it too, so it is shown beside the verdict and never decides it.
"""

import numpy as np

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.significance import permutation_p
from subtype_assets.methods.space import subsample, within_squares

_DRAWS = 99
_COMPONENTS = 10
_MAX_PATIENTS = 1000


def gaussian_null_test(scores: Floats, seed: int) -> tuple[float, float]:
    """The cluster index of the ten leading components (small means clustered), and its p-value."""
    points = scores[subsample(len(scores), _MAX_PATIENTS, seed), :_COMPONENTS]
    spread = points.std(axis=0)
    if len(points) < 3 or not spread.any():
        return float("nan"), float("nan")
    rng = generator(seed, "gaussian null")
    null = [_cluster_index(rng.standard_normal(points.shape) * spread, seed) for _ in range(_DRAWS)]
    observed = _cluster_index(points, seed)
    return observed, permutation_p(-observed, -np.array(null))


def _cluster_index(points: Floats, seed: int) -> float:
    total = len(points) * points.var(axis=0).sum()
    return within_squares(points, kmeans(points, 2, seed, 2)) / float(total)
