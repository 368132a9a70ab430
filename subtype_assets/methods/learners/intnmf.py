"""IntNMF: one non-negative basis shared by all views (Chalise and Fridley 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from pydantic import PositiveInt

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.learners._features import varying
from subtype_assets.methods.learners._nnls import solve_nonnegative
from subtype_assets.methods.learners._svd import approximate_svd
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import Views

_SKETCH_RANK = 32
_TIED_ERROR = 1e-4  # about what a run could still gain when its labels come to rest
_ROUNDING = 3e-7  # of the explained sum of squares, in single precision


@dataclass(frozen=True)
class Factors:
    """A factorisation `basis @ loadings.T`, of patients by k and features by k."""

    basis: Floats
    loadings: Floats
    explained: float

    @property
    def labels(self) -> Ints:
        return self.basis.argmax(axis=1)


@dataclass(frozen=True)
class Operand:
    """The matrix to factorise: `left`, or the low-rank `left @ right.T` that stands in for it."""

    left: Floats
    right: Floats | None = None

    @classmethod
    def sketch(cls, matrix: Floats, random: np.random.Generator) -> "Operand":
        """The matrix's leading components, if products with them are much cheaper."""
        if min(matrix.shape) <= 4 * _SKETCH_RANK:
            return cls(matrix)
        left, values, right = approximate_svd(matrix, _SKETCH_RANK, random)
        return cls(left * values, np.ascontiguousarray(right.T))

    def times(self, loadings: Floats) -> Floats:
        return self.left @ (loadings if self.right is None else self.right.T @ loadings)

    def transpose_times(self, basis: Floats) -> Floats:
        products = self.left.T @ basis
        return products if self.right is None else self.right @ products


@dataclass(frozen=True, kw_only=True)
class IntNMF(Learner):
    """Each patient joins the largest entry of their row in the shared basis.

    The `starts` are compared on the matrix's leading components, and the best is finished on the
    matrix itself.
    """

    task_per = ("seed", "k")

    starts: PositiveInt = 30

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        matrix = unit_range(views)
        return {k: best_factors(matrix, k, seed, self.starts).labels for k in ks}


def unit_range(views: Views) -> Floats:
    """The views side by side, each shifted if it has negatives and divided by its maximum."""
    shifted = [block - block.min(initial=0) for block in map(varying, views) if block.size]
    scaled = [block / block.max() for block in shifted]
    return np.hstack(scaled or [np.ones((views.n_patients, 1))], dtype=np.float32)


def best_factors(matrix: Floats, k: int, seed: int, starts: int) -> Factors:
    """The closest factorisation from one NNDSVD start and `starts - 1` uniform ones."""
    random = generator(seed, "intnmf", k)
    exact = Operand(matrix)
    sketch = Operand.sketch(matrix, random) if 2 * k <= _SKETCH_RANK else exact
    bases = [_nndsvd(matrix, k, random), *random.random((starts - 1, len(matrix), k))]
    total = np.einsum("ij,ij->", matrix, matrix, dtype=np.float64)
    best = _typical_of_the_closest([factorise(sketch, basis) for basis in bases], total)
    return factorise(exact, best.basis)


def _typical_of_the_closest(runs: list[Factors], total: float) -> Factors:
    """Of the runs that tie for the least error, the one whose labels agree most with the others'.

    Bases that mix the same factors differently fit equally well. Among those, the error is least
    for the runs that went on longest, which are the ones whose labels would not rest.
    """
    runs = sorted(runs, key=lambda run: -run.explained)
    most = runs[0].explained
    margin = _TIED_ERROR * abs(total - most) + _ROUNDING * total
    tied = [run.labels for run in runs if most - run.explained <= margin]
    agreement = np.zeros((len(tied), len(tied)))
    for first, second in combinations(range(len(tied)), 2):
        agreement[first, second] = adjusted_rand(tied[first], tied[second])
    return runs[(agreement + agreement.T).sum(axis=1).round(9).argmax()]


def factorise(operand: Operand, start: Floats, rounds: int = 200, patience: int = 20) -> Factors:
    """Alternate exact non-negative least squares until the labels rest for `patience` rounds."""
    basis = np.array(start, dtype=np.float32, order="C")
    loadings = np.ones_like(operand.transpose_times(basis))
    labels, unchanged = basis.argmax(axis=1), 0
    for _ in range(rounds):
        gram = _gram(basis)
        lengths = np.sqrt(np.maximum(gram.diagonal(), 1e-30))
        basis /= lengths.astype(np.float32)
        solve_nonnegative(
            gram / lengths / lengths[:, None], operand.transpose_times(basis), loadings
        )
        gram, products = _gram(loadings), operand.times(loadings)
        solve_nonnegative(gram, products, basis)
        previous, labels = labels, basis.argmax(axis=1)
        unchanged = unchanged + 1 if (labels == previous).all() else 0
        if unchanged == patience:
            break
    explained = 2 * np.sum(basis * products, dtype=np.float64) - np.sum(gram * _gram(basis))
    return Factors(basis, loadings, float(explained))


def _gram(factor: Floats) -> Floats:
    wide = factor.astype(np.float64)
    return wide.T @ wide


def _nndsvd(matrix: Floats, k: int, random: np.random.Generator) -> Floats:
    """Boutsidis and Gallopoulos's start: the heavier sign of each pair of singular vectors."""
    left, _, right = approximate_svd(matrix, k + 10, random)
    basis = random.random((len(matrix), k))  # stays for any columns beyond the matrix's rank
    for column, (down, across) in enumerate(zip(left.T[:k], right, strict=False)):
        positive, negative = (
            np.linalg.norm(np.maximum(sign * down, 0))
            * np.linalg.norm(np.maximum(sign * across, 0))
            for sign in (1, -1)
        )
        basis[:, column] = np.maximum(down if positive >= negative else -down, 0)
    return basis
