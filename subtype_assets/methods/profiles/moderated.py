"""Moderated t and F (Smyth 2004), as limma computes them without a trend."""

import numpy as np
import pandas as pd
from scipy.special import digamma, fdtrc, polygamma, stdtr

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.blocks import moments
from subtype_assets.methods.profiles.groups import GroupMoments, comparisons, stack
from subtype_assets.methods.significance import benjamini_hochberg


def moderated_t(values: Floats, labels: Ints, pairwise: bool = False) -> pd.DataFrame:
    """limma's moderated t-test of each feature.

    Each group against the rest is a two-group model; pairs are contrasts in the model of all
    groups. A feature that is constant has no statistic.

    Parameters
    ----------
    values
        Log2 values, patients by features. Cells may be missing.
    labels
        Each patient's group, from 0; -1 leaves the patient out.
    pairwise
        Compare every two groups, and not each with the rest.

    Returns
    -------
    DataFrame
        A row for each comparison and feature: `group`, `other` (-1 for the rest), `feature` (its
        column), `log2_fold_change`, `statistic`, `p_value` and `fdr`.

    Examples
    --------
    >>> moderated_t(values, labels).query("group == 1 and fdr < 0.001")["feature"].tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    """
    return t_tests(GroupMoments.of(values, labels), np.arange(values.shape[1]), pairwise)


def t_tests(summary: GroupMoments, features: Ints, pairwise: bool) -> pd.DataFrame:
    """`moderated_t` from group summaries, weighted or not."""
    tables = []
    for comparison in comparisons(summary.groups, pairwise):
        first, second = summary.pool(comparison.inside), summary.pool(comparison.outside)
        sides = np.array([comparison.inside, comparison.outside]) @ summary.weights
        sides[sides == 0] = np.nan
        changes = np.where(np.isnan(sides).any(axis=0), np.nan, first.means - second.means)
        if pairwise:
            squares, counts = summary.squares.sum(axis=0), summary.counts
        else:
            squares = first.squares + second.squares
            counts = np.array([first.counts, second.counts])
        variances, freedom = _moderate(squares, counts, _varies(summary))
        statistics = changes / np.sqrt(variances * (1 / sides).sum(axis=0))
        p_values = 2 * stdtr(freedom, -np.abs(statistics))
        tables.append(comparison.table(features, changes, statistics, p_values))
    return stack(tables)


def paired_moderated_t(first: Floats, second: Floats) -> pd.DataFrame:
    """The moderated t-test of paired samples, such as a tumour and its normal.

    Parameters
    ----------
    first, second
        Log2 values, patients by features. Row i of both is one patient.

    Returns
    -------
    DataFrame
        As from `moderated_t`, with `first` as group 0 and `second` as group 1.

    Examples
    --------
    >>> paired_moderated_t(values[-24:], values[:24]).query("fdr < 0.001")["feature"].tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    """
    differences = moments(first - second)
    varies = (differences.lowest != 0) | (differences.highest != 0)
    variances, freedom = _moderate(differences.squares, differences.counts[None], varies)
    changes = np.where(differences.counts > 0, differences.means, np.nan)
    statistics = changes * np.sqrt(differences.counts / variances)
    pair = comparisons(np.arange(2), pairwise=True)[0]
    p_values = 2 * stdtr(freedom, -np.abs(statistics))
    return pair.table(np.arange(len(changes)), changes, statistics, p_values)


def moderated_f(values: Floats, labels: Ints) -> pd.DataFrame:
    """limma's moderated F-test of whether each feature differs between any groups.

    Parameters
    ----------
    values
        Log2 values, patients by features. Cells may be missing.
    labels
        Each patient's group, from 0; -1 leaves the patient out.

    Returns
    -------
    DataFrame
        A row for each `feature`, with `statistic`, `p_value` and `fdr`.

    Examples
    --------
    >>> moderated_f(values, labels).query("fdr < 0.001")["feature"].tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    """
    summary = GroupMoments.of(values, labels)
    overall = summary.pool(np.ones(len(summary.groups), dtype=bool))
    between = (summary.counts * (summary.means - overall.means) ** 2).sum(axis=0)
    contrasts = (summary.counts > 0).sum(axis=0) - 1.0
    contrasts[contrasts < 1] = np.nan
    variances, freedom = _moderate(summary.squares.sum(axis=0), summary.counts, _varies(summary))
    statistics = between / contrasts / variances
    p_values = fdtrc(contrasts, freedom, statistics)
    columns = {"feature": np.arange(len(between)), "statistic": statistics, "p_value": p_values}
    return pd.DataFrame(columns).assign(fdr=benjamini_hochberg(p_values))


def _varies(summary: GroupMoments) -> Bools:
    overall = summary.pool(np.ones(len(summary.groups), dtype=bool))
    return overall.squares > 1e-20 * overall.counts * overall.means**2


def _moderate(squares: Floats, counts: Ints, varies: Bools) -> tuple[Floats, Floats]:
    """`counts` is groups by features."""
    return moderate(squares, np.maximum(counts - 1, 0).sum(axis=0) * varies)


def moderate(squares: Floats, freedom: Ints) -> tuple[Floats, Floats]:
    """Posterior variances and their degrees of freedom, from those of the residuals."""
    usable = freedom > 0
    if not squares[usable].any():
        return np.full(len(squares), np.nan), np.full(len(squares), np.nan)
    prior, prior_freedom = _prior(squares[usable] / freedom[usable], freedom[usable])
    total = np.where(usable, freedom + prior_freedom, np.nan)
    if np.isinf(prior_freedom):
        return np.where(usable, prior, np.nan), np.minimum(total, freedom.sum())
    return (squares + prior_freedom * prior) / total, np.minimum(total, freedom.sum())


def _prior(variances: Floats, freedom: Ints) -> tuple[float, float]:
    """The scaled inverse chi-square that matches the first two moments of the log variances."""
    if len(variances) < 2:
        return float(variances[0]), 0.0
    variances = np.maximum(variances, 1e-5 * (np.median(variances) or 1))
    halves, inverse = np.unique(freedom / 2, return_inverse=True)
    logs = np.log(variances) + (np.log(halves) - digamma(halves))[inverse]
    excess = logs.var(ddof=1) - polygamma(1, halves)[inverse].mean()
    if excess <= 0:
        return float(variances.mean()), np.inf
    half = 0.5 + 1 / excess
    for _ in range(20):  # Newton's method on 1 / trigamma, which is nearly linear
        trigamma = polygamma(1, half)
        half += trigamma * (1 - trigamma / excess) / polygamma(2, half)
    return float(np.exp(logs.mean() + digamma(half) - np.log(half))), float(2 * half)
