"""A binary response by group: rates, their differences, odds ratios and the test of all groups."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from subtype_assets.methods.arrays import Bools, Floats
from subtype_assets.methods.survival.inference import Z_95
from subtype_assets.methods.survival.logrank import LogRank, logrank
from subtype_assets.methods.survival.outcome import Outcome, code_groups

CONTRAST_COLUMNS = [
    *("level", "reference", "difference", "difference_lower", "difference_upper"),
    *("odds_ratio", "lower", "upper", "p_value", "patients", "responders"),
]


def at_one_time(responded: Bools, strata: ArrayLike | None = None) -> Outcome:
    """Responses as events at a single time, whose log-rank test is the Cochran-Mantel-Haenszel."""
    return Outcome(np.ones(len(responded)), responded, strata)


def response_test(responded: Bools, groups: ArrayLike, strata: ArrayLike | None = None) -> LogRank:
    """The Cochran-Mantel-Haenszel test of general association, without continuity correction."""
    return logrank(at_one_time(responded, strata), groups)


def response_rates(responded: Bools, groups: ArrayLike) -> pd.DataFrame:
    """One row per group: patients, responders, and their rate with Clopper-Pearson 95% limits."""
    names, codes = code_groups(groups)
    patients = np.bincount(codes[codes >= 0], minlength=len(names))
    responders = np.bincount(codes[(codes >= 0) & responded], minlength=len(names))
    lower, upper = proportion_confint(responders, patients, method="beta")
    counts = {"group": names, "patients": patients, "responders": responders}
    return pd.DataFrame(counts | {"rate": responders / patients, "lower": lower, "upper": upper})


def response_contrasts(
    responded: Bools, groups: ArrayLike, reference: object, strata: ArrayLike | None = None
) -> pd.DataFrame:
    """One row of `CONTRAST_COLUMNS` for each group but the reference, from those two alone.

    The difference in rates and the odds ratio are Mantel and Haenszel's, over the strata that hold
    both groups. The difference has Sato's limits, or Newcombe's if there is one such stratum. An
    odds ratio of 0 or infinity is missing.
    """
    names, codes = code_groups(groups)
    layers = at_one_time(responded, strata).strata
    cells = np.zeros((len(names), 2, layers.max(initial=0) + 1))
    known = codes >= 0
    np.add.at(cells, (codes[known], 1 - responded[known], layers[known]), 1)
    rows = []
    for base in np.flatnonzero(names == reference):
        for code in np.delete(np.arange(len(names)), base):
            tables = cells[[code, base]]
            counts = int(tables.sum()), int(tables[:, 0].sum())
            tables = tables[:, :, tables.sum(axis=1).all(axis=0)]
            pair = np.where(np.isin(codes, (code, base)), codes, -1)
            p_value = response_test(responded, pair, layers).p_value
            figures = *_difference(tables), *_odds_ratio(tables), p_value
            rows.append((names[code], reference, *figures, *counts))
    return pd.DataFrame(rows, columns=CONTRAST_COLUMNS)


def _difference(tables: Floats) -> tuple[float, float, float]:
    """`tables` is the two groups, by responders and others, by strata."""
    if not tables.size:
        return np.nan, np.nan, np.nan
    (x, y), (n, m) = tables[:, 0], tables.sum(axis=1)
    weight = (n * m / (n + m)).sum()
    gap = float(((x * m - y * n) / (n + m)).sum() / weight)
    if len(n) == 1:
        lower, upper = confint_proportions_2indep(x[0], n[0], y[0], m[0], method="newcomb")
        return gap, float(lower), float(upper)
    p = ((n**2 * y - m**2 * x + n * m * (m - n) / 2) / (n + m) ** 2).sum()
    q = ((x * (m - y) + y * (n - x)) / (2 * (n + m))).sum()
    margin = Z_95 * np.sqrt(max(gap * p + q, 0)) / weight or np.nan
    return gap, float(np.maximum(gap - margin, -1)), float(np.minimum(gap + margin, 1))


def _odds_ratio(tables: Floats) -> tuple[float, float, float]:
    if not (tables[0, 0] @ tables[1, 1] and tables[0, 1] @ tables[1, 0]):
        return np.nan, np.nan, np.nan
    pooled = StratifiedTable(tables)
    lower, upper = pooled.oddsratio_pooled_confint()
    return float(pooled.oddsratio_pooled), float(lower), float(upper)
