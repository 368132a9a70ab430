"""A second line for a split, through the few features that mark it best.

Components blur a group that differs in few features. Markers alone are noisy. Held-out patients
are parted better by the mean of the two lines than by either.
"""

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.tree.measurements import Measurements

_MARKERS = 30
_TRAINED = 500  # on each side


def marker_places(
    view: Measurements, patients: Ints, features: Ints, side: Bools, is_training: Bools
) -> Floats:
    """Each patient's place, with the training sides' means at 0 and 1. NaN without the view."""
    present = view.rows[patients] >= 0
    places = np.full(len(patients), np.nan)
    sides = [patients[present & is_training & own] for own in (~side, side)]
    if min(map(len, sides)) < 2:
        return places
    low, high = (view.read(own[:: 1 + len(own) // _TRAINED], features) for own in sides)
    origin, shifts = low.mean(axis=0), high.mean(axis=0) - low.mean(axis=0)
    spreads = np.sqrt((low.var(axis=0) + high.var(axis=0)) / 2)
    spreads += 0.1 * np.median(spreads) + 1e-6 * np.abs(shifts).max() + 1e-30
    best = np.argsort(-np.abs(shifts / spreads), kind="stable")[:_MARKERS]
    residuals = np.vstack([own[:, best] - own[:, best].mean(axis=0) for own in (low, high)])
    residuals = (residuals / spreads[best]).astype(np.float64)
    ridge = (len(residuals) + 2 * len(best)) * np.eye(len(best))
    slopes = np.linalg.solve(residuals.T @ residuals + ridge, (shifts / spreads)[best])
    slopes /= spreads[best]
    if length := shifts[best] @ slopes:
        values = view.read(patients[present], features[best])
        places[present] = (values - origin[best]) @ slopes / length
    return places
