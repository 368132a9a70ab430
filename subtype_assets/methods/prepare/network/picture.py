"""A t-SNE picture of patients (van der Maaten and Hinton 2008). It is for display only."""

import numpy as np
from sklearn.manifold import TSNE

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.space import subsample
from subtype_assets.native import one_native_thread

_MOST_PATIENTS = 1500
_PERPLEXITY = 30
_START_SPREAD = 1e-4  # as scikit-learn scales its own start


def tsne(scores: Floats, seed: int) -> tuple[Ints, Floats]:
    """The rows that are drawn, at most 1,500, and their two coordinates.

    `scores` are principal scores. The layout starts from the first two, so it needs no randomness.
    """
    rows = subsample(len(scores), _MOST_PATIENTS, seed)
    if not (spread := scores[rows, 0].std()):
        return rows, np.zeros((len(rows), 2))
    points = np.pad(scores[rows] / spread, ((0, 0), (0, 1)))
    perplexity = min(_PERPLEXITY, (len(rows) - 1) / 3)
    layout = TSNE(perplexity=perplexity, init=_START_SPREAD * points[:, :2])
    with one_native_thread():
        return rows, layout.fit_transform(points).astype(np.float64)
