"""The layout of a paper's Table 1."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Listing

_KEY = (
    "Levels are n (%) of the patients with a known value; numbers are median (quartiles). "
    "Not known includes levels that under three patients have, and a column's values if under "
    "five are on record."
)


def table_one(
    caption: str,
    rows: pd.DataFrame,
    by: str,
    order: Sequence[str],
    p_values: Mapping[str, float] | None = None,
    has_total: bool = True,
    name: str | None = None,
) -> Listing:
    """A column for all patients, then one for each group of `order` that the rows have.

    `rows` are those of `characteristics`, with their group in the column `by`. `p_values` are
    by variable.
    """
    parts = [("All", rows[rows[by].isna()])] if has_total else []
    parts += [(group, rows[rows[by].isin([group])]) for group in order]
    table = pd.concat(
        {
            f"{group} (n = {part['patients'].iloc[0]:,})": _column(part)
            for group, part in parts
            if len(part)
        },
        axis=1,
    )
    variables = table.index.get_level_values(0)
    table = table.iloc[pd.factorize(variables)[0].argsort(kind="stable")].fillna("–")
    table = table[(table != "0").any(axis=1)].reset_index(names=["Variable", "Level"])
    if p_values is not None:
        tested = table["Variable"].map(p_values).map(words.number)
        table["p"] = tested.mask(table["Variable"].duplicated(), "")
    return Listing(f"{caption} {_KEY}", table, name)


def _column(rows: pd.DataFrame) -> pd.Series:
    cells = {}
    for variable, levels in rows.groupby("variable", sort=False):
        for row in levels.itertuples():
            cells[variable, "Median (quartiles)" if pd.isna(row.level) else row.level] = _cell(row)
        cells[variable, "(not known)"] = f"{row.patients - row.known:,}"
    return pd.Series(cells)


def _cell(row: Any) -> str:
    if not row.known:
        return "–"
    if pd.notna(row.level):
        share = f"{row.observed / row.known:.0%}"
        if 0 < row.observed < row.known:
            share = {"0%": "<1%", "100%": ">99%"}.get(share, share)
        return f"{int(row.observed):,} ({share})"
    median, lower, upper = map(words.number, (row.median, row.lower_quartile, row.upper_quartile))
    return f"{median} ({lower} to {upper})"
