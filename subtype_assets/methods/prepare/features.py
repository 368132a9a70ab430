"""From a normalised view to the complete matrix that learners see."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.blocks import Summary, blocks, float_type, moments
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.views import View

MAX_MISSING = 0.2

_MAX_PCA_SIDE = 3000
_MANY_FEATURES = 100
# The 90th to the 10th percentile of the features' standard deviations. It is under 3 in arrays and
# proteomes, and reaches 46 in logged counts of miRNA.
_ONE_UNIT = 60


def too_incomplete(values: Floats) -> Bools:
    """Which patients lack over 20% of a view's features.

    Features that most patients lack do not count: they are the platform's gaps, not a patient's.

    Parameters
    ----------
    values
        Patients by features, NaN where missing.

    Returns
    -------
    array of bool
        One for each patient.

    Examples
    --------
    >>> too_incomplete(np.array([[1, 2], [3, np.nan], [5, 6]]))
    array([False,  True, False])
    """
    n, p = values.shape
    lacking, counted = np.zeros(n), 0
    for columns in blocks(p, n, 4_000_000):
        missing = ~np.isfinite(values[:, columns])
        if missing.any():
            missing = missing[:, missing.sum(axis=0) <= n / 2]
            lacking += missing.sum(axis=1)
        counted += missing.shape[1]
    if not counted:
        return np.isfinite(values).sum(axis=1) == 0
    return lacking > MAX_MISSING * counted


def needs_standardising(scale: str, values: Floats | None = None) -> bool:
    """Whether a view has no common unit. Given its `values`, a `numeric` one may show one."""
    if scale == "numeric" and values is not None:
        return not has_common_unit(values)
    return scale in ("numeric", "mixed", "qlq_items")


def unusable(summary: Summary, patients: int) -> tuple[Bools, Bools]:
    """Which features are too often missing, and which of the others are constant."""
    is_sparse = patients - summary.counts > MAX_MISSING * patients
    return is_sparse, ~is_sparse & ~(summary.squares > 0)


def has_common_unit(values: Floats) -> bool:
    """Whether there are many features, with spreads as alike as those of one assay's logarithms."""
    variances = moments(values).variances
    variances = variances[variances > 0]
    if len(variances) < _MANY_FEATURES:
        return False
    low, high = np.sqrt(np.quantile(variances, [0.1, 0.9]))
    return bool(high < _ONE_UNIT * low)


