"""A large matrix in delimited text, read a block of lines at a time."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest.cells import clean, decimal_mark, to_numbers
from subtype_assets.ingest.columns import Columns, Reading, sort_columns
from subtype_assets.ingest.files import File
from subtype_assets.ingest.layout import TextLayout
from subtype_assets.ingest.limits import require_matrix, require_memory
from subtype_assets.ingest.matrix import FileMatrix
from subtype_assets.ingest.text import Records


def read_text_matrix(file: File, layout: TextLayout, reading: Reading) -> FileMatrix:
    """A CSV, TSV, GCT or GEO series matrix."""
    columns, declared = _columns(layout, reading, file.name)
    return read_columns(file, layout, columns, reading, declared)


def read_columns(
    file: File, layout: TextLayout, columns: Columns, reading: Reading, declared: int | None = None
) -> FileMatrix:
    where, places = file.name, np.array(columns.values)
    require_matrix(declared or 1, len(places), where)
    sample = [row[n].strip() for row in layout.sample for n in places[:500] if n < len(row)]
    mark = reading.decimal or decimal_mark(sample) or layout.mark
    numbers, labels, values = [], [], bytearray()  # which grows without being copied
    for block in layout.records(file, columns.subheader):
        block = _data_rows(block, layout, reading, where)
        numbers += block.numbers.tolist()
        require_matrix(len(numbers), len(places), where)
        require_memory(200 * len(numbers), where)
        labels.append(block.texts(columns.labels))
        values += to_values(
            block.grid(places), mark, reading, block.numbers, places, where
        ).tobytes()
    if not numbers:
        is_series = any(line.startswith("!Series_") for line in layout.comments)
        advice = "The values are in the series' suppl/ folder." if is_series else "Check the file."
        raise InputError(f"{where} has a header but no values. {advice}")
    if declared is not None and declared != len(numbers):
        raise InputError(f"{where} declares {declared} rows and has {len(numbers)}. Copy it again.")
    headings = [layout.header[n] or "unnamed" for n in columns.labels]
    table = pd.DataFrame(np.concatenate(labels), np.array(numbers), headings, object)
    is_fixed = declared is not None or layout.header[0] == "ID_REF"
    return FileMatrix.of(
        table, columns, np.frombuffer(values, np.float32).reshape(len(numbers), -1), is_fixed
    )


def to_values(
    cells: Any, mark: str | None, reading: Reading, rows: Any, columns: Any, where: str
) -> np.ndarray:
    """Arrow text, row after row, as float32; or an error that locates the first fault."""
    shape = len(rows), len(columns)
    with suppress(pa.ArrowInvalid):  # Plain numbers need no look at each distinct cell.
        plain = pc.if_else(pc.equal(cells, "NA"), None, cells) if _holds(cells, b"NA") else cells
        if mark == "." or not _holds(cells, b"."):
            plain = pc.replace_substring(plain, ",", ".") if mark == "," else plain
            return as_float32(plain.cast(pa.float64()).to_numpy(False)).reshape(shape)
    coded = cells.fill_null("").dictionary_encode()
    gaps = {text.lower() for text in reading.missing}
    texts = [clean(cell) or "" for cell in coded.dictionary.to_pylist()]
    numbers = to_numbers(["" if text.lower() in gaps else text for text in texts], mark, where)
    codes = coded.indices.to_numpy()
    if None in numbers:
        row, column = divmod(int(np.argmax(codes == numbers.index(None))), len(columns))
        raise Question(
            f"{where}, row {rows[row]}, column {columns[column] + 1}: not a finite number. Correct "
            "it; or give text that means not measured with `missing` (--missing), a row or column "
            "to leave out with `ignore` (--ignore), or a table's features with `columns`.",
            "missing",
            [texts[numbers.index(None)]],
        )
    return as_float32(np.array(numbers, dtype=float)[codes]).reshape(shape)


def as_float32(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):  # What overflows is refused later, as infinite.
        return values.astype(np.float32)


def _holds(cells: Any, text: bytes) -> bool:
    return text in cells.buffers()[2].to_pybytes()


def _columns(layout: TextLayout, reading: Reading, where: str) -> tuple[Columns, int | None]:
    """The columns, and the number of rows if a GCT declares it."""
    header, above = layout.header, [line.split() for line in layout.comments[:3] if line.strip()]
    if len(header) < 2:
        raise InputError(f"{where} has one column. Separate columns with tabs or commas.")
    if len(above) == 2 and above[0] in (["#1.2"], ["#1.3"]) and "".join(above[1]).isdecimal():
        rows, _, fields, subheader = [*map(int, above[1]), 1, 0, 0][:4]
        labels = list(range(min(1 + fields, len(header) - 1)))
        values = [n for n in range(len(labels), len(header)) if not reading.ignores(header[n])]
        return Columns(labels, values, [header[n] for n in values], subheader), rows
    return sort_columns(header, layout.sample, reading, where), None


def _data_rows(block: Records, layout: TextLayout, reading: Reading, where: str) -> Records:
    """Without remarks, repeats of the header and ignored rows. A row cut short is refused."""
    header, names = layout.header, [name or "" for name in block.texts([0])[:, 0]]
    is_kept = np.array([not (reading.ignore and reading.ignores(name)) for name in names], bool)
    width = max(n for n, name in enumerate(header) if name or not n) + 1
    is_odd = (block.widths < width) | np.array([name == header[0] for name in names], bool)
    is_odd |= block.filled(1) == 0
    for row, cells in zip(np.flatnonzero(is_odd), block[is_odd].rows(), strict=True):
        is_remark = names[row].startswith(("#", "!", "```")) or " " in names[row].strip()
        if (not "".join(cells[1:]).strip() and (is_remark or not names[row].strip())) or (
            [cell.strip() for cell in cells[: len(header)]] == header
        ):
            is_kept[row] = False
        elif len(cells) < width:
            raise InputError(
                f"{where}, row {block.numbers[row]}: {len(cells)} cells where the header has "
                f"{len(header)}. Complete or remove the row, or copy the file again."
            )
    return block[is_kept]
