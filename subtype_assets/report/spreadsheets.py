"""Tables on their way into a spreadsheet, where users' text must stay text."""

import re

import pandas as pd

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]+(e[+-]?\d+)?$)(?!$)", re.IGNORECASE)


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """For CSV: an apostrophe before each cell and heading that would open as a formula."""

    def guard(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    guarded = frame.copy(deep=False)
    for place, kind in enumerate(frame.dtypes):
        column = frame.iloc[:, place]
        if kind.kind == "O" and any(guard(cell) is not cell for cell in column.unique()):
            guarded.isetitem(place, column.map(guard, na_action="ignore"))
    return guarded.rename(columns=guard)
