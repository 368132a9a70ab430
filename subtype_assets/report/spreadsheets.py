"""Tables on their way into a spreadsheet, where users' text must stay text."""

import math
import re
from pathlib import Path

import pandas as pd

_SHEET_ROWS = 1_048_576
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


def write_workbook(path: Path, tables: dict[str, pd.DataFrame], rows: dict[str, str]) -> None:
    """A sheet for each table, after one that says what a row of each is. No cell is a formula."""
    from xlsxwriter import Workbook

    fits = {name: table for name, table in tables.items() if len(table) < _SHEET_ROWS}
    contents = pd.DataFrame(
        [
            (
                name,
                len(table),
                rows[name] + ("" if name in fits else " Too long: see its CSV file."),
            )
            for name, table in tables.items()
        ],
        columns=["table", "rows", "one row is"],
    )
    with Workbook(path, {"constant_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for place, (name, table) in enumerate(({"contents": contents} | fits).items()):
            sheet = workbook.add_worksheet(name if len(name) <= 31 else f"{name[:27]}~{place}")
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, table.shape[1], 18)
            for column, heading in enumerate(table):
                sheet.write_string(0, column, heading, bold)
            for row, cells in enumerate(table.astype(object).to_numpy().tolist(), 1):
                for column, cell in enumerate(cells):
                    if type(cell) in (int, float) and math.isfinite(cell):
                        sheet.write_number(row, column, cell)
                    elif isinstance(cell, str) or cell in (math.inf, -math.inf):
                        sheet.write_string(row, column, str(cell))
                    elif not pd.isna(cell):
                        sheet.write(row, column, cell)
