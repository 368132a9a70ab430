"""Sex and technical columns, as the search takes them."""

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.prepare.blocks import blocks
from subtype_assets.methods.selection.verdict import STRONG_ASSOCIATION, cramers_v

SEX = "sex"

_FEW_VALUES = 6
_LEAST_LEVEL = 3
_DATE = r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}([ T].*)?"


def measured_factors(view: str, values: Floats, scale: str) -> dict[str, Floats]:
    """What a view's delivered values say of each sample: its share of missing cells, and depth."""
    missing, totals = np.empty((2, len(values)))
    for rows in blocks(*values.shape):
        missing[rows] = np.isnan(values[rows]).mean(axis=1)
        totals[rows] = np.nansum(values[rows], axis=1, dtype=np.float64)
    factors: dict[str, Floats] = {f"missing values in {view}": missing}
    if scale == "counts":
        factors[f"library depth of {view}"] = np.log2(totals + 1)
    return factors


def informative(factors: pd.DataFrame, guide: Ints | None) -> pd.DataFrame:
    """Without the columns that group nobody, and those that cannot be told from the guide."""

    def is_kept(column: pd.Series) -> bool:
        readings = list(_readings(column).values())
        if guide is None or not readings:
            return bool(readings)
        levels = readings[0]
        if levels.dtype.kind == "f":
            bins = pd.qcut(levels, 2 * _FEW_VALUES, labels=False, duplicates="drop")
            levels = np.nan_to_num(bins, nan=-1)
        return not cramers_v(guide, levels.astype(np.int64))[0] >= STRONG_ASSOCIATION

    return factors[[name for name in factors if is_kept(factors[name])]]


def encode(factors: pd.DataFrame) -> dict[str, Ints | Floats]:
    """Each reading of each column, under a key from which `column_of` gives the column."""
    return {
        f"{name}/{kind}": values
        for name in factors
        for kind, values in _readings(factors[name]).items()
    }


def column_of(key: str) -> str:
    return key.rpartition("/")[0]


def _readings(column: pd.Series) -> dict[str, Ints | Floats]:
    """A column as levels, as an amount, or both: a number or a date may name a plate, or drift."""
    amounts = _amounts(column)
    levels, distinct = pd.factorize(column if amounts is None else amounts, sort=True)
    is_few = len(distinct) <= _FEW_VALUES
    are_names = amounts is None or is_few or not (distinct % 1).any()
    readings: dict[str, Ints | Floats] = {}
    if are_names and len(distinct) > 1 and np.bincount(levels + 1)[1:].max() >= _LEAST_LEVEL:
        readings["levels"] = levels.astype(np.int64)
    if amounts is not None and not is_few:
        readings["amount"] = amounts
    return readings


def _amounts(column: pd.Series) -> Floats | None:
    """Numbers, or dates as whole days. None for other text."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    texts = column.astype("string")
    if not texts.dropna().str.fullmatch(_DATE).all():
        return None
    is_day_first = bool(texts.str.match(r"(1[3-9]|[23]\d)\D").any())
    dates = pd.to_datetime(texts, format="mixed", dayfirst=is_day_first, errors="coerce", utc=True)
    if dates.count() < texts.count():
        return None
    return (dates - pd.Timestamp(0, tz="UTC")).dt.days.to_numpy(np.float64, na_value=np.nan)
