"""Sex and technical columns, as the search takes them."""

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.blocks import blocks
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
    """Without the columns that group nobody, and without what cannot be told from the guide.

    Plates that each hold one tissue must not cost the split between the tissues, but may still
    part the patients of one. Such a column keeps only its differences within the guide's levels.
    """
    kept = {}
    for name in factors:
        column = factors[name]
        if guide is not None and follows_guide(column, guide):
            column = _within(column, guide)
            if follows_guide(column, guide):
                continue
        if _readings(column):
            kept[name] = column
    return pd.DataFrame(kept, factors.index)


def follows_guide(column: pd.Series, guide: Ints) -> bool:
    return any(cramers_v(guide, own)[0] >= STRONG_ASSOCIATION for own in groupings(column))


def groupings(column: pd.Series) -> list[Ints]:
    """Each reading of a column as levels: an amount is cut at its quantiles."""
    found: list[Ints] = []
    for levels in _readings(column).values():
        if levels.dtype.kind == "f":
            bins = pd.qcut(levels, 2 * _FEW_VALUES, labels=False, duplicates="drop")
            levels = np.nan_to_num(bins, nan=-1)
        found.append(levels.astype(np.int64))
    return found


def _within(column: pd.Series, guide: Ints) -> pd.Series:
    """An amount less its mean in each level of the guide; or a level's rank there, by size."""
    readings = _readings(column)
    if "amount" in readings and _LEAST_LEVEL * column.nunique() > column.count():
        amounts = pd.Series(readings["amount"], column.index)
        return amounts - amounts.groupby(guide).transform("mean")

    def ranks(own: pd.Series) -> pd.Series:
        sizes = own.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        return own.map({level: f"level {rank}" for rank, level in enumerate(sizes.index)})

    return column.astype("string").groupby(guide).transform(ranks).astype("string")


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
