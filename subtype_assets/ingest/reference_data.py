"""Reference data that users bring: a cell-type signature, and cell lines with drug responses."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError, suggest
from subtype_assets.ingest.cells import find_column, require_numbers
from subtype_assets.ingest.files import open_file
from subtype_assets.ingest.matrix_files import open_matrix
from subtype_assets.ingest.table_files import file_mark, read_cells, type_columns
from subtype_assets.ingest.views import ViewData, orient, tidy

_LARGEST_LOG = 50
_GDSC_LINE = re.compile(r"^DATA\.(?=\d+$)", re.IGNORECASE)
_GDSC_COLUMNS = (["COSMIC_ID"], ["DRUG_NAME"], ["DRUG_ID"], ["LN_IC50", "IC50"])  # both are logs
_NUMBER = re.compile(r" \(\d+\)$")


def read_cell_signature(path: Path, name: str) -> ViewData:
    """A file of genes by cell types, whose `samples` are the cell types."""
    signature = _read_genes(path, name)
    if len(signature.samples) < 2 or not (signature.values >= 0).all():
        raise InputError(
            f"{name} needs a column for each of two or more cell types, with no empty or negative "
            "cell. Give genes in rows, on a linear scale such as TPM."
        )
    return signature


def read_cell_lines(path: Path, name: str) -> ViewData:
    """A file of genes by cell lines, whose `samples` are the lines. GDSC's DATA.123 is 123."""
    lines = _read_genes(path, name)
    if np.nanmax(lines.values) > _LARGEST_LOG:
        raise InputError(f"{name} holds values above {_LARGEST_LOG}. Give log expression.")
    return replace(lines, samples=np.array([_GDSC_LINE.sub("", line) for line in lines.samples]))


def read_responses(path: Path, name: str, only: list[str]) -> pd.DataFrame:
    """Cell lines by drugs, both sorted; missing where a line was not screened.

    The file has that shape, or else GDSC's: a row for each line and drug.
    """
    cells = read_cells(open_file(path, name))
    columns = [find_column(cells, *names) for names in _GDSC_COLUMNS]
    if all(columns):
        table = _widened(cells[columns], file_mark(cells), name)
    else:
        table = type_columns(cells, name, file_mark(cells), cells.columns[:1])
        table = table.dropna(subset=table.columns[0])
    lines, drugs = table.iloc[:, 0], list(table.columns[1:])
    if not drugs or not lines.is_unique:
        raise InputError(
            f"{name} needs one row for each cell line, and a column for each drug; or else GDSC's "
            "columns COSMIC_ID, DRUG_NAME, DRUG_ID and LN_IC50."
        )
    chosen = set()
    for drug in only:
        if not (own := [d for d in drugs if drug in (d, _NUMBER.sub("", d))]):
            raise InputError(f'{name} has no drug "{drug}". {suggest(drug, drugs)}')
        chosen.update(own)
    values = {drug: require_numbers(table[drug], name) for drug in sorted(chosen or drugs)}
    return pd.DataFrame(values).set_axis(lines).sort_index()


def _widened(cells: pd.DataFrame, mark: str | None, name: str) -> pd.DataFrame:
    """A drug that was screened under several ids is `NAME (ID)`, since their doses differ."""
    line, drug, number, value = cells.columns
    rows = type_columns(cells, name, mark, [line, drug, number]).dropna().drop_duplicates()
    rows[value] = require_numbers(rows[value], name)
    for ids in (line, number):
        rows[ids] = rows[ids].str.removesuffix(".0")
    if (is_repeat := rows.duplicated([line, drug, number])).any():
        raise InputError(
            f"{name}, row {is_repeat.idxmax()}: this cell line already has another value for this "
            "drug. Give one screen, GDSC1 or GDSC2, and not both."
        )
    is_shared = rows.groupby(drug)[number].transform("nunique") > 1
    rows[drug] = rows[drug].mask(is_shared, rows[drug] + " (" + rows[number] + ")")
    return rows.pivot(index=line, columns=drug, values=value).reset_index()


def _read_genes(path: Path, name: str) -> ViewData:
    matrix = open_matrix(open_file(path, name), "numeric")
    return tidy(orient(matrix, "features_in_rows", "numeric"), name)