@dataclass(frozen=True)
class Preparation(Fitted):
    """Select, impute, standardise, project and weight, in that order.

    Attributes
    ----------
    weight
        What the result is multiplied by.
    n_features
        The number of columns that `transform` takes.
    kept
        The columns in use, ascending.
    fills
        What replaces a missing cell: the feature's mean or, if it has two levels, the commoner.
    means, deviations, axes
        None where that stage is off. `axes` is kept features by components.
    n_sparse, n_constant
        Features dropped for being over 20% missing, or constant.
    n_imputed
        Training cells that were filled, in kept features.

    Examples
    --------
    >>> preparation = Preparation.fit(values, most_variable=10, standardise=True)
    >>> preparation.kept
    array([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])
    >>> preparation.transform(values).shape
    (60, 10)
    """

    kept: Ints
    fills: Floats
    means: Floats | None
    deviations: Floats | None
    axes: Floats | None
    weight: float
    n_features: int
    n_sparse: int
    n_constant: int
    n_imputed: int

    @classmethod
    def fit(
        cls,
        values: Floats,
        *,
        most_variable: int | None = None,
        columns: Ints | None = None,
        standardise: bool = False,
        pca_share: float | None = None,
        balance: bool = False,
        seed: int = 0,
    ) -> Self:
        """Learn which features to keep, and how to fill and scale them.

        Parameters
        ----------
        values
            Patients by features, normalised.
        most_variable, columns
            Use only `columns`, and of those the given number with the largest variance.
        standardise
            Give each feature mean 0 and variance 1.
        pca_share
            Project on the fewest principal components that hold this share of the variance.
        balance
            Scale the result to a total variance of 1, so that no view drowns another.
        seed
            Fixes the random draws.

        Returns
        -------
        Preparation
            Ready to `transform`.
        """
        n, p = values.shape
        summary = moments(values)
        offered = np.arange(p) if columns is None else np.unique(columns)
        is_sparse, is_constant = (mask[offered] for mask in unusable(summary, n))
        kept = offered[~is_sparse & ~is_constant]
        n_sparse, n_constant = int(is_sparse.sum()), int(is_constant.sum())
        if not len(kept):
            raise InputError(
                f"No feature is left to analyse: of {len(offered)}, {n_sparse} are missing in "
                f"over {MAX_MISSING:.0%} of the {n} patients and {n_constant} are constant. "
                "Check the view, and which patients and features the study selects."
            )
        if most_variable is not None:
            order = np.argsort(-summary.variances[kept], kind="stable")
            kept = np.sort(kept[order[:most_variable]])
        deviations = np.sqrt(summary.variances[kept])
        prepared = cls(
            kept=kept,
            fills=_fills(summary)[kept],
            means=summary.means[kept] if standardise or pca_share is not None else None,
            deviations=deviations if standardise else None,
            axes=None,
            weight=1.0,
            n_features=p,
            n_sparse=n_sparse,
            n_constant=n_constant,
            n_imputed=int((n - summary.counts[kept]).sum()),
        )
        if pca_share is not None:
            rows = np.arange(n)
            if min(n, len(kept)) > _MAX_PCA_SIDE:
                rows = np.sort(generator(seed, "pca").choice(n, _MAX_PCA_SIDE, replace=False))
            prepared = replace(prepared, axes=_axes(prepared.transform(values[rows]), pca_share))
        if balance:
            total = moments(prepared.transform(values)).variances.sum()
            prepared = replace(prepared, weight=float(total**-0.5))
        return prepared

    def transform(self, values: Floats) -> Floats:
        """Prepare patients as was learned.

        Parameters
        ----------
        values
            Patients by the features of `fit`.

        Returns
        -------
        array
            A matrix with no missing cell; `values` itself if there is nothing to do.
        """
        if values.shape[1] != self.n_features:
            raise InputError(f"Expected {self.n_features} features, and got {values.shape[1]}.")
        is_plain = self.means is None and self.weight == 1
        keeps_all = len(self.kept) == self.n_features
        if is_plain and keeps_all and values.dtype.kind == "f" and np.isfinite(values.sum()):
            return values
        width = len(self.kept) if self.axes is None else self.axes.shape[1]
        prepared = np.empty((len(values), width), dtype=float_type(values))
        for rows in blocks(len(values), len(self.kept), 4_000_000):
            block = values[rows].take(self.kept, axis=1).astype(prepared.dtype, copy=False)
            np.copyto(block, self.fills, where=~np.isfinite(block))
            prepared[rows] = block if is_plain else self._rescale(block)
        return prepared

    def _rescale(self, block: Floats) -> Floats:
        if self.means is not None:
            block = block - self.means
        if self.deviations is not None:
            block /= self.deviations
        if self.axes is not None:
            block = block @ self.axes
        return block * self.weight


def _fills(summary: Summary) -> Floats:
    above, below = summary.means - summary.lowest, summary.highest - summary.means
    # Only a feature with two levels reaches the Bhatia-Davis bound on its variance.
    has_two_levels = summary.squares >= (1 - 1e-9) * summary.counts * above * below
    commoner = np.where(above > below, summary.highest, summary.lowest)
    return np.where(has_two_levels, commoner, summary.means)


def _axes(values: Floats, share: float) -> Floats:
    scores = View("", values).scores
    squares = (scores**2).sum(axis=0)
    count = int(np.searchsorted(np.cumsum(squares) / squares.sum(), share - 1e-12)) + 1
    weights = scores[:, :count] / squares[:count]
    return np.vstack([values[:, part].T @ weights for part in blocks(*values.shape[::-1])])
