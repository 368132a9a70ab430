"""A large matrix in delimited text, read a block of lines at a time.

Arrow parses each block as one long column, so the cost does not depend on the matrix's width.
A block that it refuses is read cell by cell, which either copes or finds the cell at fault.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import EITHER_MARK, clean, decimal_mark, to_numbers
from subtype_assets.ingest.files import File, decode
from subtype_assets.ingest.limits import require_matrix, require_memory, require_shape
from subtype_assets.ingest.matrix import Matrix, count_labels
from subtype_assets.ingest.text import TextLayout, find_layout, read_blocks, split, too_long

_BLOCK_BYTES = 2_000_000
_THREADS = 2
_Block = tuple[list[int], list[list[str]], np.ndarray]


def read_text_matrix(file: File, decimal: str | None = None) -> Matrix:
    """A CSV, TSV, GCT or GEO series matrix."""
    with file.open() as stream:
        layout = find_layout(stream, file.name)
        n_labels, first_line, rows = _extent(layout, file.name)
        require_matrix(rows or 1, len(layout.header), file.name)
        mark = decimal or decimal_mark(c for row in layout.sample for c in row[n_labels:][:500])
        parser = _Parser(file.name, layout, n_labels, mark or layout.mark)
        stream.seek(0)
        blocks = list(_parse_blocks(stream, file, parser, first_line))
    numbers = [number for block in blocks for number in block[0]]
    if not numbers:
        is_series = any(line.startswith("!Series_") for line in layout.comments)
        advice = "The values are in the series' suppl/ folder." if is_series else "Check the file."
        raise InputError(f"{file.name} has a header but no values. {advice}")
    if rows is not None and rows != len(numbers):
        raise InputError(f"{file.name} declares {rows} rows and has {len(numbers)}. Copy it again.")
    names = [row for block in blocks for row in block[1]]
    headings = [name or "unnamed" for name in layout.header[:n_labels]]
    labels = pd.DataFrame(names, np.array(numbers), headings, object)
    is_fixed = rows is not None or layout.header[0] == "ID_REF"
    values = np.concatenate([block[2] for block in blocks])
    return Matrix(
        labels, layout.header[n_labels:], values, "features_in_rows" if is_fixed else None
    )


def cells_to_values(
    cells: np.ndarray, mark: str | None, rows: list[int], first_column: int, where: str
) -> np.ndarray:
    """A grid of cells of any type as float32, or an error that locates the first fault."""
    codes, distinct = pd.factorize(cells.ravel())
    numbers = to_numbers([clean(cell) or "" for cell in distinct], mark, where)
    if None in numbers:
        row, column = divmod(int(np.argmax(codes == numbers.index(None))), cells.shape[1])
        raise InputError(
            f"{where}, row {rows[row]}, column {first_column + column}: not a finite number. "
            "Correct it, or list the features under `columns` (with `scale: mixed` for text)."
        )
    return as_float32(np.array([*numbers, np.nan])[codes]).reshape(cells.shape)


def as_float32(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):  # What overflows is refused later, as infinite.
        return values.astype(np.float32)


def _extent(layout: TextLayout, where: str) -> tuple[int, int, int | None]:
    """The number of label columns, the first line of values, and the rows that a GCT declares."""
    above = [line.split() for line in layout.comments if line.strip()]
    if len(above) == 2 and above[0] in (["#1.2"], ["#1.3"]) and "".join(above[1]).isdigit():
        rows, _, row_fields, column_fields = [*map(int, above[1]), 1, 0, 0][:4]
        return 1 + row_fields, layout.header_line + 1 + column_fields, rows
    if len(layout.header) < 2:
        raise InputError(f"{where} has one column. Separate columns with tabs or commas.")
    return count_labels(layout.header, layout.sample), layout.header_line + 1, None


def _parse_blocks(
    stream: IO[bytes], file: File, parser: "_Parser", first_line: int
) -> Iterator[_Block]:
    """Parse blocks while the next is decompressed, and stop once the whole cannot fit."""
    line = rows = 0
    width = len(parser.layout.header)
    parsing: deque[Future[_Block]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for lines in read_blocks(stream, file.name, _BLOCK_BYTES):
            numbered = enumerate(lines, line + 1)
            line += len(lines)
            kept = {n: text for n, text in numbered if n >= first_line and parser.is_data(text)}
            if not kept:
                continue
            if not rows:
                share = getattr(stream, "fileobj", stream).tell() / file.size
                require_memory(8 * width * len(kept) / share, file.name)
            rows += len(kept)
            require_shape(min(rows, width), max(rows, width), file.name)
            require_memory(4 * rows * width, file.name)
            parsing.append(pool.submit(parser.parse, kept))
            if len(parsing) > _THREADS:
                yield parsing.popleft().result()
        yield from (block.result() for block in parsing)


@dataclass(frozen=True)
class _Parser:
    where: str
    layout: TextLayout
    n_labels: int
    mark: str | None

    @property
    def width(self) -> int:
        return len(self.layout.header) - self.n_labels

    def is_data(self, line: bytes) -> bool:
        is_remark = line.startswith((b"#", b"!")) and self.layout.separator.encode() not in line
        return not is_remark and bool(line.strip(b' \t,;"\x1a'))

    def parse(self, lines: dict[int, bytes]) -> _Block:
        return self._parse_plain(lines) or self._parse_by_cell(lines)

    def _parse_plain(self, lines: dict[int, bytes]) -> _Block | None:
        separator = self.layout.separator.encode()
        parts = [line.split(separator, self.n_labels) for line in lines.values()]
        if any(len(p) <= self.n_labels or p[-1].count(separator) != self.width - 1 for p in parts):
            return None
        column = b"\n".join([*(part.pop() for part in parts), b""])
        column = column.translate(bytes.maketrans(separator, b"\n"))
        names = decode(b"\n".join(separator.join(part) for part in parts), self.where).split("\n")
        labels = split(names, self.layout.separator)
        if any(name.count('"') % 2 for name in names) or {*map(len, labels)} != {self.n_labels}:
            return None
        if self.mark == EITHER_MARK and b"." in column:
            return None
        values = _parse_column(column, "," if self.mark == "," else ".")
        if values is None or len(values) != len(parts) * self.width:
            return None
        return list(lines), labels, values.reshape(-1, self.width)

    def _parse_by_cell(self, lines: dict[int, bytes]) -> _Block:
        header, start = self.layout.header, self.n_labels
        texts = [decode(line, self.where) for line in lines.values()]
        rows = {}
        for number, row in zip(lines, split(texts, self.layout.separator), strict=True):
            if any(cell.strip() for cell in row[len(header) :]):
                raise too_long(self.where, number)
            if len(row) < len(header) and any(header[len(row) :]):
                raise InputError(
                    f"{self.where}, row {number}: {len(row)} cells where the header has "
                    f"{len(header)}. Complete or remove the row, or copy the file again."
                )
            if row[start : len(header)] != header[start:] or row[0] != header[0]:
                rows[number] = (row + [""] * len(header))[: len(header)]
        cells = np.array(list(rows.values()), dtype=object).reshape(len(rows), len(header))
        values = cells_to_values(cells[:, start:], self.mark, list(rows), start + 1, self.where)
        return list(rows), cells[:, :start].tolist(), values


def _parse_column(column: bytes, mark: str) -> np.ndarray | None:
    """One number on each line, as float32. Whole numbers parse fastest, so they are tried first."""
    import pyarrow as pa
    from pyarrow import csv

    is_whole = mark.encode() not in column and b"x" not in column  # Arrow reads 0x1F as 31.
    for kind in [pa.uint32()] * is_whole + [pa.float64()]:
        with suppress(pa.ArrowInvalid):
            table = csv.read_csv(
                pa.py_buffer(column),
                csv.ReadOptions(column_names=["value"], use_threads=False, block_size=2**18),
                csv.ParseOptions(delimiter="\t", ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types={"value": kind}, decimal_point=mark, null_values=["", "NA", "null"]
                ),
            )
            return as_float32(table[0].to_numpy())
    return None
