"""Users' text stays text in pages, SQL and spreadsheets."""

import io

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest

from subtype_assets.report.spreadsheets import as_text
from subtype_assets_tests.browser import check_report
from subtype_assets_tests.lakes import build, edit, small_lake, subtype, write

SCRIPT, FORMULA, QUOTES = "<script>alert(1)</script>", "=1+1", 'it\'s "odd" $x^$'
NAMES = [SCRIPT, FORMULA, QUOTES]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = small_lake(tmp_path_factory.mktemp("text"))
    path = "data/demo/north.clinical.tsv"
    clinical = pd.read_csv(lake.layout.root / path, sep="\t")
    clinical[SCRIPT] = np.where(clinical["histology"] == "squamous", SCRIPT, "{=2+2}")
    clinical[FORMULA] = np.where(clinical["sex"] == "male", FORMULA, "@SUM(1)")
    clinical[QUOTES] = clinical["age"]
    write(lake, path, clinical)
    edit(
        lake,
        "studies/small.yaml",
        title=SCRIPT,
        guide=SCRIPT,
        covariates=NAMES,
        screen_covariates=False,
    )
    build(lake)
    return lake


def test_in_the_page(lake):
    text = check_report(lake.layout.reports / "small.html")
    assert all(name in text for name in NAMES)


def test_in_sql(lake):
    assert set(NAMES) <= set(lake.sql("from clinical"))
    assert set(NAMES) <= set(lake.sql("from clinical_tests")["variable"])
    piped = pd.read_csv(io.StringIO(subtype(lake, "sql", "from clinical").stdout))
    assert set(piped[f"'{FORMULA}"]) == {f"'{FORMULA}", "'@SUM(1)"}


def test_in_the_export(lake):
    folder = lake.export("small")
    workbook = openpyxl.load_workbook(folder / "tables.xlsx", read_only=True)
    cells = [cell for sheet in workbook for row in sheet.rows for cell in row]
    assert {*NAMES, "{=2+2}"} <= {cell.value for cell in cells}
    assert not [cell for cell in cells if cell.data_type == "f"]
    variables = set(pd.read_csv(folder / "tables/clinical_tests.csv")["variable"])
    assert {SCRIPT, f"'{FORMULA}", QUOTES} <= variables
    tables = docx.Document(str(folder / "tables.docx")).tables
    assert set(NAMES) <= {cell.text for table in tables for cell in table.column_cells(0)}
    assert not any("<script" in path.read_text() for path in folder.glob("figures/*.svg"))


def test_numbers_and_signs_are_left_alone():
    cells = ["-1", "+2.5", "-1e-3", "-", "a=b", "-A1", "+cmd", "\t=1"]
    guarded = as_text(pd.DataFrame({"x": cells}))["x"].tolist()
    assert guarded == [*cells[:5], "'-A1", "'+cmd", "'\t=1"]
