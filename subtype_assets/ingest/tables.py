"""Any table that fits in memory, from any format, as one kind of data frame."""

import io
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import as_text, clean, decimal_mark, each, typed
from subtype_assets.ingest.files import File, open_file
from subtype_assets.ingest.formats import binary, geo
from subtype_assets.ingest.text import find_layout, read_columns, read_grid

_CACHED_BYTES = 4_000_000


def read_table(
    path: Path, name: str | None = None, sheet: str | None = None, text: Collection[str] = ()
) -> pd.DataFrame:
    """A table with float64 and string columns, indexed by its row numbers in the file.

    The first column and those named in `text` hold ids, and stay text. Messages call the file
    `name`.
    """
    file = open_file(path, name)
    cells = read_cells(file, sheet)
    return type_columns(cells, file.name, file_mark(cells), [cells.columns[0], *text])


def read_cells(file: File, sheet: str | None = None) -> pd.DataFrame:
    """A table's cells as trimmed text or None, indexed by row number, without empty rows."""
    if file.suffix in binary.ANNDATA:
        from subtype_assets.ingest.formats.anndata import read_observations

        return tidy_grid(*read_observations(file), file.name)
    content = file.read()
    parse = _parse if len(content) < _CACHED_BYTES else _parse.__wrapped__
    return parse(content, file.name, file.suffix, sheet).copy()


def read_some_columns(
    file: File, names: Collection[str], sheet: str | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """A long table's first column and those named, not yet cleaned; and the comments above it."""
    if file.suffix in binary.TABLES:
        return read_cells(file, sheet), []
    content = geo.without_end_marker(file.read())
    layout = find_layout(io.BytesIO(content), file.name)
    cells = read_columns(content, layout, names)
    return read_cells(file) if cells is None else cells, layout.comments


def file_mark(cells: pd.DataFrame) -> str | None:
    """The decimal mark that a table's first rows prove."""
    proven = decimal_mark(set(cells.iloc[:200, 1:].to_numpy().ravel()) - {None})
    return proven or cells.attrs.get("mark")


def type_columns(
    cells: pd.DataFrame, where: str, mark: str | None, text: Collection[str] = ()
) -> pd.DataFrame:
    columns = {
        name: column.astype("string") if name in text else typed(column, mark, where)
        for name, column in cells.items()
    }
    table = pd.DataFrame(columns, cells.index)
    table.attrs.clear()
    return table


def tidy_grid(header: Sequence[str], grid: pd.DataFrame, where: str) -> pd.DataFrame:
    """Name a grid's columns uniquely, and drop the rows and columns that hold no data."""
    columns: list[tuple[str, pd.Series]] = []
    by_name: dict[str, pd.Series] = {}
    for name, (_, cells) in zip(header, grid.items(), strict=True):
        column = as_text(cells)
        is_copy = name in by_name and column.equals(by_name[name])
        if not is_copy and (name or column.notna().any()):
            by_name.setdefault(name, column)
            columns.append((name, column))
    if not columns:
        raise InputError(f"{where} holds no table. Check that it is the right file.")
    names = _unique([name for name, _ in columns])
    table = pd.DataFrame(dict(zip(names, (column for _, column in columns), strict=True)))
    filled = table.notna().sum(axis=1)
    first = table.iloc[:, 0]
    # TCGA's biotabs have two more header rows, and joined files repeat theirs.
    is_header = (first == columns[0][0]) | (first == "CDE_ID:")
    is_comment = each(first, lambda text: text.startswith("#"), bool) & (filled == 1)
    return table[(filled > 0) & ~is_header & ~is_comment]


@lru_cache(maxsize=8)
def _parse(content: bytes, name: str, suffix: str, sheet: str | None) -> pd.DataFrame:
    file = File.holding(content, name, f"table{suffix}")
    if suffix in binary.TABLES:
        header, grid = binary.read_grid(file, sheet)
    elif geo.is_series(content):
        header, grid = geo.read_characteristics(file)
    else:
        header, grid = read_grid(geo.without_end_marker(content), name)
    mark = grid.attrs.pop("mark", None)
    cells = tidy_grid([clean(cell) or "" for cell in header], grid, name)
    cells.attrs["mark"] = mark
    return cells


def _unique(names: list[str]) -> list[str]:
    """Number every column of a repeated name, so that neither is taken for the other."""
    counts, seen = Counter(name.lower() for name in names), Counter[str]()
    unique = []
    for name in names:
        seen[name.lower()] += 1
        label = name or "unnamed"
        unique.append(label if counts[name.lower()] == 1 else f"{label} ({seen[name.lower()]})")
    return unique
