"""Inner products between many wide rows, tile by tile, in single precision where that is safe.

Single precision halves the time, and errs by about 1e-7 of the rows' squared lengths. That is
nothing beside the distances between noisy profiles, but it would swamp those between close ones.
"""

from itertools import combinations_with_replacement
from typing import TypeAlias

import numpy as np

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.parallel import fan_out

Tile: TypeAlias = tuple[slice, slice]

_SIDE = 1000  # transposing at a power of two thrashes the cache
_MANY_COLUMNS = 200
_ORIGIN_ROWS = 50
_CLOSE = 1e-3


def upper_tiles(n: int) -> list[Tile]:
    """The rows and columns of an n by n matrix's tiles, on and above the diagonal."""
    sides = [slice(start, start + _SIDE) for start in range(0, n, _SIDE)]
    return list(combinations_with_replacement(sides, 2))


def in_single_precision(points: Floats) -> Floats | None:
    """The points, moved to lie around the origin; None if they have too few columns to gain."""
    if points.shape[1] < _MANY_COLUMNS:
        return None
    return np.subtract(points, points[:_ORIGIN_ROWS].mean(axis=0), np.empty(points.shape, "f4"))


def squares_if_apart(tile: Tile, single: Floats) -> Floats | None:
    """A tile of squared distances; None if two of its points are too close to measure."""
    rows, columns = tile
    down, across = (np.vecdot(single[side], single[side]) for side in tile)
    squared = single[rows] @ single[columns].T
    squared *= -2
    squared += down[:, None]
    squared += across
    itself = np.diag_indices(len(down) if rows == columns else 0)
    squared[itself] = np.inf
    is_apart = squared.min() > _CLOSE * (down.max() + across.max())
    squared[itself] = 0
    return squared if is_apart else None


def gram_if_apart(points: Floats) -> Floats | None:
    """Single-precision inner products, about some origin; None unless all points are apart."""
    single = in_single_precision(points)
    if single is None:
        return None
    tiles = upper_tiles(len(points))
    lengths = np.vecdot(single, single)
    gram = np.empty((len(points), len(points)), np.float32)
    for (rows, columns), found in zip(tiles, fan_out(squares_if_apart, tiles, single), strict=True):
        if found is None:
            return None
        found -= lengths[rows, None]
        found -= lengths[columns]
        found *= -0.5
        gram[rows, columns], gram[columns, rows] = found, found.T
    return gram
