"""The report's tables as a Word document, each with a number, a title and footnotes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import docx
import numpy as np
import pandas as pd
from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt, RGBColor

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Listing, Section, Tabs
from subtype_assets.report.findings.record import plain_lines
from subtype_assets.report.results import Results

_MOST_ROWS, _ROWS_KEPT_TOGETHER = 400, 16
_WIDTH = 9.0  # inches, between the margins of both Letter and A4
_W = nsdecls("w")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ABBREVIATIONS = {
    "AUC": "area under the ROC curve",
    "CI": "confidence interval",
    "df": "degrees of freedom",
    "FDR": "false discovery rate (Benjamini-Hochberg)",
    "HR": "hazard ratio",
    "ITT": "intention to treat",
    "SD": "standard deviation",
    "–": "not estimable, or not applicable",
}


@dataclass(frozen=True)
class _Table:
    title: str
    frame: pd.DataFrame
    note: str = ""


def write_word_tables(path: Path, results: Results, sections: list[Section], source: str) -> None:
    """`source` names the run or release, at the foot of each page."""
    document = _new_document(results.settings["title"] or results.study, source)
    for number, tables in enumerate(filter(None, _by_section(results, sections)), 1):
        for place, table in enumerate(tables, 1):
            _add_table(document, f"{number}.{place}", table, opens_page=place == 1 < number)
    document.save(str(path))


def _by_section(results: Results, sections: list[Section]) -> Iterator[list[_Table]]:
    lines = plain_lines(results.table("findings"))
    answers = [(line["question"], "\n".join(line["answer"])) for line in lines]
    yield [_Table("Findings", pd.DataFrame(answers, columns=["Question", "Answer"]))] * bool(lines)
    for section in sections:
        yield list(_tables(section.blocks, section.title))


def _tables(blocks: list[Block], place: str) -> Iterator[_Table]:
    """A caption's first clause is the title, and the whole of a longer one the first footnote."""
    for block in blocks:
        if isinstance(block, Listing) and len(block.frame):
            caption = block.caption.replace("`", "")
            title, mark, rest = [*re.split(r"([.:?;])(?: |$)", caption, maxsplit=1), "", ""][:3]
            note = rest if mark in ".?" else caption
            yield _Table(f"{place}: {title}{mark * (mark == '?')}", block.frame, note)
        elif isinstance(block, Tabs):
            for name, panel in block.panels.items():
                yield from _tables(panel, f"{place}, {name}")


def _new_document(title: str, source: str) -> Document:
    document = docx.Document()
    document.core_properties.title = _legal(title)[:255]
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.orientation, page.page_width, page.page_height = (
        WD_ORIENT.LANDSCAPE,
        *map(Inches, (11, 8.5)),
    )
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Inches(1)

    normal, caption = document.styles["Normal"], document.styles["Caption"]
    normal.font.name, normal.font.size = "Times New Roman", Pt(9)
    normal.paragraph_format.space_before = normal.paragraph_format.space_after = Pt(1)
    normal.paragraph_format.line_spacing = 1
    caption.font.size, caption.font.color.rgb = Pt(10), RGBColor(0, 0, 0)
    caption.paragraph_format.keep_with_next = True
    caption.paragraph_format.space_before, caption.paragraph_format.space_after = Pt(16), Pt(4)
    document.styles.add_style("Table Note", WD_STYLE_TYPE.PARAGRAPH).base_style = normal
    document.styles["Table Note"].font.size = Pt(8)

    page.header.paragraphs[0].text = _legal(title)
    footer = page.footer.paragraphs[0]
    footer.text = f"Source: {source}; subtype-assets {version('subtype-assets')}."
    for text, field in ((" Page ", "PAGE"), (" of ", "NUMPAGES")):
        number = parse_xml(f'<w:fldSimple {_W} w:instr="{field}"><w:r><w:t/></w:r></w:fldSimple>')
        footer.add_run(text).element.addnext(number)
    return document


def _add_table(document: Document, number: str, table: _Table, opens_page: bool) -> None:
    frame = table.frame.head(_MOST_ROWS)
    rows = [list(map(str, frame.columns))]
    rows += [[words.number(value) for value in row] for row in frame.astype(object).to_numpy()]
    title = document.add_paragraph(_legal(f"Table {number}. {table.title}"), "Caption")
    title.paragraph_format.page_break_before = opens_page

    grid = document.add_table(0, frame.shape[1])
    grid.autofit = False
    for column, width in zip(grid.columns, _widths(rows), strict=True):
        column.width = Inches(width)
    for place, texts in enumerate(rows):
        cells = grid.add_row().cells
        for cell, text in zip(cells, texts, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.add_run(_legal(text)).bold = place == 0 or None
            if place < 2 or place == len(rows) - 1 or len(rows) <= _ROWS_KEPT_TOGETHER:
                paragraph.paragraph_format.keep_with_next = True
    _rule(document)

    shown = " ".join(" ".join(row) for row in rows).replace("(", " ").replace(")", " ").split()
    spelled = "; ".join(f"{a}: {full}" for a, full in _ABBREVIATIONS.items() if a in shown)
    cut = f"The first {len(frame)} of {len(table.frame):,} rows." * (len(frame) < len(table.frame))
    notes = [note for note in (table.note, cut, spelled and f"{spelled}.") if note]
    document.add_paragraph(_legal("\n".join(notes)), "Table Note")


def _widths(rows: list[list[str]]) -> list[float]:
    """Room for each column's longest word; then for its longest cell, as far as the page allows."""
    columns = list(zip(*rows, strict=True))
    longest = [max(_span(w) for cell in column for w in cell.split(" ")) for column in columns]
    least = 0.2 + 0.075 * np.minimum(longest, 30)
    wanted = np.maximum(
        0.2 + 0.06 * np.array([max(map(len, c)) for c in columns]).clip(0, 120), least
    )
    more = wanted - least
    widths = least + more * np.clip((_WIDTH - least.sum()) / max(more.sum(), 0.1), 0, 1)
    return (widths * _WIDTH / widths.sum()).tolist()


def _span(word: str) -> float:
    """In lower-case letters. ADaM's names are all capitals, which are wider."""
    return len(word) + 0.3 * sum(map(str.isupper, word))


def _rule(document: Document) -> None:
    """Three rules on the last table, its heading on each page, and no row across two."""
    grid = document.element.xpath("w:body/w:tbl")[-1]
    line = 'w:val="single" w:sz="6" w:color="000000"'
    outer = parse_xml(f"<w:tblBorders {_W}><w:top {line}/><w:bottom {line}/></w:tblBorders>")
    grid.xpath("w:tblPr/w:tblLayout")[0].addprevious(outer)
    for cell in grid.xpath("w:tr[1]/w:tc/w:tcPr"):
        cell.append(parse_xml(f"<w:tcBorders {_W}><w:bottom {line}/></w:tcBorders>"))
    for place, row in enumerate(grid.xpath("w:tr")):
        repeats = "<w:tblHeader/>" * (place == 0)
        row.insert(0, parse_xml(f"<w:trPr {_W}><w:cantSplit/>{repeats}</w:trPr>"))


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
