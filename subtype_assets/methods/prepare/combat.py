"""Parametric ComBat (Johnson, Li and Rabinovic 2007), frozen so that it can be reapplied."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, Texts, one_hot
from subtype_assets.methods.blocks import blocks, float_type, moments
from subtype_assets.methods.prepare.batch import check_batch_sizes
from subtype_assets.methods.prepare.shrinkage import shrunken, some_patients
from subtype_assets.methods.state import Fitted

_TOLERANCE = 1e-6
_MAX_ROUNDS = 200


def guide_columns(guide: Ints) -> Floats:
    """A grouping as covariates to protect: indicators of all but its first level, or missing."""
    columns = one_hot(guide)[:, np.unique(guide[guide != NO_LABEL])[1:]]
    columns[guide == NO_LABEL] = np.nan
    return columns


@dataclass(frozen=True)
class ComBat(Fitted):
    """Batch correction, learned once and then applied to any patient of those batches.

    A value y with covariates x becomes y * scale + offset + (x · slopes) * (1 - scale). A missing
    covariate is replaced by its mean in the patient's batch. Covariates enter only through the last
    term, so the batch's shift is removed in full without them.

    Attributes
    ----------
    batches
        Their names.
    scales, offsets
        Batches by features. A feature that is constant within any batch is left as it is.
    slopes
        Covariates by features.
    typical
        Batches by covariates: the means that stand in for missing covariates.

    Examples
    --------
    >>> batch = np.tile(["north", "south"], 30)
    >>> shifted = values + 2 * (batch == "south")[:, None]
    >>> corrected = ComBat.fit(shifted, batch).transform(shifted, batch)
    >>> [round(between_batch_share(each, batch), 1) for each in (shifted, corrected)]
    [0.4, 0.0]
    """

    batches: Texts
    scales: Floats
    offsets: Floats
    slopes: Floats
    typical: Floats

    @classmethod
    def fit(
        cls,
        values: Floats,
        batch: Texts,
        protected: Floats | None = None,
        reference: str | None = None,
        shrinks: bool = False,
    ) -> Self:
        """Learn each batch's shift and spread.

        Parameters
        ----------
        values
            Patients by features, on a log scale. Cells may be missing.
        batch
            Each patient's batch, by name.
        protected
            Patients by covariates whose effects are kept, with no intercept; see `guide_columns`.
        reference
            A batch that stays untouched, and to which the others are moved.
        shrinks
            Protect only as much of each effect as the features together bear out.

        Returns
        -------
        ComBat
            Ready to `transform`.
        """
        names, codes, sizes = np.unique(
            np.asarray(batch, dtype=np.str_), return_inverse=True, return_counts=True
        )
        check_batch_sizes(sizes)
        known = np.empty((len(values), 0)) if protected is None else protected
        typical = _typical_covariates(known, codes)
        covariates = np.where(np.isnan(known), typical[codes], known)
        if known.size and np.linalg.matrix_rank(covariates - typical[codes]) < known.shape[1]:
            raise InputError(
                "Batch cannot be told apart from what is to be protected, so correcting one "
                "would remove the other. Choose another guide, or set `correct: false`."
            )
        parts = [
            _regress(values[:, columns], codes, covariates)
            for columns in blocks(values.shape[1], len(values), 4_000_000)
        ]
        counts, levels, squares, slopes = (np.hstack(part) for part in zip(*parts, strict=True))
        if shrinks and len(slopes):
            rows, within = some_patients(len(values)), covariates - typical[codes]
            residuals = np.nan_to_num(
                values[rows] - levels[codes[rows]] - covariates[rows] @ slopes
            )
            freedom = np.maximum(counts.sum(axis=0) - len(names) - len(slopes), 1)
            errors = np.sqrt(squares.sum(axis=0) / freedom)
            kept = shrunken(slopes, within.T @ within, errors, residuals)
            levels, slopes = levels + typical @ (slopes - kept), kept
        anchor = None if reference is None else int(_positions(names, np.array([reference]))[0])
        usable = (squares > 0).all(axis=0)
        scales, offsets = np.ones(levels.shape), np.zeros(levels.shape)
        scales[:, usable], offsets[:, usable] = _adjustments(
            counts[:, usable], levels[:, usable], squares[:, usable], anchor
        )
        return cls(names, scales, offsets, slopes, typical)

    def transform(self, values: Floats, batch: Texts, protected: Floats | None = None) -> Floats:
        """Correct patients from batches that were seen in fitting.

        Parameters
        ----------
        values, batch, protected
            As for `fit`.

        Returns
        -------
        array
            Patients by features. Missing cells stay missing.
        """
        codes = _positions(self.batches, np.asarray(batch, dtype=np.str_))
        covariates = self.typical[codes]
        if protected is not None:
            covariates = np.where(np.isnan(protected), covariates, protected)
        corrected = np.empty(values.shape, dtype=float_type(values))
        for rows in blocks(*values.shape):
            scales = self.scales[codes[rows]]
            block = values[rows] * scales + self.offsets[codes[rows]]
            for covariate, slope in zip(covariates[rows].T, self.slopes, strict=True):
                block += covariate[:, None] * slope * (1 - scales)
            corrected[rows] = block
        return corrected


def _positions(names: Texts, batch: Texts) -> Ints:
    unseen = batch[~np.isin(batch, names)]
    if len(unseen):
        raise InputError(
            f'The correction was not fitted on batch "{unseen[0]}". '
            + suggest(str(unseen[0]), names.tolist())
        )
    return np.searchsorted(names, batch)


def _typical_covariates(covariates: Floats, codes: Ints) -> Floats:
    overall = moments(covariates).means
    within = [moments(covariates[codes == code]) for code in range(codes.max() + 1)]
    return np.array([np.where(batch.counts > 0, batch.means, overall) for batch in within])


def _regress(values: Floats, codes: Ints, covariates: Floats) -> tuple[Floats, ...]:
    """Per batch and feature: patients, intercept, residual sum of squares; then the slopes."""
    members = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    raw = [moments(values[rows]) for rows in members]
    slopes = np.zeros((covariates.shape[1], values.shape[1]))
    residual = raw
    if len(slopes):
        parts = [
            _cross_products(values[rows] - batch.means, covariates[rows])
            for rows, batch in zip(members, raw, strict=True)
        ]
        with_self, with_values = (sum(part) for part in zip(*parts, strict=True))
        slopes = (np.linalg.pinv(with_self, 1e-10, hermitian=True) @ with_values)[..., 0].T
        residual = [moments(values[rows] - covariates[rows] @ slopes) for rows in members]
    spread = np.array([batch.squares for batch in raw])
    squares = np.array([batch.squares for batch in residual])
    squares[(spread == 0) | (squares < 1e-12 * spread)] = 0
    counts = np.array([batch.counts for batch in raw], dtype=np.float64)
    return counts, np.array([batch.means for batch in residual]), squares, slopes


def _cross_products(centred: Floats, covariates: Floats) -> tuple[Floats, Floats]:
    """One batch's share of each feature's normal equations, over its measured patients."""
    measured = np.isfinite(centred)
    covariates = covariates - covariates.mean(axis=0)
    with_values = (np.where(measured, centred, 0).T @ covariates)[..., None]
    if measured.all():
        return (covariates.T @ covariates)[None], with_values
    weights = measured.T.astype(np.float64)
    sums = weights @ covariates
    products = np.tensordot(weights, covariates[:, :, None] * covariates[:, None], 1)
    counts = np.maximum(weights.sum(axis=1), 1)[:, None, None]
    return products - sums[:, :, None] * sums[:, None] / counts, with_values


def _adjustments(
    counts: Floats, levels: Floats, squares: Floats, anchor: int | None
) -> tuple[Floats, Floats]:
    pooled = slice(None) if anchor is None else slice(anchor, anchor + 1)
    total = counts[pooled].sum(axis=0)
    centre = (counts * levels)[pooled].sum(axis=0) / total
    variance = squares[pooled].sum(axis=0) / total
    deviation = np.sqrt(variance)
    scales, offsets = np.ones(levels.shape), np.zeros(levels.shape)
    for code in range(len(levels)):
        if code != anchor:
            observed = (levels[code] - centre) / deviation
            shift, spread = _shrink(counts[code], observed, squares[code] / variance)
            scales[code] = 1 / np.sqrt(spread)
            offsets[code] = centre - (centre + deviation * shift) * scales[code]
    return scales, offsets


def _shrink(counts: Floats, shifts: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Empirical Bayes estimates of one batch's standardised shifts and variances."""
    spreads = squares / (counts - 1)
    if len(shifts) < 2 or spreads.var() == 0:  # nothing to learn a prior from
        return shifts, spreads
    prior_mean, precision = shifts.mean(), counts * shifts.var(ddof=1)
    shape = 2 + spreads.mean() ** 2 / spreads.var(ddof=1)
    rate = spreads.mean() * (shape - 1)
    for _ in range(_MAX_ROUNDS):
        shrunk = (precision * shifts + spreads * prior_mean) / (precision + spreads)
        previous = spreads
        spreads = (rate + (squares + counts * (shifts - shrunk) ** 2) / 2) / (
            counts / 2 + shape - 1
        )
        if np.abs(spreads / previous - 1).max() < _TOLERANCE:
            break
    return shrunk, spreads
