"""Moderated t and voom in a linear model that also holds covariates, as limma fits it."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.special import stdtr

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints, one_hot
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.profiles.counts import Libraries
from subtype_assets.methods.profiles.groups import REST, comparisons, stack
from subtype_assets.methods.profiles.moderated import moderate
from subtype_assets.methods.profiles.voom import variance_trend

_COLLINEAR = 1e-9

_Block = tuple[Floats, Floats]  # features by patients: values, and weights that are 0 where missing


def adjusted_t(
    values: Floats, labels: Ints, covariates: Floats, pairwise: bool = False
) -> pd.DataFrame:
    """The moderated t, with covariates in each feature's model.

    Parameters
    ----------
    values
        Log2 values, patients by features. Cells may be missing.
    labels
        Each patient's group, from 0; -1 leaves the patient out.
    covariates
        Patients by complete numeric columns.
    pairwise
        Compare every two groups, and not each with the rest.

    Returns
    -------
    DataFrame
        As from `moderated_t`. A comparison that the covariates determine, among those with the
        feature, has no statistic.

    Examples
    --------
    >>> tests = adjusted_t(values, labels, clinical[["age"]].to_numpy(float))
    >>> tests.query("group == 1 and fdr < 0.001")["feature"].tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    """
    rows = np.flatnonzero(labels != NO_LABEL)
    groups, codes = np.unique(labels[rows], return_inverse=True)
    if len(groups) < 2:
        return stack([])
    basis = _basis(covariates[rows])

    def parts() -> Iterator[_Block]:
        for columns in _blocks(values.shape[1], basis):
            block = values[rows, columns].T.astype(np.float64)
            is_known = np.isfinite(block)
            yield np.where(is_known, block, 0), is_known.astype(np.float64)

    return _tests(parts(), groups, codes, basis, np.arange(values.shape[1]), pairwise)


def adjusted_voom(
    counts: Floats, labels: Ints, covariates: Floats, pairwise: bool = False
) -> pd.DataFrame:
    """As `voom`, whose weights now come from the model of all groups and the covariates.

    Parameters
    ----------
    counts
        Raw counts, patients by genes.
    labels
        Each patient's group, from 0; -1 leaves the patient out.
    covariates
        Patients by complete numeric columns.
    pairwise
        Compare every two groups, and not each with the rest.

    Returns
    -------
    DataFrame
        As from `moderated_t`, for the expressed genes.

    Examples
    --------
    >>> tests = adjusted_voom(counts, labels, clinical[["age"]].to_numpy(float))
    >>> tests.query("group == 1 and log2_fold_change > 1.5")["feature"].tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    """
    libraries = Libraries.of(counts, labels)
    if not libraries.is_testable:
        return stack([])
    own = covariates[libraries.rows]
    basis, whole = _basis(own), _basis(np.c_[own, one_hot(libraries.codes, len(libraries.groups))])
    if (freedom := len(whole) - whole.shape[1]) < 1:
        return stack([])
    depths = np.log2((libraries.sizes + 1) / 1e6)

    def fits() -> Iterator[tuple[Floats, Floats]]:
        for genes in _blocks(len(libraries.features), basis):
            logs = np.log2(np.add(libraries.counts[genes], 0.5, dtype=np.float64)) - depths
            yield logs, logs @ whole @ whole.T

    means, squares = np.hstack([(y.mean(axis=1), ((y - f) ** 2).sum(axis=1)) for y, f in fits()])
    trend = variance_trend(means + depths.mean(), np.sqrt(squares / freedom))
    parts = ((logs, np.interp(fitted + depths, *trend) ** -4.0) for logs, fitted in fits())
    return _tests(parts, libraries.groups, libraries.codes, basis, libraries.features, pairwise)


def _basis(covariates: Floats) -> Floats:
    """Orthonormal columns that span a constant and the covariates, whatever their units."""
    varying = covariates[:, np.ptp(covariates, axis=0) > 0]
    scaled = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    vectors, sizes, _ = np.linalg.svd(np.c_[np.ones(len(scaled)), scaled], full_matrices=False)
    return vectors[:, sizes > 1e-7 * sizes[0]]


def _blocks(features: int, basis: Floats) -> Iterator[slice]:
    return blocks(features, max(len(basis), basis.shape[1] ** 2))


def _tests(
    parts: Iterable[_Block],
    groups: Ints,
    codes: Ints,
    basis: Floats,
    features: Ints,
    pairwise: bool,
) -> pd.DataFrame:
    members = one_hot(codes, len(groups))
    found = [_partial_sums(values, weights, members, basis) for values, weights in parts]
    gram, cross, squares, freedom, varies = map(np.concatenate, zip(*found, strict=True))
    tables = []
    for comparison in comparisons(groups, pairwise):
        # Against the rest, the model has the one group. A pair is a contrast among them all.
        is_pair = comparison.other != REST
        kept = np.ones(len(groups), dtype=bool) if is_pair else comparison.inside
        contrast = (1.0 * comparison.inside - comparison.outside)[kept]
        own = gram[:, kept][:, :, kept]
        inverse, rank = _inverse(own, _COLLINEAR * len(codes))
        coefficients = np.einsum("fij,fj->fi", inverse, cross[:, kept])
        left = np.maximum(squares - np.vecdot(coefficients, cross[:, kept]), 0)
        variances, total = moderate(left, (freedom - rank) * varies)
        is_estimable = np.abs(own @ inverse @ contrast - contrast).max(axis=1) < 1e-6
        changes = np.where(is_estimable, coefficients @ contrast, np.nan)
        unscaled = np.where(is_estimable, inverse @ contrast @ contrast, np.nan)
        statistics = changes / np.sqrt(variances * unscaled)
        p_values = 2 * stdtr(total, -np.abs(statistics))
        tables.append(comparison.table(features, changes, statistics, p_values))
    return stack(tables)


def _partial_sums(
    values: Floats, weights: Floats, members: Floats, basis: Floats
) -> tuple[Floats, Floats, Floats, Ints, Bools]:
    """Each feature's weighted sums of products, once the covariates are regressed out.

    They are of the groups with each other, of the groups with the feature, and of the feature with
    itself. Then come its degrees of freedom, and whether the covariates leave any of it.
    """
    design, width = np.c_[basis, members], basis.shape[1]
    if (weights == weights[0]).all():
        products = ((design.T * weights[0]) @ design)[None]
    else:
        products = np.stack([weights @ (design * column[:, None]) for column in design.T], axis=1)
    inverse, rank = _inverse(products[:, :width, :width], _COLLINEAR)
    shared = products[:, width:, :width]
    gram = products[:, width:, width:] - shared @ inverse @ shared.mT
    residuals = values - (inverse @ ((weights * values) @ basis)[..., None])[..., 0] @ basis.T
    squares = np.vecdot(weights, residuals**2)
    return (
        np.broadcast_to(gram, (len(values), *gram.shape[1:])),
        (weights * residuals) @ members,
        squares,
        np.count_nonzero(weights, axis=1) - rank,
        squares > 1e-20 * np.vecdot(weights, values**2),
    )


def _inverse(matrices: Floats, least: float) -> tuple[Floats, Ints]:
    """Pseudo-inverses and ranks. The bound is absolute, since a whole matrix may be rounding."""
    sizes, vectors = np.linalg.eigh(matrices)
    is_kept = sizes > least
    return vectors / np.where(is_kept, sizes, np.inf)[:, None] @ vectors.mT, is_kept.sum(axis=1)
