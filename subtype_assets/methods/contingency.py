"""Tests on tables of counts, all conditional on the table's margins.

SciPy's tests take one table. These take one for each gene, and those with equal margins share a
null distribution.
"""

import numpy as np
from scipy.special import chdtrc
from scipy.stats import hypergeom, random_table

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.significance import permutation_p

_MIN_EXPECTED = 5
_DRAWS = (1999, 19999)  # the second is used only where the first cannot resolve a small p


def cell_moments(carriers: Ints, sizes: Ints) -> tuple[Floats, Floats]:
    """Mean and variance, as traits by groups, of the carriers in a group when labels shuffle."""
    total = sizes.sum()
    share = carriers[:, None] / max(total, 1)
    means: Floats = share * sizes
    return means, means * (1 - share) * (total - sizes) / max(total - 1, 1)


def z_scores(excess: Floats, variances: Floats) -> Floats:
    """Missing where the margins leave the count no freedom."""
    return excess / np.sqrt(np.where(variances > 0, variances, np.nan))


def cell_tests(observed: Ints, sizes: Ints) -> tuple[Floats, Floats, Floats]:
    """Expected counts, Z and Fisher's two-sided p for carriers, as traits by groups."""
    carriers = observed.sum(axis=1)
    expected, variances = cell_moments(carriers, sizes)
    p_values = np.full(observed.shape, np.nan)
    for count in np.unique(carriers):
        rows = np.flatnonzero(carriers == count)
        for group in np.flatnonzero(variances[rows[0]] > 0):
            chances = np.exp(hypergeom.logpmf(range(count + 1), sizes.sum(), sizes[group], count))
            ordered = np.sort(chances)
            rarer = np.searchsorted(ordered, chances[observed[rows, group]] * (1 + 1e-7), "right")
            p_values[rows, group] = np.minimum(np.cumsum(ordered)[rarer - 1], 1)
    return expected, z_scores(observed - expected, variances), p_values


def chi_square_tests(tables: Ints, rng: np.random.Generator) -> tuple[Floats, Floats, str]:
    """Pearson's statistic, its p and the test's name, for tables that share positive margins.

    There is no continuity correction. With an expected count under 5, p is Fisher's for a
    2 x 2 table, and otherwise comes from random tables with the same margins.
    """
    rows, columns = tables[0].sum(axis=1), tables[0].sum(axis=0)
    expected = np.outer(rows, columns) / rows.sum()
    statistics = _pearson(tables, expected)
    if expected.min() >= _MIN_EXPECTED:
        return statistics, chdtrc((len(rows) - 1) * (len(columns) - 1), statistics), "chi_square"
    if expected.shape == (2, 2):
        return statistics, cell_tests(tables[:, 0], columns)[2][:, 0], "fisher"
    distinct, inverse = np.unique(statistics, return_inverse=True)
    for draws in _DRAWS:
        null = _pearson(random_table(rows, columns).rvs(draws, random_state=rng), expected)
        p_values = np.array([permutation_p(statistic, null) for statistic in distinct])
        if p_values.min() > 0.01:
            break
    return statistics, p_values[inverse], "chi_square_monte_carlo"


def _pearson(tables: Ints, expected: Floats) -> Floats:
    return ((tables - expected) ** 2 / expected).sum(axis=(1, 2))
