"""Hennig's (2007) bootstrap stability of each subtype. A cut through a continuum is stable too."""

from dataclasses import dataclass

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints, one_hot
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import derive_seed, generator
from subtype_assets.methods.space import subsample

_DRAWS = 100
_COMPONENTS = 20
_MAX_PATIENTS = 2000


@dataclass(frozen=True)
class Stability:
    """One entry per subtype; NaN for one that was never drawn.

    Attributes
    ----------
    jaccard
        Mean overlap with the most similar cluster. Below 0.6 is unreliable; above 0.75, stable.
    dissolved
        The share of resamples in which that overlap was at most a half.
    """

    jaccard: Floats
    dissolved: Floats


def bootstrap_stability(scores: Floats, labels: Ints, seed: int) -> Stability:
    """Look for each subtype again in 100 resamples, by k-means on the 20 leading components."""
    k = int(labels.max()) + 1
    chosen = subsample(len(scores), _MAX_PATIENTS, seed)
    points, members = scores[chosen, :_COMPONENTS], one_hot(labels[chosen], k)
    rng = generator(seed, "stability")
    overlaps, is_drawn = np.zeros((_DRAWS, k)), np.zeros((_DRAWS, k), dtype=bool)
    for draw in range(_DRAWS):
        drawn = np.unique(rng.integers(len(points), size=len(points)))
        old, new = members[drawn], one_hot(kmeans(points[drawn], k, derive_seed(seed, draw), 3))
        shared = old.T @ new
        overlaps[draw] = np.max(shared / (old.sum(axis=0)[:, None] + new.sum(axis=0) - shared), 1)
        is_drawn[draw] = old.any(axis=0)
    draws = np.where(is_drawn.any(axis=0), is_drawn.sum(axis=0), np.nan)
    return Stability(overlaps.sum(axis=0) / draws, np.sum(is_drawn & (overlaps <= 0.5), 0) / draws)
