"""Any table that fits in memory, from any format, as one kind of data frame."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import as_text, clean, decimal_mark, each, find_column, typed
from subtype_assets.ingest.files import File, open_file
from subtype_assets.ingest.formats import geo, grids
from subtype_assets.ingest.layout import TextLayout, layout_of
from subtype_assets.ingest.limits import require_memory

_CACHED_BYTES = 2_000_000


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
    if file.suffix in grids.ANNDATA:
        from subtype_assets.ingest.formats.anndata import read_observations

        return tidy_grid(*read_observations(file), file.name)
    if file.size > _CACHED_BYTES:
        return _read(file, sheet)
    return _read_once(file.stored(), file.name, file.suffix, sheet).copy()


def read_some_columns(
    file: File, names: Collection[str], sheet: str | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """A long table's first column and those named, not yet cleaned; and the comments above it."""
    if grids.is_grid(file):
        return read_cells(file, sheet), []
    layout = layout_of(file)
    header = layout.header
    found = {header.index(column) for name in names if (column := find_column(header, name))}
    places = sorted({0, *found})
    # A MAF's cells hold stray quotes, so quotes count only where the first column has them.
    with file.open() as stream:
        start = stream.read(4000).replace(b"\0", b"")
    is_quoted = layout.separator != "\t" or b'\t"' in start[:200] or b'\n"' in start
    cells = _text_grid(file, layout, places, is_quoted)
    is_data = ~cells[0].str.startswith("!", na=False)
    return cells[is_data].set_axis([header[n] for n in places], axis=1), layout.comments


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
    is_comment = each(first, _is_remark, bool) & (filled == 1) & (table.shape[1] > 1)
    return table[(filled > 0) & ~is_header & ~is_comment]


def _is_remark(text: str) -> bool:
    return text.startswith(("#", "!", "```")) or text.count(" ") > 2


@lru_cache(maxsize=8)
def _read_once(content: bytes, name: str, suffix: str, sheet: str | None) -> pd.DataFrame:
    return _read(File.holding(content, name, f"table{suffix}"), sheet)


def _read(file: File, sheet: str | None) -> pd.DataFrame:
    mark = None
    if grids.is_grid(file):
        header, grid = grids.read_grid(file, sheet)
    elif geo.is_series(file):
        header, grid = geo.read_characteristics(file)
    else:
        layout = layout_of(file)
        header, mark = layout.header, layout.mark
        grid = _text_grid(file, layout, list(range(len(header))))
    cells = tidy_grid([clean(cell) or "" for cell in header], grid, file.name)
    cells.attrs["mark"] = mark
    return cells


def _text_grid(
    file: File, layout: TextLayout, places: list[int], is_quoted: bool = True
) -> pd.DataFrame:
    numbers: list[int] = []
    blocks = [np.empty((0, len(places)), dtype=object)]
    for block in layout.records(file, is_quoted=is_quoted):
        require_memory(100 * len(places) * (len(numbers) + len(block.numbers)), file.name)
        numbers += block.numbers.tolist()
        blocks.append(block.texts(places))
    return pd.DataFrame(np.concatenate(blocks), np.array(numbers, dtype=int), dtype=object)


def _unique(names: list[str]) -> list[str]:
    """Number every column of a repeated name, so that neither is taken for the other."""
    counts, seen = Counter(name.lower() for name in names), Counter[str]()
    unique = []
    for name in names:
        seen[name.lower()] += 1
        label = name or "unnamed"
        unique.append(label if counts[name.lower()] == 1 else f"{label} ({seen[name.lower()]})")
    return unique
