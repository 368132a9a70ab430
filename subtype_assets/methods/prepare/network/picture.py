"""A t-SNE picture of patients (van der Maaten and Hinton 2008). It is for display only."""

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.learners._tsne import embed
from subtype_assets.methods.space import squared_distances, subsample

_MOST_PATIENTS = 1500
_PERPLEXITY = 30
_HALVINGS = 25
_LOG_RANGE = 16.0


def tsne(scores: Floats, seed: int) -> tuple[Ints, Floats]:
    """The rows that are drawn, at most 1,500, and their two coordinates.

    `scores` are principal scores. The layout starts from the first two, so it needs no randomness.
    """
    rows = subsample(len(scores), _MOST_PATIENTS, seed)
    points = scores[rows] / max(scores[:, 0].std(), 1e-100)
    chances = neighbour_chances(points, min(_PERPLEXITY, (len(rows) - 1) / 3))
    return rows, embed(chances + chances.T, np.pad(points, ((0, 0), (0, 1)))[:, :2])


def neighbour_chances(points: Floats, perplexity: float) -> Floats:
    """Row i is a Gaussian around patient i, as wide as gives it this perplexity."""
    distances = squared_distances(points, points)
    np.fill_diagonal(distances, np.inf)
    count = min(len(points) - 1, int(3 * perplexity) + 1)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :count]
    near = np.take_along_axis(distances, nearest, axis=1)
    near -= near[:, :1]
    log_precision, step = np.zeros((len(points), 1)), _LOG_RANGE
    for _ in range(_HALVINGS):
        energies = near * np.exp(log_precision)
        weights = np.exp(-energies)
        totals = weights.sum(axis=1, keepdims=True)
        entropy = np.log(totals) + np.sum(weights * energies, axis=1, keepdims=True) / totals
        step /= 2
        log_precision += np.where(entropy > np.log(perplexity), step, -step)
    chances = np.zeros_like(distances)
    np.put_along_axis(chances, nearest, weights / totals, axis=1)
    return chances
