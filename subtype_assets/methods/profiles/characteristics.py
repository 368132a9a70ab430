"""Who the patients are, overall and in each group: a paper's Table 1."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from subtype_assets.methods.profiles.association import MAX_LEVELS, MIN_DESCRIBED

_MOST_GRADES = 5  # a number with so few values, such as ECOG, is counted by level
_QUARTILES = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}
_COLUMNS = ["group", "variable", "level", "patients", "known", "observed", "mean", "sd"]


def characteristics(variables: pd.DataFrame, groups: ArrayLike) -> pd.DataFrame:
    """Counts of each level, and the centre and spread of each number.

    Parameters
    ----------
    variables
        A row for each patient. Dates, and text with so many levels that it may identify
        patients, are not described.
    groups
        Each patient's group by name, or None to leave the patient out.

    Returns
    -------
    A row for each variable, level (None for a number) and `group` (None for all groups together).
    The values of a group in which under five are known count as unknown, also overall, or the
    difference would show them.
    """
    named = pd.Series(np.asarray(groups, dtype=object), variables.index).dropna()
    sizes = {None: len(named)} | named.value_counts().sort_index().to_dict()
    rows = []
    for name, column in variables.loc[named.index].items():
        known = column[column.groupby(named).transform("count") >= MIN_DESCRIBED].dropna()
        is_numeric = column.dtype.kind in "iuf"
        known = known.astype(float if is_numeric else str)
        levels = sorted(known.unique())
        is_number = is_numeric and len(levels) > _MOST_GRADES
        is_grouping = 0 < len(levels) <= min(MAX_LEVELS, len(known) / 2)
        if column.dtype.kind in "mM" or not (is_number or is_grouping):
            continue
        for group, patients in sizes.items():
            values = known if group is None else known[named[known.index] == group]
            cell = {"group": group, "variable": name, "patients": patients, "known": len(values)}
            described = [_spread(values)] if is_number else _counts(values, levels)
            rows += [cell | description for description in described]
    return pd.DataFrame(rows, columns=[*_COLUMNS, *_QUARTILES])


def _spread(values: pd.Series) -> dict[str, Any]:
    quartiles = values.quantile(list(_QUARTILES.values()))
    moments = {"level": None, "mean": values.mean(), "sd": values.std()}
    return moments | dict(zip(_QUARTILES, quartiles, strict=True))


def _counts(values: pd.Series, levels: list[Any]) -> Iterator[dict[str, Any]]:
    counts = values.value_counts()
    for level in levels:
        name = f"{level:.12g}" if isinstance(level, float) else level
        yield {"level": name, "observed": counts.get(level, 0) if len(values) else None}
