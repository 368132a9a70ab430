"""Two independent readers get back from a workbook what was put in."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from subtype_assets.report import workbook
from subtype_assets.report.workbook import write_workbook


def by_calamine(path):
    book = CalamineWorkbook.from_path(path)
    sheets = {n: book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names}
    return {
        n: [[None if c == "" else c for c in row] for row in s.to_python()]
        for n, s in sheets.items()
    }


def by_openpyxl(path):
    return {sheet.title: list(map(list, sheet.values)) for sheet in openpyxl.load_workbook(path)}


@pytest.fixture
def written(tmp_path):
    def write(**tables):
        write_workbook(tmp_path / "t.xlsx", tables, dict.fromkeys(tables, "A row."))
        return tmp_path / "t.xlsx"

    return write


@pytest.mark.parametrize("read", [by_calamine, by_openpyxl])
def test_each_kind_of_value_keeps_its_kind(written, read):
    columns = {
        "=text": ["=1+1", " <a> & 'β'\n", None, "007"],
        "number": [1 / 3, -1e-300, np.nan, 1e22],
        "count": pd.array([1, None, -3, 2**40], "Int64"),
        "flag": pd.array([True, False, None, True], "boolean"),
        "unbounded": [np.inf, 2.5, -np.inf, np.nan],
        "mixed": [1, True, "1", None],
        "level": pd.Categorical(["b", None, "a", "b"]),
        "empty": [None] * 4,
    }
    heading, *rows = read(written(table=pd.DataFrame(columns)))["table"]
    found = dict(zip(heading, map(list, zip(*rows, strict=True)), strict=True))
    assert found == columns | {
        "number": [1 / 3, -1e-300, None, 1e22],
        "count": [1, None, -3, 2**40],
        "flag": [True, False, None, True],
        "unbounded": ["inf", 2.5, "-inf", None],
        "level": ["b", None, "a", "b"],
    }
    assert [cell is True for cell in found["mixed"]] == [False, True, False, False]


def test_what_xml_cannot_hold_is_coded_and_a_cell_is_cut_at_excel_s_limit(written):
    texts = ["a\x01b\r", "_x0041_", "x" * 40_000]
    _, *rows = by_calamine(written(table=pd.DataFrame({"text": texts})))["table"]
    assert rows == [[text[:32_767]] for text in texts]


@pytest.mark.parametrize("read", [by_calamine, by_openpyxl])
def test_cells_keep_their_places_across_blocks_and_past_column_z(written, read, monkeypatch):
    monkeypatch.setattr(workbook, "_CELLS_AT_ONCE", 2_000)
    table = pd.DataFrame(np.arange(5 * 710).reshape(5, 710)).rename(columns=str)
    assert read(written(table=table))["table"] == [list(table), *table.to_numpy().tolist()]


def test_the_contents_name_every_table_even_one_too_large_for_a_sheet(written):
    few, long = pd.DataFrame({"a": []}), "n" * 40
    path = written(**{long: few, f"{long}2": few}, large=pd.DataFrame({"a": np.zeros(2**20)}))
    sheets = by_openpyxl(path)
    assert list(sheets) == ["contents", f"{long[:27]}~1", f"{long[:27]}~2"]
    assert sheets["contents"][1:] == [
        [long, 0, "A row."],
        [f"{long}2", 0, "A row."],
        ["large", 2**20, "A row. Too large: see its CSV file."],
    ]
    sheet = openpyxl.load_workbook(path)["contents"]
    assert sheet.freeze_panes == "A2" and sheet["A1"].font.b and not sheet["A2"].font.b
