"""Putting a matrix's rows and columns in order, with no second copy of a very large one."""

import numpy as np

from subtype_assets.ingest.limits import MOST_COPIED, require_memory
from subtype_assets.methods.blocks import blocks


def take(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, where: str) -> np.ndarray:
    """These distinct rows and columns as float32, with one spelling of zero."""
    if values.size > MOST_COPIED and values.dtype == np.float32 and values.flags.writeable:
        is_turned = values.strides[0] < values.strides[1]
        taken = (
            _in_place(values.T, columns, rows).T if is_turned else _in_place(values, rows, columns)
        )
    else:
        require_memory(4 * len(rows) * len(columns), where)
        taken = _copied(values, rows, columns)
    taken += 0
    return taken


def _copied(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """In blocks that fit the cache whichever way `values` is stored."""
    taken = np.empty((len(rows), len(columns)), np.float32)
    if values.flags.c_contiguous:
        for part in blocks(len(rows), values.shape[1]):
            taken[part] = values[rows[part]].take(columns, axis=1)
    else:
        for part in blocks(len(columns), min(8 * len(values), 8000)):
            taken[:, part] = values.T[columns[part]].T[rows]
    return taken


def _in_place(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each row moves once, along the cycles of the permutation."""
    sources = np.r_[rows, np.setdiff1d(np.arange(len(values)), rows)].tolist()
    taken, is_done = values[:, : len(columns)], [False] * len(values)
    for first in (row for row in range(len(values)) if not is_done[row]):
        displaced, row = values[first].take(columns), first
        while sources[row] != first:
            taken[row], is_done[row] = values[sources[row]].take(columns), True
            row = sources[row]
        taken[row], is_done[row] = displaced, True
    return taken[: len(rows)]
