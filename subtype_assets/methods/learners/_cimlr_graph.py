"""The two graph operations of CIMLR's loop: choosing neighbours, and diffusing over them."""

import numpy as np
from numba import njit
from scipy import sparse
from scipy.linalg import get_lapack_funcs

from subtype_assets.methods.arrays import Floats, Ints

_DECAY = 0.8


def diffuse(affinity: Floats, neighbours: int) -> Floats:
    """Network enhancement (Wang et al. 2018) of the graph of each patient's strongest links.

    It turns each eigenvalue x of the transition matrix M into 0.2x / (1 - 0.8x²). That is
    0.2 M (I - 0.8 M²)⁻¹, so one Cholesky inverse replaces the eigendecomposition.
    """
    n = len(affinity)
    columns, strengths = _strongest_links(affinity.astype(np.float32, copy=False), neighbours)
    strengths = strengths.astype(affinity.dtype)
    links = sparse.csr_array(
        (strengths.ravel() / 2, columns.ravel(), np.arange(n + 1) * neighbours), shape=(n, n)
    )
    links = links + links.T
    degrees = links.sum(axis=1)
    walk = sparse.diags_array(1 / (2 * degrees + 1)) @ (links + sparse.diags_array(degrees + 1))
    walk = (walk @ sparse.diags_array(walk.sum(axis=0) ** -0.5)).tocsr()
    back = walk.T.tocsr()

    system = (-_DECAY * walk) @ (back @ (walk @ back.toarray()))
    system[np.diag_indices(n)] += 1
    factorise, invert = get_lapack_funcs(("potrf", "potri"), (system,))
    triangle = invert(factorise(system.T, overwrite_a=True)[0], overwrite_c=True)[0]
    inverse = np.add(triangle.T, triangle, order="C")
    inverse[np.diag_indices(n)] /= 2
    diffused = ((1 - _DECAY) * walk) @ (back @ inverse)

    # Rounding can leave a patient with no links at all a diagonal of exactly 1.
    scales = degrees / np.maximum(1 - np.diag(diffused), np.finfo(affinity.dtype).eps) / 2
    diffused *= scales[:, None] + scales
    np.fill_diagonal(diffused, 0)
    return np.maximum(diffused, 0, out=diffused)


@njit(cache=True, nogil=True)
def _strongest_links(affinity: Floats, count: int) -> tuple[Ints, Floats]:
    """Each row's largest entries off the diagonal; ties go to the lowest index."""
    n = len(affinity)
    columns = np.zeros((n, count), dtype=np.int32)
    strengths = np.full((n, count), -np.inf, dtype=np.float32)
    for row in range(n):
        weakest = -np.inf
        for column in range(n):
            value = affinity[row, column]
            if value <= weakest or column == row:
                continue
            place = count - 1
            while place > 0 and strengths[row, place - 1] < value:
                strengths[row, place] = strengths[row, place - 1]
                columns[row, place] = columns[row, place - 1]
                place -= 1
            strengths[row, place] = value
            columns[row, place] = column
            weakest = strengths[row, count - 1]
    return columns, strengths
