"""Tables as an Excel workbook in which no cell is a formula.

Arrow writes the XML a column at a time. XlsxWriter, which goes cell by cell, took a quarter of the
time of `subtype export` at 10,000 patients.
"""

import math
import re
from collections.abc import Iterator
from numbers import Real
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_SHEET_ROWS, _SHEET_COLUMNS, _NAME_LETTERS, _CELL_LETTERS = 1_048_576, 16_384, 31, 32_767
_CELLS_AT_ONCE, _CELLS_WITHOUT_ZIP64 = 500_000, 5_000_000

# Written as _xHHHH_: what XML cannot hold, and an underscore that would be read as such a code.
_CODED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

_PROLOGUE = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_FONT = '<sz val="11"/><name val="Calibri"/>'
_STYLES = (
    f'<styleSheet {_MAIN}><fonts count="2"><font>{_FONT}</font><font><b/>{_FONT}</font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="2"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)


def write_workbook(path: Path, tables: dict[str, pd.DataFrame], rows: dict[str, str]) -> None:
    """A sheet for each table, after one that says what a row of each is."""
    fits = {
        n: t for n, t in tables.items() if len(t) < _SHEET_ROWS and t.shape[1] <= _SHEET_COLUMNS
    }
    about = [
        (name, len(table), rows[name] + ("" if name in fits else " Too large: see its CSV file."))
        for name, table in tables.items()
    ]
    sheets = {"contents": pd.DataFrame(about, columns=["table", "rows", "one row is"])} | fits
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, xml in _frame_parts(list(sheets)).items():
            archive.writestr(name, _PROLOGUE + xml)
        for number, table in enumerate(sheets.values(), 1):
            name, is_large = f"xl/worksheets/sheet{number}.xml", table.size > _CELLS_WITHOUT_ZIP64
            with archive.open(name, "w", force_zip64=is_large) as part:
                for text in _sheet(table):
                    part.write(text.encode())


def _frame_parts(names: list[str]) -> dict[str, str]:
    """All that a workbook holds beside its sheets."""
    parts = {f"worksheets/sheet{n}.xml": "worksheet" for n in range(1, len(names) + 1)}
    parts["styles.xml"] = "styles"
    types = "".join(
        f'<Override PartName="/xl/{part}" ContentType="application/'
        f'vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for part, kind in (parts | {"workbook.xml": "sheet.main"}).items()
    )
    short = (n if len(n) <= _NAME_LETTERS else f"{n[:27]}~{at}" for at, n in enumerate(names))
    tabs = "".join(
        f'<sheet name={quoteattr(name)} sheetId="{number}" r:id="rId{number}"/>'
        for number, name in enumerate(short, 1)
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/'
        'vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": _relations({"xl/workbook.xml": "officeDocument"}),
        "xl/_rels/workbook.xml.rels": _relations(parts),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATION}">'
        f"<bookViews><workbookView/></bookViews><sheets>{tabs}</sheets></workbook>",
        "xl/styles.xml": _STYLES,
    }


def _relations(kinds: dict[str, str]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATION}/{kind}" Target="{part}"/>'
        for number, (part, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _sheet(table: pd.DataFrame) -> Iterator[str]:
    """Its headings are bold, and stay in view."""
    width = max(table.shape[1], 1)
    letters = [_letters(column) for column in range(width)]
    headings = "".join(
        f'<c r="{letter}1" s="1"{_content(str(heading))}'
        for letter, heading in zip(letters, table, strict=False)
    )
    yield (
        f'{_PROLOGUE}<worksheet {_MAIN}><dimension ref="A1:{letters[-1]}{len(table) + 1}"/>'
        '<sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
        f'</sheetView></sheetViews><cols><col min="1" max="{width}" width="18.7" customWidth="1"/>'
        f'</cols><sheetData><row r="1">{headings}</row>'
    )
    for start in range(0, len(table), height := _CELLS_AT_ONCE // width):
        block = table.iloc[start : start + height]
        numbers = pa.array(np.arange(len(block)) + start + 2).cast(pa.string())
        cells = [
            _joined(f'<c r="{letter}', numbers, '"', _contents(column)).fill_null("")
            for letter, (_, column) in zip(letters, block.items(), strict=False)
        ]
        yield "".join(_joined('<row r="', numbers, '">', *cells, "</row>").to_pylist())
    yield "</sheetData></worksheet>"


def _contents(column: pd.Series) -> pa.Array:
    """`_content` of each cell; null for an empty one."""
    if column.dtype.kind in "iuf" and not np.isinf(column).any():
        return _joined("><v>", pa.array(column, from_pandas=True).cast(pa.string()), "</v></c>")
    if pd.api.types.infer_dtype(column) not in ("string", "boolean"):  # in which 1 is not True
        return pa.array([None if pd.isna(c) else _content(c) for c in column], pa.string())
    codes, distinct = pd.factorize(column)
    return pa.array(map(_content, distinct), pa.string()).take(pa.array(codes, mask=codes < 0))


def _content(value: object) -> str:
    """A cell's XML from after its address."""
    if isinstance(value, bool | np.bool_):
        return f' t="b"><v>{int(value)}</v></c>'
    if isinstance(value, Real) and math.isfinite(value):
        return f"><v>{value}</v></c>"
    text = _CODED.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)[:_CELL_LETTERS])
    space = ' xml:space="preserve"' * (text != text.strip())
    return f' t="inlineStr"><is><t{space}>{escape(text)}</t></is></c>'


def _joined(*pieces: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")


def _letters(column: int) -> str:
    """A for 0, and AA for 26."""
    return "" if column < 0 else _letters(column // 26 - 1) + chr(ord("A") + column % 26)
