"""The layout of delimited text: its separator, and where its header is."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import EITHER_MARK, find_column
from subtype_assets.ingest.files import decode
from subtype_assets.ingest.limits import MAX_LINE_BYTES

_SEPARATORS = "\t;,| "
_SAMPLE_LINES = 40
_SAMPLE_BYTES = 2_000_000
_MAX_COMMENT_LINES = 10_000
_COMMENT = ("#", "!", "^", '"#')


csv.field_size_limit(MAX_LINE_BYTES)


@dataclass(frozen=True)
class TextLayout:
    """`header` is as wide as the data, and ends on line `header_line`, counting from 1."""

    separator: str
    header: list[str]
    header_line: int
    sample: list[list[str]]
    comments: list[str]

    @property
    def mark(self) -> str | None:
        """What the separator says of the decimal mark."""
        return EITHER_MARK if self.separator == ";" else None


def split(lines: Sequence[str], separator: str) -> list[list[str]]:
    """The cells of each line. A quote that is never closed stays within its line."""
    if separator == " ":
        lines = [line.strip() for line in lines]
    return [
        next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        if '"' in line or separator == " "
        else line.split(separator)
        for line in lines
    ]


def read_blocks(stream: IO[bytes], where: str, size: int) -> Iterator[list[bytes]]:
    """Whole lines without their endings, about `size` bytes of them at a time."""
    rest = b""
    while chunk := stream.read(size):
        text = rest + chunk
        if b"\r" in text:  # A last carriage return waits, as its line feed may follow.
            text = text.replace(b"\r\n", b"\n")
            text = text[:-1].replace(b"\r", b"\n") + text[-1:]
        *lines, rest = text.split(b"\n")
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(f"{where} has a line of over {MAX_LINE_BYTES:,} bytes. Is it a table?")
        yield lines
    yield rest.splitlines()


def find_layout(stream: IO[bytes], where: str) -> TextLayout:
    """Look at the first lines of a table. Comments and titles above the header are passed over."""
    lines = _first_lines(stream, where)
    numbers = [n for n, line in enumerate(lines) if line.strip(_SEPARATORS)]
    if lines and lines[0].split() in (["#1.2"], ["#1.3"]):  # A GCT gives its size on line 2.
        numbers = numbers[2:]
    first = next((i for i, n in enumerate(numbers) if not lines[n].startswith(_COMMENT)), None)
    if first is None:
        raise InputError(f"{where} holds no table. Check that it is the right file.")
    numbers = numbers[first : first + _SAMPLE_LINES]
    separator = _find_separator([lines[n] for n in numbers])
    rows = split([lines[n] for n in numbers], separator)
    if numbers[0] and _is_commented_header(lines[: numbers[0]], rows, separator):
        numbers.insert(0, numbers[0] - 1)
        rows.insert(0, split([lines[numbers[0]].lstrip("# ")], separator)[0])
    at = find_header(rows)
    header, sample = [cell.strip() for cell in rows[at]], rows[at + 1 :]
    is_one_longer = [len(row) == len(header) + 1 for row in sample]
    if sum(is_one_longer) * 2 > len(sample) and any(row[len(header) :] > [""] for row in sample):
        header.insert(0, "")  # R's write.table leaves out the corner cell.
    return TextLayout(separator, header, numbers[at] + 1, sample, lines[: numbers[at]])


def find_header(rows: Sequence[Sequence[object]]) -> int:
    """The first row that names most of the table's columns; a title fills a cell or two."""
    filled = [sum(str(cell).strip() != "" for cell in row) for row in rows]
    usual = sorted(filled)[len(filled) // 2]
    for at, count in enumerate(filled):
        is_corner_blank = len(rows[at]) > 1 and rows[at][0] == "" and rows[at][1] != ""
        if count >= (usual if usual <= 2 else max(2, 0.6 * usual)) - is_corner_blank and count:
            return at
    return 0


def read_grid(content: bytes, where: str) -> tuple[list[str], pd.DataFrame]:
    """A table's header, and its cells as text, indexed by row number."""
    layout = find_layout(io.BytesIO(content), where)
    text = io.StringIO(decode(content, where), newline=None)
    for _ in range(layout.header_line):
        text.readline()
    width = max(map(len, [layout.header, *layout.sample]))
    try:
        grid = pd.read_csv(
            text,
            sep=r"\s+" if layout.separator == " " else layout.separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            index_col=False,
        )
    except pd.errors.ParserError as error:
        line = re.search(r"in line (\d+)", str(error))
        if not line:
            raise InputError(f"{where} has a quote that is never closed. Remove it.") from None
        raise too_long(where, int(line[1]) + layout.header_line) from None
    grid.index += layout.header_line + 1
    is_long = (grid.iloc[:, len(layout.header) :] != "").any(axis=1)
    if is_long.any():
        raise too_long(where, is_long.idxmax())
    grid = grid.iloc[:, : len(layout.header)]
    grid.attrs["mark"] = layout.mark
    return layout.header, grid


def read_columns(content: bytes, layout: TextLayout, names: Collection[str]) -> pd.DataFrame | None:
    """The first column and those named, by Arrow's fast reader; None if the text is too ragged."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    header = layout.header
    found = {header.index(column) for name in names if (column := find_column(header, name))}
    wanted = [str(n) for n in sorted({0, *found})]
    # A MAF's cells hold stray quotes, so quotes count only in a file that quotes its header.
    is_quoted = layout.separator != "\t" or b'\t"' in content[:200] or b'\n"' in content[:2000]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(
                skip_rows=layout.header_line, column_names=list(map(str, range(len(header))))
            ),
            arrow_csv.ParseOptions(delimiter=layout.separator, quote_char=is_quoted and '"'),
            arrow_csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.dictionary(pa.int32(), pa.string())),
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table.rename_columns([header[int(n)] for n in wanted]).to_pandas()


def too_long(where: str, row: int) -> InputError:
    return InputError(
        f"{where}, row {row}: more cells than the header has. Quote cells that hold the separator."
    )


def _first_lines(stream: IO[bytes], where: str) -> list[str]:
    lines: list[str] = []
    rows = size = 0
    for block in read_blocks(stream, where, 65_536):
        for content in block:
            lines.append(decode(content, where))
            if lines[-1].strip() and not lines[-1].startswith(_COMMENT):
                rows, size = rows + 1, size + len(content)
            if rows >= _SAMPLE_LINES or (size > _SAMPLE_BYTES and rows >= 4):
                return lines
        if len(lines) > _MAX_COMMENT_LINES:
            break
    return lines


def _find_separator(lines: list[str]) -> str:
    """The separator that gives most lines one width. Tabs and semicolons win over commas."""
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines]

    def agreement(separator: str) -> float:
        counts = Counter(line.count(separator) for line in bare)
        if counts[0] * 2 > len(bare):
            return 0
        return max(counts[n] + counts[n - 1] * (n > 1) for n in counts if n) / len(bare)

    scores = {separator: agreement(separator) for separator in _SEPARATORS.strip(" ")}
    if scores["\t"] or max(scores.values()):
        return "\t" if scores["\t"] else max(scores, key=scores.__getitem__)
    widths = {len(line.split()) for line in bare[1:]}
    return " " if len(widths) == 1 and widths != {1} else "\t"


def _is_commented_header(above: list[str], rows: list[list[str]], separator: str) -> bool:
    """Whether the header itself starts with #, so that the first plain row is already data."""
    if not above[-1].startswith("#") or len(split(above[-1:], separator)[0]) != len(rows[0]):
        return False
    is_only_wide_comment = len(above) == 1 or separator not in above[-2]
    return is_only_wide_comment and any(re.fullmatch(r"[-\d.,]+", cell) for cell in rows[0][1:])
