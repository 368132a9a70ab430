"""Monti's consensus matrix: how often two patients share a cluster, of the runs that hold both."""

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.ensembles.base import Voter
from subtype_assets.methods.ensembles.comembership import CoMembership
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import derive_seed, generator
from subtype_assets.methods.space import subsample

_FEWEST_SHOWN = 5
_DRAWS, _DRAWN_SHARE, _COMPONENTS = 40, 0.8, 20


def consensus_matrix(voters: list[Voter]) -> Floats:
    """Patients by patients; missing for a pair that no run holds. Each learner counts once."""
    together = CoMembership(voters)
    is_seen = together.covered @ together.covered.T > 0
    return np.where(is_seen, together.shares(np.arange(len(is_seen))).round(9), np.nan)


def shown_patients(labels: Ints, most: int, seed: int) -> Ints:
    """A random `most` of the labelled patients, and more until each group has five or all."""
    order = generator(seed, "shown").permutation(np.flatnonzero(labels != NO_LABEL))
    firsts = [order[labels[order] == label][:_FEWEST_SHOWN] for label in np.unique(labels[order])]
    return np.unique(np.concatenate([order[:most], *firsts]))


def resampled_kmeans(scores: Floats, k: int, seed: int) -> Ints:
    """Runs by patients: k-means of the leading components in subsamples; -1 if not drawn."""
    n = len(scores)
    runs = np.full((_DRAWS, n), NO_LABEL)
    for draw, run in enumerate(runs):
        own_seed = derive_seed(seed, "resample", draw)
        drawn = subsample(n, max(k, int(_DRAWN_SHARE * n)), own_seed)
        run[drawn] = kmeans(scores[drawn, :_COMPONENTS], k, own_seed, 2)
    return runs
