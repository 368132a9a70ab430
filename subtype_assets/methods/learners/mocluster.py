"""moCluster: sparse consensus PCA of the views, then Ward's tree (Meng et al. 2016)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.learners._features import standardised
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.hierarchical import cluster_points
from subtype_assets.methods.views import Views, leading_eigenvectors

_MAX_ROUNDS = 1000
_TOLERANCE = 1.5e-8
_NOTHING_LEFT = 1e-10


@dataclass(frozen=True, kw_only=True)
class MoCluster(Learner):
    """Ward.D on k components, each of which uses `features` per view, or all if that is None."""

    is_stochastic = False

    features: PositiveInt | None = 10

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        scores = consensus_scores(views, max(ks), self.features)
        return {k: cluster_points(scores[:, :k], [k], "ward.D")[k] for k in ks}


def consensus_scores(views: Views, count: int, features: int | None) -> Floats:
    """Patients by components. Components beyond the data's rank are zero."""
    scores = np.zeros((views.n_patients, count))
    blocks = [block for block in map(standardised, views) if block.size]
    if not blocks:
        return scores
    gram = np.zeros((views.n_patients, views.n_patients))
    for block in blocks:
        own = block @ block.T
        largest = leading_eigenvectors(block.T @ block if len(own) > block.shape[1] else own, 1)[0]
        block /= np.sqrt(largest[0])
        gram += own / largest[0]

    removed = np.zeros_like(scores)
    for component in range(count):
        variance, start = leading_eigenvectors(gram, 1)
        if variance[0] < _NOTHING_LEFT:
            break
        score = scores[:, component] = _refine(blocks, start[:, 0], removed, features)
        unit = removed[:, component] = score / np.linalg.norm(score)
        gram -= np.outer(unit, unit @ gram)
        gram -= np.outer(gram @ unit, unit)
    return scores


def _refine(blocks: list[Floats], score: Floats, removed: Floats, features: int | None) -> Floats:
    """Alternate loadings and scores, with the `removed` directions projected out of each block."""
    for _ in range(_MAX_ROUNDS):
        parts = np.column_stack([_block_score(block, score, features) for block in blocks])
        parts -= removed @ (removed.T @ parts)
        weights = score @ parts
        previous, score = score, parts @ (weights / np.linalg.norm(weights))
        if np.abs(score - previous).sum() <= _TOLERANCE * np.abs(score).sum():
            break
    return score


def _block_score(block: Floats, score: Floats, features: int | None) -> Floats:
    loadings = score @ block
    loadings /= np.linalg.norm(loadings) or 1
    if features is None or features >= len(loadings):
        return block @ loadings
    sizes = np.abs(loadings)
    threshold = np.partition(sizes, -features - 1)[-features - 1]
    if threshold > sizes.max() * (1 - 1e-9):
        # The leading features are copies of one another, and shrinking would leave none.
        kept = np.flatnonzero(sizes >= threshold)
        return block[:, kept] @ loadings[kept]
    kept = np.flatnonzero(sizes > threshold)
    return block[:, kept] @ (loadings[kept] - threshold * np.sign(loadings[kept]))
