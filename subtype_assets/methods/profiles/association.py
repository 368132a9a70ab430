"""Which clinical variables differ between groups."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import kruskal, mannwhitneyu

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.contingency import cell_tests, chi_square_tests
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.significance import benjamini_hochberg

MAX_LEVELS = 30
MIN_DESCRIBED = 5  # patients; the quartiles of fewer give away their values

_VARIABLES = ["variable", "test", "patients", "statistic", "p_value"]
_CELLS = ["variable", "level", "group", "patients", "observed", "expected", "z", "p_value"]
_QUARTILES = ["variable", "group", "patients", "lower", "median", "upper", "z", "p_value"]
_PAIRS = ["variable", "group", "other", "superiority", "p_value"]


@dataclass(frozen=True)
class Associations:
    """Four tables, each with an `fdr` over its own rows.

    Attributes
    ----------
    variables
        One global test each. `test` is "none", with no p, for a variable that is constant, known
        in one group only, a date, or text with so many levels that it may identify patients.
    cells
        Each level of a categorical variable in each group; `patients` is the group's known count.
    quartiles
        Each numeric variable in each group, with a rank-sum test against the other groups.
    pairs
        Each numeric variable between two groups. `superiority` is the chance that a patient of
        `group` has a higher value than one of `other`.
    """

    variables: pd.DataFrame
    cells: pd.DataFrame
    quartiles: pd.DataFrame
    pairs: pd.DataFrame


def clinical_associations(clinical: pd.DataFrame, labels: Ints, seed: int = 0) -> Associations:
    """Test every column, on the labelled patients for whom it is known.

    A numeric column with over two values is ranked; any other is categorical. A group in which it
    is known for under five patients is left out, since even totals would show what they hold.

    Parameters
    ----------
    clinical
        Patients by variables, in the order of `labels`.
    labels
        Each patient's group, from 0; -1 leaves the patient out.
    seed
        Fixes the random draws.

    Returns
    -------
    Associations
        Four tables: a test for each of the `variables`, the `cells` of categories, and the
        `quartiles` and `pairs` of numbers.

    Examples
    --------
    >>> clinical_associations(clinical[["age"]], labels).variables["test"].tolist()
    ['kruskal_wallis']
    """
    variables: list[tuple[Any, ...]] = []
    cells, quartiles, pairs = [], [], []
    for name, column in clinical.items():
        known = column.notna().to_numpy() & (labels != NO_LABEL)
        known &= np.bincount(labels + 1, known)[labels + 1] >= MIN_DESCRIBED
        levels, groups, table = _tabulate(column[known], labels[known])
        n = int(known.sum())
        if min(table.shape) < 2 or column.dtype.kind in "mM":
            variables.append((name, "none", n, np.nan, np.nan))
        elif levels.dtype.kind == "f" and len(levels) > 2:
            samples = [np.repeat(levels, counts) for counts in table.T]
            variables.append((name, "kruskal_wallis", n, *kruskal(*samples)))
            quartiles += [(name, *row) for row in _quartiles(groups, samples)]
            pairs += [
                (name, groups[a], groups[b], *_rank_sum(samples[a], samples[b]))
                for a, b in combinations(range(len(groups)), 2)
            ]
        elif len(levels) > min(MAX_LEVELS, n / 2):
            variables.append((name, "none", n, np.nan, np.nan))
        else:
            rng = generator(seed, "association", str(name))
            statistics, p_values, test = chi_square_tests(table[None], rng)
            variables.append((name, test, n, statistics[0], p_values[0]))
            cells += [(name, *row) for row in _cells(levels, groups, table)]
    return Associations(
        _frame(variables, _VARIABLES),
        _frame(cells, _CELLS),
        _frame(quartiles, _QUARTILES),
        _frame(pairs, _PAIRS),
    )


def _tabulate(column: pd.Series, labels: Ints) -> tuple[np.ndarray, Ints, Ints]:
    """Distinct values, groups present, and the patients in each pair of these."""
    is_numeric = column.dtype.kind in "iuf"
    levels, codes = np.unique(column.to_numpy(float if is_numeric else str), return_inverse=True)
    groups, members = np.unique(labels, return_inverse=True)
    counts = np.bincount(codes * len(groups) + members, minlength=len(levels) * len(groups))
    return levels, groups, counts.reshape(len(levels), len(groups))


def _cells(levels: np.ndarray, groups: Ints, table: Ints) -> list[tuple[Any, ...]]:
    sizes = table.sum(axis=0)
    names = [f"{level:.12g}" if levels.dtype.kind == "f" else str(level) for level in levels]
    results = (table, *cell_tests(table, sizes))
    return [
        (names[row], groups[column], sizes[column], *(result[row, column] for result in results))
        for row, column in np.ndindex(table.shape)
    ]


def _quartiles(groups: Ints, samples: list[Floats]) -> list[tuple[Any, ...]]:
    rows = []
    for at, own in enumerate(samples):
        rest = np.concatenate(samples[:at] + samples[at + 1 :])
        superiority, p_value = _rank_sum(own, rest)
        z = np.copysign(np.sqrt(abs(kruskal(own, rest).statistic)), superiority - 0.5)
        rows.append((groups[at], len(own), *np.quantile(own, [0.25, 0.5, 0.75]), z, p_value))
    return rows


def _rank_sum(first: Floats, second: Floats) -> tuple[float, float]:
    """The chance that a patient of `first` has the higher value (ties half), and Wilcoxon's p."""
    if np.ptp(np.concatenate([first, second])) == 0:
        return 0.5, np.nan
    test = mannwhitneyu(first, second, method="asymptotic")
    return test.statistic / (len(first) * len(second)), test.pvalue


def _frame(rows: list[tuple[Any, ...]], columns: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=columns)
    return frame.assign(fdr=benjamini_hochberg(frame["p_value"].to_numpy(float)))
