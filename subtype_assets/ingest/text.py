"""Delimited text as cells. Arrow's CSV reader parses all of it, a block of lines at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from subtype_assets.errors import InputError
from subtype_assets.ingest.files import text_blocks
from subtype_assets.ingest.limits import MAX_LINE_BYTES, require_memory

_END = "\x1e"


@dataclass(frozen=True)
class Records:
    """Rows of any width, laid end to end in `cells`. Empty cells are null."""

    cells: Any
    starts: np.ndarray
    widths: np.ndarray
    numbers: np.ndarray

    def __getitem__(self, rows: Any) -> "Records":
        return Records(self.cells, self.starts[rows], self.widths[rows], self.numbers[rows])

    def grid(self, columns: Any) -> Any:
        """These columns' cells, row after row. A short row ends in nulls."""
        places = (self.starts[:, None] + columns).ravel()
        return self.cells.take(pa.array(places, mask=(columns >= self.widths[:, None]).ravel()))

    def texts(self, columns: Any) -> np.ndarray:
        cells = self.grid(np.asarray(columns)).to_numpy(zero_copy_only=False)
        return cells.reshape(len(self.starts), len(columns))

    def rows(self) -> list[list[str]]:
        cells = self.cells.fill_null("")
        return [cells[a : a + n].to_pylist() for a, n in zip(self.starts, self.widths, strict=True)]

    def filled(self, first: int = 0) -> np.ndarray:
        """How many cells of each row hold something, from the column `first` on."""
        nulls = np.flatnonzero(self.cells.is_null().to_numpy(zero_copy_only=False))
        start, end = self.starts + np.minimum(first, self.widths), self.starts + self.widths
        return end - start - np.searchsorted(nulls, end) + np.searchsorted(nulls, start)


def parse(text: str, separator: str, is_quoted: bool = True, first: int = 1) -> Records | None:
    """The rows of whole lines, numbered from `first`; None if the text ends inside quotes.

    Arrow is given one cell on each line, so neither a table's width nor a ragged row matters.
    """
    text = text.removesuffix("\n").replace(_END, " ").replace("\x1f", " ")
    if separator == " ":
        text = re.sub(r"(?m)^ | $", "", re.sub(r" {2,}", " ", text))
    if is_quoted := is_quoted and '"' in text:
        mark = re.escape(separator)
        text = re.sub(f'{mark} +"(?![{mark}"\n]|$)', f'{separator}"', text)
    else:
        text = text.replace(f"{separator} \n", f"{separator}\n")
    column = f"\n{text}\n".replace("\n", f"\n{_END}\n")[1:].replace(separator, "\n").encode()
    cells = csv.read_csv(
        pa.py_buffer(column),
        csv.ReadOptions(column_names=["cell"], use_threads=False, block_size=len(column) + 1),
        csv.ParseOptions(delimiter="\x1f", quote_char=is_quoted and '"', ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types={"cell": pa.string()}, null_values=[""], strings_can_be_null=True
        ),
    )[0].combine_chunks()
    ends = pc.indices_nonzero(pc.equal(cells, _END)).to_numpy().astype(int)
    if ends[-1] != len(cells) - 1:
        return None
    if is_quoted and len(cells) != column.count(b"\n"):
        for old, new in ((f"\n{_END}\n", _END), ("\n", separator), (_END, "\n")):
            cells = pc.replace_substring(cells, old, new)
    return Records(cells, ends[:-1] + 1, np.diff(ends) - 1, first + np.arange(len(ends) - 1))


def split(lines: list[str], separator: str) -> list[list[str]]:
    """The cells of each line. A quote that is never closed stays within its line."""
    records = parse("\n".join([*lines, ""]), separator)
    if records is not None and len(records.starts) == len(lines):
        return records.rows()
    alone = (parse(line, separator) or parse(line, separator, False) for line in lines)
    return [records.rows()[0] for records in alone if records]


def read_records(
    stream: IO[bytes], where: str, separator: str, width: int, skipped: int, is_quoted: bool = True
) -> Iterator[Records]:
    """The rows that hold something, after `skipped` lines. None may be wider than `width`."""
    text, number = "", skipped + 1
    for block in text_blocks(stream, where):
        if skipped:
            *above, block = block.split("\n", skipped)
            skipped -= len(above)
        text += "" if skipped else block
        if not text.strip(" \n" + separator):
            number, text = number + text.count("\n"), ""
            continue
        require_memory(50 * text.count(separator), where)
        if records := parse(text, separator, is_quoted, number):
            if is_quoted and '"' in text:
                _require_whole_rows(records, separator, width, where)
            if len(long := records.numbers[records.filled(width) > 0]):
                raise InputError(
                    f"{where}, row {long[0]}: more cells than the header has. "
                    "Quote cells that hold the separator."
                )
            number, text = number + len(records.starts), ""
            yield records[records.filled() > 0]
        elif len(text) > MAX_LINE_BYTES // 4:
            break
    if text:
        raise InputError(f"{where} has a quote that is never closed. Remove it.")


def _require_whole_rows(records: Records, separator: str, width: int, where: str) -> None:
    """Two stray quotes would make one cell of all the rows between them."""
    for place in pc.indices_nonzero(pc.match_substring(records.cells, "\n")).to_pylist():
        cell = records.cells[place].as_py()
        if cell != "\n" and cell.count(separator) - cell.count(f"{separator} ") >= width - 1:
            row = records.numbers[np.searchsorted(records.starts, place, "right") - 1]
            raise InputError(f"{where}, row {row}: a quote is never closed. Remove it.")
