"""From a table in a cohort's YAML to its rows, each with an id."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import each, find_column
from subtype_assets.ingest.conditions import evaluate
from subtype_assets.ingest.files import File, Folder, Locate, open_path
from subtype_assets.ingest.formats import redcap
from subtype_assets.ingest.ids import (
    SAMPLE_COLUMNS,
    canonical,
    id_column,
    is_total,
    require_true_ids,
)
from subtype_assets.ingest.portals import cbioportal, gdc
from subtype_assets.ingest.table_files import file_mark, read_cells, type_columns
from subtype_assets.specs.cohort_blocks import TableSpec

Role = Literal["clinical", "samples"]


@dataclass(frozen=True)
class Rows:
    """Cells as text, indexed by row number. `mark` is the file's decimal mark, if it is known."""

    name: str
    cells: pd.DataFrame
    id: str
    mark: str | None
    is_samples: bool

    @property
    def ids(self) -> pd.Series:
        return pd.Series(each(self.cells[self.id], canonical), self.cells.index, object)

    def keyed_by(self, column: str | None) -> "Rows":
        if column is None:
            return self
        return replace(self, cells=self.cells[self.cells[column].notna()], id=column)


def read_rows(table: TableSpec, locate: Locate, role: Role = "clinical") -> list[Rows]:
    """The selected rows of a table, or of each table that a portal's folder has in that role."""
    source = open_path(locate(table.path), table.path)
    visits = gdc.follow_up_files(source) if isinstance(source, Folder) else []
    found = [(file.name, table_cells(file, table.sheet, visits)) for file in _files(source, role)]
    # A portal's export has every table, even those with nothing but a header.
    found = [(name, cells) for name, cells in found if len(cells)] or found
    return [_select(cells, name, table, role) for name, cells in found]


def table_cells(file: File, sheet: str | None, visits: Sequence[File] = ()) -> pd.DataFrame:
    """`visits` are the tables of follow-up that came with a GDC export."""
    cells = gdc.tidy_table(read_cells(file, sheet), map(read_cells, visits))
    if redaction := find_column(cells.columns, "Redaction"):  # TCGA-CDR marks withdrawn cases.
        cells = cells[cells[redaction].isna()]
    return cells


def select_rows(cells: pd.DataFrame, table: TableSpec, where: str) -> pd.DataFrame:
    """The rows for which the table's `rows` condition is true."""
    if not table.rows:
        return cells
    mentioned = [name for name in cells if name.lower() in table.rows.lower()]
    values = type_columns(cells[mentioned], where, table.decimal or file_mark(cells))
    return cells[evaluate(table.rows, cells.assign(**values), f"{where}, `rows`").fillna(False)]


def collapse(table: pd.DataFrame, key: str, where: str) -> pd.DataFrame:
    """One row for each id. Identical rows collapse, and conflicting rows are refused."""
    if table[key].is_unique:
        return table
    table = table.drop_duplicates()
    repeated = table[table[key].duplicated(keep=False)]
    if len(repeated):
        rows = repeated[repeated[key] == repeated[key].iloc[0]]
        column = rows.nunique(dropna=False).gt(1).idxmax()
        raise InputError(
            f"{where}: rows {rows.index[0]} and {rows.index[1]} have the same id but differ in "
            f'column "{column}" (ids with this fault: {repeated[key].nunique()}). Keep one row for '
            "each, or choose among them with `rows` or `visit`, or keep all with `by_visit`."
        )
    return table


def _files(source: File | Folder, role: Role) -> list[File]:
    if isinstance(source, File):
        return [source]
    portal = cbioportal if cbioportal.is_study(source) else gdc
    files = portal.clinical_files(source) if role == "clinical" else portal.sample_files(source)
    if not files:
        raise InputError(
            f"{source.name} is not a GDC download or a cBioPortal study with a {role} table. "
            "Name the table's file."
        )
    return files


def _select(cells: pd.DataFrame, where: str, table: TableSpec, role: Role) -> Rows:
    # A samples table may list the patient first.
    sample = find_column(cells, *SAMPLE_COLUMNS) if role == "samples" else None
    key = id_column(cells, table.id or sample, where)
    if not table.id:
        require_true_ids(cells, key, where)
    mark = table.decimal or file_mark(cells)
    cells = select_rows(cells[~each(cells[key], is_total, bool)], table, where)
    if not (getattr(table, "visit", None) or getattr(table, "by_visit", None)):
        cells = redcap.merge_events(cells[cells[key].notna()], key)
    cells.attrs.clear()
    rows = Rows(where, cells, key, mark, role == "samples").keyed_by(key)
    if rows.cells.empty:
        advice = "Check `rows`." if table.rows else "Check that it is the right file."
        raise InputError(f"{where} has no row with an id. {advice}")
    return rows
