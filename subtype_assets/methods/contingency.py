"""Tests on tables of counts, all conditional on the table's margins."""

import numpy as np
from scipy.special import chdtrc, gammaln

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.significance import permutation_p

_MIN_EXPECTED = 5
_DRAWS = (1999, 19999)  # the second is used only where the first cannot resolve a small p


def hypergeometric(total: int, carriers: int, drawn: int) -> Floats:
    """The chance of each count of carriers, from 0 to `drawn`."""
    counts = np.arange(max(0, drawn + carriers - total), min(carriers, drawn) + 1)
    cells = [counts, carriers - counts, drawn - counts, total - carriers - drawn + counts]
    logs = -gammaln(np.array(cells) + 1).sum(axis=0)
    chances = np.zeros(drawn + 1)
    chances[counts] = np.exp(logs - logs.max())
    return chances / chances.sum()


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
            chances = hypergeometric(sizes.sum(), sizes[group], count)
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
    statistics = ((tables - expected) ** 2 / expected).sum(axis=(1, 2))
    if expected.min() >= _MIN_EXPECTED:
        return statistics, chdtrc((len(rows) - 1) * (len(columns) - 1), statistics), "chi_square"
    if expected.shape == (2, 2):
        return statistics, cell_tests(tables[:, 0], columns)[2][:, 0], "fisher"
    distinct, inverse = np.unique(statistics, return_inverse=True)
    for draws in _DRAWS:
        null = _random_statistics(rows, columns, expected, draws, rng)
        p_values = np.array([permutation_p(statistic, null) for statistic in distinct])
        if p_values.min() > 0.01:
            break
    return statistics, p_values[inverse], "chi_square_monte_carlo"


def _random_statistics(
    rows: Ints, columns: Ints, expected: Floats, draws: int, rng: np.random.Generator
) -> Floats:
    """Fill tables cell by cell, each count hypergeometric given those before it."""
    room = np.repeat(columns[:, None], draws, axis=1)
    statistics = np.zeros(draws)
    for row, means in zip(rows[:-1], expected[:-1], strict=True):
        left, later = np.full(draws, row), room.sum(axis=0)
        for column, mean in enumerate(means):
            later -= room[column]
            count = rng.hypergeometric(room[column], later, left)
            room[column] -= count
            left -= count
            statistics += (count - mean) ** 2 / mean
    last = expected[-1][:, None]
    return statistics + ((room - last) ** 2 / last).sum(axis=0)
