"""A matrix from a file of any format."""

from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import clean, find_column, require_column
from subtype_assets.ingest.files import File, Folder
from subtype_assets.ingest.formats import anndata, binary, cbioportal, gdc_counts
from subtype_assets.ingest.matrix import Matrix, count_labels
from subtype_assets.ingest.mutation_matrix import read_mutation_matrix
from subtype_assets.ingest.text_matrix import as_float32, cells_to_values, read_text_matrix


def open_matrix(
    source: File | Folder,
    scale: str = "counts",
    *,
    id: str | None = None,
    layer: str | None = None,
    modality: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Matrix:
    """The matrix that a file, folder or archive holds, with the ids of its rows first."""
    if isinstance(source, Folder):
        if not cbioportal.is_study(source):
            return gdc_counts.read_download(source, scale, layer)
        matrix = read_text_matrix(cbioportal.matrix_file(source, layer), decimal)
        matrix.orientation = "features_in_rows"
    elif source.suffix == ".maf" and scale == "binary":
        return read_mutation_matrix(source, id)
    elif gdc_counts.is_single_sample(source):
        sample = PurePosixPath(source.base).name.partition(".")[0]
        return gdc_counts.read_samples({sample: source}, scale, layer)
    elif source.suffix in binary.ANNDATA:
        matrix = anndata.read_matrix(source, modality, layer)
    elif source.suffix in binary.TABLES:
        matrix = _from_grid(*binary.read_grid(source, sheet), decimal, source.name)
    else:
        matrix = read_text_matrix(source, decimal)
    return _with_ids_first(matrix, id, source.name)


def _from_grid(header: list[str], grid: pd.DataFrame, mark: str | None, where: str) -> Matrix:
    if grid.empty or len(header) < 2:
        raise InputError(f"{where} has a header but no values. Check the file.")
    first_rows = grid.iloc[:40, :40].to_numpy(object)
    count = count_labels(header[:40], [[clean(cell) or "" for cell in row] for row in first_rows])
    cells = grid.iloc[:, count:]
    if all(dtype.kind in "fiub" for dtype in cells.dtypes):
        values = cells.to_numpy(np.float32, na_value=np.nan)
    elif pd.api.types.infer_dtype(objects := cells.to_numpy(object)) == "floating":
        values = as_float32(objects)
    else:
        values = cells_to_values(objects, mark, list(grid.index), count + 1, where)
    labels = grid.iloc[:, :count].set_axis([name or "unnamed" for name in header[:count]], axis=1)
    return Matrix(labels, header[count:], values)


def _with_ids_first(matrix: Matrix, named: str | None, where: str) -> Matrix:
    """Move the column named, or the one after a column of row numbers, to the front."""
    labels = matrix.labels.loc[:, ~matrix.labels.columns.duplicated()]
    if named and not find_column(labels, named) and (found := find_column(matrix.header, named)):
        at = matrix.header.index(found)
        if np.nanmax(matrix.values[:, at]) >= 2**24:
            raise InputError(
                f'{where}: make "{named}" the first column, so that it is read as text.'
            )
        labels = labels.assign(**{found: matrix.values[:, at].astype(float)})
        matrix.values = np.delete(matrix.values, at, axis=1)
        del matrix.header[at]
    first = labels.columns[0]
    if named:
        first = require_column(labels, named, where)
    elif first == "unnamed" and labels.shape[1] > 1:
        numbers = pd.to_numeric(labels[first], errors="coerce")
        if numbers.min() <= 1 and numbers.max() <= len(numbers) and numbers.is_unique:
            first = labels.columns[1]
    matrix.labels = labels[[first, *(name for name in labels if name != first)]]
    return matrix
