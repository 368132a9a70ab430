"""Exact t-SNE of given similarities, in any number of dimensions, with CIMLR's schedule.

scikit-learn's takes points or distances, and cannot be given the similarities themselves.
"""

import numpy as np
from numba import njit

from subtype_assets.methods.arrays import Floats

_STEPS = 1000
_RATE = 500
_MOMENTUM = 0.8
_LONGEST_STEP = 5.0  # a patient who is flung further feels too little pull to come back
_LANES = 32  # loops of a multiple of this length run wholly in vector instructions


def embed(similarity: Floats, start: Floats) -> Floats:
    """Move the patients from `start` until their t-distributed affinities match `similarity`."""
    n = len(similarity)
    spare = -n % _LANES
    joint = np.pad(np.tril(similarity, -1) / similarity.sum(), ((0, 0), (0, spare)))
    joint = joint.astype(np.float32)
    points = np.ascontiguousarray(np.pad(start.T, ((0, 0), (0, spare))), dtype=np.float32)
    velocity, gains = np.zeros_like(points), np.ones_like(points)
    affinities = np.zeros_like(joint)
    for _ in range(_STEPS):
        gradient = divergence_gradient(joint, points, affinities)
        is_steady = np.sign(gradient) != np.sign(velocity)
        gains = np.maximum(np.where(is_steady, gains + 0.2, gains * 0.8), 0.01)
        velocity = _MOMENTUM * velocity - _RATE * gains * gradient
        velocity *= _LONGEST_STEP / np.maximum(np.linalg.norm(velocity, axis=0), _LONGEST_STEP)
        points += velocity
    return points[:, :n].T.astype(np.float64)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def divergence_gradient(joint: Floats, points: Floats, affinities: Floats) -> Floats:
    """The gradient for `points`, which is dimensions by patients.

    Only the lower triangle of `joint` is read. Columns are padded to a multiple of 32, and
    `affinities` is working space of the same shape.
    """
    one, zero = np.float32(1), np.float32(0)
    total = 0.0
    for i in range(len(joint)):
        width = (i + _LANES - 1) // _LANES * _LANES
        row = affinities[i]
        for j in range(width):
            row[j] = one
        for axis in range(len(points)):
            own = points[axis, i]
            for j in range(width):
                gap = own - points[axis, j]
                row[j] += gap * gap
        part = zero
        for j in range(width):
            row[j] = (one if np.int32(j) < np.int32(i) else zero) / row[j]
            part += row[j]
        total += 2 * float(part)

    share = np.float32(1 / total)
    gradient = np.zeros_like(points)
    for i in range(len(joint)):
        width = (i + _LANES - 1) // _LANES * _LANES
        row = affinities[i]
        for j in range(width):
            row[j] *= np.float32(4) * (joint[i, j] - share * row[j])
        for axis in range(len(points)):
            own, pull = points[axis, i], zero
            for j in range(width):
                force = row[j] * (own - points[axis, j])
                pull += force
                gradient[axis, j] -= force
            gradient[axis, i] += pull
    return gradient
