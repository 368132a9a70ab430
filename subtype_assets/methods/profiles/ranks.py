"""Rank tests from a table of patients by distinct value (ascending) and group."""

import numpy as np
from scipy.special import chdtrc, ndtr

from subtype_assets.methods.arrays import Floats, Ints


def kruskal_wallis(table: Ints) -> tuple[float, float]:
    """The statistic, corrected for ties, and its chi-square p. No group may be empty."""
    ties, sizes = table.sum(axis=1), table.sum(axis=0)
    ranks = _centred_ranks(ties)
    statistic = (sizes.sum() - 1) * np.sum((ranks @ table) ** 2 / sizes) / (ties @ ranks**2)
    return float(statistic), float(chdtrc(len(sizes) - 1, statistic))


def rank_sum(first: Ints, second: Ints) -> tuple[float, float]:
    """The chance that a patient of `first` has the higher value (ties half), and Wilcoxon's p.

    The p-value is the normal approximation, corrected for ties and continuity.
    """
    ranks = _centred_ranks(first + second)
    pairs, n = float(first.sum()) * second.sum(), float(first.sum() + second.sum())
    excess = ranks @ first
    variance = pairs * ((first + second) @ ranks**2) / (n * (n - 1))
    p_value = (
        2 * ndtr(-np.maximum(abs(excess) - 0.5, 0) / np.sqrt(variance)) if variance else np.nan
    )
    return float(0.5 + excess / pairs), float(p_value)


def _centred_ranks(ties: Ints) -> Floats:
    return np.cumsum(ties) - ties / 2 - ties.sum() / 2
