"""Where a table lies in a text file: its separator, its header, and what stands above that."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import IO, Any

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import EITHER_MARK
from subtype_assets.ingest.files import File, text_blocks
from subtype_assets.ingest.text import Records, read_records, split

_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 40
_SAMPLE_BYTES = 2_000_000
_MOST_ABOVE = 1_000_000
_COMMENT = ("#", "!", "^", '"#', "sep=", "```")
_QUOTED_OR_DECIMAL = re.compile(r'"[^"]*"|(?<=;)-?\d+,\d+(?=;|$)')
_NUMBER = re.compile(r"\s*-?[\d.,]+\s*")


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

    def records(self, file: File, extra: int = 0, is_quoted: bool = True) -> Iterator[Records]:
        """The rows below the header, but for the first `extra`."""
        shape = self.separator, len(self.header), self.header_line + extra
        with file.open() as stream:
            yield from read_records(stream, file.name, *shape, is_quoted)


def layout_of(file: File) -> TextLayout:
    with file.open() as stream:
        return find_layout(stream, file.name)


def find_layout(stream: IO[bytes], where: str) -> TextLayout:
    """Look at the first lines of a table. Comments and titles above the header are passed over."""
    lines, numbers = _first_lines(stream, where)
    if not numbers:
        raise InputError(f"{where} holds no table. Check that it is the right file.")
    whole = _whole_rows(lines, numbers)
    first, ends = numbers[0], list(whole)
    separator = _find_separator(list(whole.values()))
    rows = split(list(whole.values()), separator)
    if first and _is_commented_header(lines[:first], rows, separator):
        ends.insert(0, first - 1)
        rows.insert(0, split([lines[first - 1].replace("#", "", 1).lstrip(" ")], separator)[0])
    at = find_header(rows)
    header = [cell.strip() for cell in rows[at]]
    if max(map(len, header)) > 10_000:
        raise InputError(f"{where} has a heading of over 10,000 characters. Is it a table?")
    sample = rows[at + 1 :]
    is_one_longer = [len(row) == len(header) + 1 for row in sample]
    if sum(is_one_longer) * 2 > len(sample) and any(row[len(header) :] > [""] for row in sample):
        header.insert(0, "")  # R's write.table leaves out the corner cell.
    return TextLayout(separator, header, ends[at] + 1, sample, lines[: min(first, ends[at])])


def find_header(rows: Sequence[Sequence[Any]]) -> int:
    """The first row that names most of the table's columns, unless the next names them better."""
    filled = [len(row) - row.count("") - row.count(" ") for row in rows]
    usual = sorted(filled)[len(filled) // 2]
    for at, row in enumerate(rows):
        count = filled[at] + (len(row) > 1 and row[0] == "" and row[1] != "")
        if not count or count < (usual if usual <= 2 else max(2, 0.6 * usual)):
            continue
        below = [any(map(_NUMBER.fullmatch, map(str, r))) for r in rows[at + 1 : at + 4]]
        if below[:1] != [False] or not any(below):
            return at
        is_prose = [all(str(cell)[:1] == " " for cell in r[1:]) for r in rows[at : at + 2]]
        if count >= filled[at + 1] and is_prose != [True, False]:
            return at
    return 0


def _first_lines(stream: IO[bytes], where: str) -> tuple[list[str], list[int]]:
    """The first lines, and which of them may be rows of the table."""
    lines: list[str] = []
    numbers: list[int] = []
    size = total = 0
    is_above = None
    for block in text_blocks(stream, where):
        if is_above is None:  # GEO says where its table begins, and anything may come before.
            is_above = block.startswith(("!Series_", "^")) and "\n!" in block
        for line in block.removesuffix("\n").split("\n", _MOST_ABOVE):
            lines.append(line)
            is_size = len(lines) == 2 and lines[0].split() in (["#1.2"], ["#1.3"])  # of a GCT
            if is_above or is_size or (line.startswith(_COMMENT) and not numbers):
                is_above = is_above and "_table_begin" not in line[:30]
            elif line.strip(_SEPARATORS + ' "') and not line.startswith("!"):
                numbers.append(len(lines) - 1)
                size += len(line)
                if len(numbers) >= _SAMPLE_LINES or (size > _SAMPLE_BYTES and len(numbers) >= 4):
                    return lines, numbers
        if len(lines) > _MOST_ABOVE or (total := total + len(block)) > 100 * _SAMPLE_BYTES:
            break
    return lines, numbers


def _whole_rows(lines: list[str], numbers: list[int]) -> dict[int, str]:
    """Each row on one line, by the number of its last. A quoted cell may run over several."""
    rows, end = {}, -1
    for number in numbers:
        if number > end:
            quotes = accumulate(line.count('"') for line in lines[number : number + 20])
            end = next((number + n for n, count in enumerate(quotes) if count % 2 == 0), number)
            rows[end] = " ".join(lines[number : end + 1])
    return rows


def _find_separator(lines: list[str]) -> str:
    """The separator that gives most lines one width. Tabs and semicolons win over commas."""
    bare = [_QUOTED_OR_DECIMAL.sub("x", line) for line in lines]

    def agreement(separator: str) -> float:
        counts = Counter(line.count(separator) for line in bare)
        if counts[0] * 2 > len(bare):
            return 0
        return max(counts[n] + counts[n - 1] * (n > 1) for n in counts if n) / len(bare)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    if max(scores.values()):
        return "\t" if scores["\t"] else max(scores, key=scores.__getitem__)
    widths = {len(line.split()) for line in bare[1:]}
    is_spaced = len(widths) == 1 and widths != {1}
    return " " if is_spaced else next((mark for mark in _SEPARATORS if mark in bare[-1]), "\t")


def _is_commented_header(above: list[str], rows: list[list[str]], separator: str) -> bool:
    """Whether the header itself starts with #, so that the first plain row is already data."""
    if not above[-1].startswith(("#", '"#')) or len(split(above[-1:], separator)[0]) != len(
        rows[0]
    ):
        return False
    is_only_wide_comment = len(above) == 1 or separator not in above[-2]
    return is_only_wide_comment and any(map(_NUMBER.fullmatch, rows[0][1:]))
