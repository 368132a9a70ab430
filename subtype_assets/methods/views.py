"""Prepared views of one set of patients, and the geometry that their learners share."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy.linalg import eigh

from subtype_assets.methods.arrays import Bools, Floats, Ints, fix_signs
from subtype_assets.methods.blocks import STRIPE, blocks

Shared = TypeVar("Shared")

_BLOCK_VALUES = 4_000_000


def leading_eigenvectors(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` largest eigenvalues of a symmetric matrix, descending, and their vectors."""
    n = len(matrix)
    values = vectors = np.empty(0)
    if 6 * count < n:
        values, vectors = eigh(matrix, subset_by_index=(n - count, n - 1), check_finite=False)
    # LAPACK's partial solver can come back short when eigenvalues are tied.
    if len(values) < count:
        values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], fix_signs(vectors[:, ::-1][:, :count])


def _centred_products(values: Floats) -> Floats:
    centred = values.astype(np.float64)
    centred -= centred.mean(axis=0)
    return centred @ centred.T


class Geometry:
    """Euclidean geometry of patients, from one decomposition of the matrix's smaller side."""

    @property
    def values(self) -> Floats:
        """Patients by features, with no missing value; not necessarily centred."""
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @cached_property
    def gram(self) -> Floats:
        """Inner products between patients, after centring each feature."""
        n, p = self.shape
        width = max(256, _BLOCK_VALUES // n)
        gram = _centred_products(self.values[:, :width])
        for start in range(width, p, width):
            gram += _centred_products(self.values[:, start : start + width])
        return gram

    @cached_property
    def scores(self) -> Floats:
        """All non-null principal scores, largest first. They keep every distance exactly."""
        return self.leading_scores(min(self.shape))

    def leading_scores(self, count: int) -> Floats:
        """The first `count` columns of `scores`, or all there are, without solving for the rest."""
        n, p = self.shape
        if p < n:
            centred = self.values - self.values.mean(axis=0, dtype=np.float64)
            variances, axes = leading_eigenvectors(centred.T @ centred, count)
            scores = centred @ axes
        else:
            variances, vectors = leading_eigenvectors(self.gram, count)
            scores = vectors * np.sqrt(np.maximum(variances, 0))
        rank = max(1, np.count_nonzero(variances > variances[0] * 1e-12))
        return np.ascontiguousarray(fix_signs(scores[:, :rank]))

    @cached_property
    def squared_distances(self) -> Floats:
        return self._distances(is_squared=True)

    def distances(self) -> Floats:
        """A new matrix, which the caller may overwrite."""
        return self._distances(is_squared=False)

    def _distances(self, is_squared: bool) -> Floats:
        halves = self.gram.diagonal() / 2
        # Rounding leaves identical patients a hair apart, which a square root would magnify.
        least = 2e-13 * halves.max()
        found = np.empty_like(self.gram)
        for rows in blocks(len(found), len(found), STRIPE):
            stripe = np.add(halves[rows, None], halves, out=found[rows])
            stripe -= self.gram[rows]
            stripe *= 2
            stripe[stripe < least] = 0
            if not is_squared:
                np.sqrt(stripe, out=stripe)
        return found


class View(Geometry):
    """One kind of measurement, on the patients who have it.

    Parameters
    ----------
    values
        A row for each patient who has this view.
    present
        Which of the study's patients those are. Default: all.
    is_binary
        Whether every feature has two levels, the higher meaning "yes".
    """

    def __init__(
        self, name: str, values: Floats, present: Bools | None = None, is_binary: bool = False
    ) -> None:
        self.name = name
        self._values = values
        self.present = np.ones(len(values), dtype=bool) if present is None else present
        self.is_binary = is_binary

    @property
    def values(self) -> Floats:
        return self._values

    def take(self, patients: Ints) -> "View":
        """This view for some of the study's patients, in the order given."""
        present = self.present[patients]
        rows = (np.cumsum(self.present) - 1)[patients[present]]
        return View(self.name, self.values[rows], present, self.is_binary)


class Views(Geometry):
    """Every view of a study. Its own geometry is that of the views side by side.

    That geometry needs every patient to have every view: `take` the `complete` ones first.

    Parameters
    ----------
    views
        Each kind of measurement, with the patients who have it. `of` makes them from matrices.

    Examples
    --------
    >>> views = Views.of({"mrna": values[:, :30], "protein": values[:, 30:]})
    >>> len(views), views.shape
    (2, (60, 40))
    """

    def __init__(self, views: Sequence[View]) -> None:
        self._views = sorted(views, key=lambda view: view.name)
        self.n_patients = len(views[0].present)
        self._shared: dict[Hashable, Any] = {}

    @classmethod
    def of(cls, matrices: Mapping[str, Floats]) -> "Views":
        """Views from matrices that hold the same patients in the same order.

        Parameters
        ----------
        matrices
            Patients by features, with no missing cell, by the view's name.

        Returns
        -------
        Views
            Sorted by name.
        """
        return cls([View(name, np.asarray(values)) for name, values in matrices.items()])

    def __getstate__(self) -> dict[str, Any]:
        """What other learners shared, copies of subsamples among it, is not sent to a worker."""
        return vars(self) | {"_shared": {}}

    def __iter__(self) -> Iterator[View]:
        return iter(self._views)

    def __len__(self) -> int:
        return len(self._views)

    def __getitem__(self, index: int) -> View:
        return self._views[index]

    @property
    def complete(self) -> Bools:
        """Which patients have every view."""
        return np.logical_and.reduce([view.present for view in self])

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_patients, sum(view.shape[1] for view in self)

    @property
    def values(self) -> Floats:
        if len(self) == 1:
            return self[0].values
        return self.share("values", lambda: np.hstack([view.values for view in self]))

    @cached_property
    def gram(self) -> Floats:
        return sum((view.gram for view in self._views[1:]), self[0].gram)

    @cached_property
    def scores(self) -> Floats:
        return self[0].scores if len(self) == 1 else self.leading_scores(min(self.shape))

    def take(self, patients: Ints) -> "Views":
        """The same views for some patients, in the order given."""
        if np.array_equal(patients, np.arange(self.n_patients)):
            return self
        return Views([view.take(patients) for view in self])

    def subset(self, patients: Ints) -> "Views":
        """`take`, remembered, so that all who ask for these patients share their geometry."""
        if np.array_equal(patients, np.arange(self.n_patients)):
            return self
        return self.share(("take", patients.tobytes()), lambda: self.take(patients))

    def share(self, key: Hashable, compute: Callable[[], Shared]) -> Shared:
        """Compute once what several learners, or several k, need: a map, a tree, eigenvectors."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]
