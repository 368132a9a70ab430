"""Reference data that users bring: a cell-type signature, and cell lines with drug responses."""

from pathlib import Path

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError, suggest
from subtype_assets.ingest.cells import require_numbers
from subtype_assets.ingest.files import open_file
from subtype_assets.ingest.matrix_files import open_matrix
from subtype_assets.ingest.tables import read_table
from subtype_assets.ingest.views import ViewData, orient, tidy

_LARGEST_LOG = 50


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
    """A file of genes by cell lines, whose `samples` are the lines."""
    lines = _read_genes(path, name)
    if np.nanmax(lines.values) > _LARGEST_LOG:
        raise InputError(f"{name} holds values above {_LARGEST_LOG}. Give log expression.")
    return lines


def read_responses(path: Path, name: str, only: list[str]) -> pd.DataFrame:
    """Cell lines by drugs, both sorted; missing where a line was not screened."""
    table = read_table(path, name)
    table = table.dropna(subset=table.columns[0])
    lines, drugs = table.iloc[:, 0], list(table.columns[1:])
    if not drugs or not lines.is_unique:
        raise InputError(f"{name} needs one row for each cell line, and a column for each drug.")
    for drug in only:
        if drug not in drugs:
            raise InputError(f'{name} has no column "{drug}". {suggest(drug, drugs)}')
    values = {drug: require_numbers(table[drug], name) for drug in sorted(set(only or drugs))}
    return pd.DataFrame(values).set_axis(lines).sort_index()


def _read_genes(path: Path, name: str) -> ViewData:
    matrix = open_matrix(open_file(path, name), "numeric")
    return tidy(orient(matrix, "features_in_rows", "numeric"), name)
