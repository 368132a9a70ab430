"""How wide a hole discrete features can leave by themselves.

Men and women are two separate clouds, and ordinal answers lie on a lattice, but neither is a
subtype. So positions along a line are blurred with Gaussian noise whose standard deviation is the
largest step that one feature takes along it. That closes the hole made by one feature, or by two
that say the same (two indicator columns of one category). Where many features agree, each one's
step is small beside their joint gap, which stays open.
"""

from math import ceil

import numpy as np

from subtype_assets.methods.arrays import Floats

_MAX_FEATURES = 300
_TIED_SHARE = 0.02


def feature_steps(values: Floats, scores: Floats) -> Floats:
    """Tied features by components: the move in `scores` when the feature takes one step."""
    centred = scores - scores.mean(axis=0)
    products = values.T @ centred.astype(np.result_type(values.dtype, np.float32))
    loadings = products / np.maximum(np.sum(centred**2, axis=0), 1e-300)
    leading = np.argsort(-np.abs(loadings).max(axis=1), kind="stable")[:_MAX_FEATURES]
    ordered, tie = np.sort(values.T[leading]), ceil(max(3, _TIED_SHARE * len(values)))
    leading = leading[(ordered[:, tie - 1 :] == ordered[:, : 1 - tie]).any(axis=1)]
    steps = np.array([_step(values[:, feature].astype(np.float64), tie) for feature in leading])
    return (loadings[leading] * steps[:, None])[steps > 0]


def _step(column: Floats, tie: int) -> float:
    """The widest space beside a tied value, or that its patients would fill if spread out.

    The second covers the floor of a continuous scale, and imputed values: a spike, with no space
    beside it. A Gaussian holds a share s of its mass in 2.5 s standard deviations at its densest.
    """
    levels, counts = np.unique(column, return_counts=True)
    is_tied = counts >= tie
    if len(levels) < 2:
        return 0.0
    space = np.diff(levels)[is_tied[:-1] | is_tied[1:]].max()
    return float(max(space, 2.5 * column.std() * counts.max() / len(column)))
