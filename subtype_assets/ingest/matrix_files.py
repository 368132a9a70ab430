"""A matrix from a file of any format."""

import numpy as np
import pandas as pd
import pyarrow as pa

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import clean, each, find_column, require_column, to_number
from subtype_assets.ingest.columns import Reading, sort_columns
from subtype_assets.ingest.files import File, Folder
from subtype_assets.ingest.formats import anndata, grids, per_sample, segments
from subtype_assets.ingest.layout import layout_of
from subtype_assets.ingest.matrix import FileMatrix
from subtype_assets.ingest.mutation_matrix import read_mutation_matrix
from subtype_assets.ingest.portals import cbioportal, gdc, gdc_counts
from subtype_assets.ingest.table_files import read_cells
from subtype_assets.ingest.text_matrix import as_float32, read_text_matrix, to_values

_DECOY_FLAGS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")


def open_matrix(
    source: File | Folder, scale: str = "counts", reading: Reading | None = None
) -> FileMatrix:
    """The matrix that a file, folder or archive holds, with the ids of its rows first."""
    reading = reading or Reading()
    matrix = _read(source, scale, reading)
    for gap in reading.missing:
        if (number := to_number(gap, ".")) is not None:
            matrix.values = np.where(matrix.values == np.float32(number), np.nan, matrix.values)
    return matrix


def _read(source: File | Folder, scale: str, reading: Reading) -> FileMatrix:
    if isinstance(source, Folder):
        matrix = _from_folder(source, scale, reading)
    elif source.suffix == ".maf" and scale == "binary":
        return read_mutation_matrix(source, reading.id)
    elif source.suffix in grids.ANNDATA:
        matrix = anndata.read_matrix(source, reading.modality, reading.layer)
    elif grids.is_grid(source):
        matrix = _from_grid(*grids.read_grid(source, reading.sheet), reading, source.name)
    else:
        matrix = _from_text(source, scale, reading)
    return _without_ignored(_with_ids_first(matrix, reading.id, source.name), reading)


def _from_folder(folder: Folder, scale: str, reading: Reading) -> FileMatrix:
    if cbioportal.is_study(folder):
        matrix = _from_text(cbioportal.matrix_file(folder, reading.layer), scale, reading)
        matrix.orientation = "features_in_rows"
        return matrix
    if not gdc.sample_files(folder) and (files := gdc_counts.unlisted_files(folder)):
        return per_sample.read_samples(files, scale, reading)
    return gdc_counts.read_download(folder, scale, reading)


def _from_text(file: File, scale: str, reading: Reading) -> FileMatrix:
    layout = layout_of(file)
    if per_sample.sample_layout(layout):
        return per_sample.read_samples({per_sample.sample_name(file.base): file}, scale, reading)
    if segments.is_segments(layout.header):
        return segments.read_segments(read_cells(file), reading.decimal, file.name)
    return read_text_matrix(file, layout, reading)


def _from_grid(header: list[str], grid: pd.DataFrame, reading: Reading, where: str) -> FileMatrix:
    if grid.empty or len(header) < 2:
        raise InputError(f"{where} has a header but no values. Check the file.")
    columns = sort_columns(header, first_rows(grid), reading, where)
    grid = grid.iloc[columns.subheader :]
    if reading.ignore:
        grid = grid[[not reading.ignores(str(name)) for name in grid.iloc[:, 0]]]
    cells = grid.iloc[:, columns.values]
    if all(dtype.kind in "fiub" for dtype in cells.dtypes):
        values = cells.to_numpy(np.float32, na_value=np.nan)
    elif pd.api.types.infer_dtype(objects := cells.to_numpy(object)) == "floating":
        values = as_float32(objects)
    else:
        texts = pa.array(each(objects.ravel(), clean), pa.string())
        values = to_values(texts, reading.decimal, reading, grid.index, columns.values, where)
    names = [header[n] or "unnamed" for n in columns.labels]
    return FileMatrix.of(grid.iloc[:, columns.labels].set_axis(names, axis=1), columns, values)


def first_rows(grid: pd.DataFrame) -> list[list[str]]:
    """As text; fewer of a very wide table."""
    rows = grid.iloc[: 40 if grid.shape[1] < 2000 else 8].to_numpy(object)
    return [[clean(cell) or "" for cell in row] for row in rows]


def _without_ignored(matrix: FileMatrix, reading: Reading) -> FileMatrix:
    """Without what `ignore` names, and without MaxQuant's decoys and contaminants."""
    is_out = np.zeros(len(matrix.labels), dtype=bool)
    for name in filter(None, (find_column(matrix.labels, flag) for flag in _DECOY_FLAGS)):
        is_out |= (matrix.labels[name] == "+").to_numpy(bool)
    if is_out.any():
        matrix.notes["decoys and contaminants left out"] = int(is_out.sum())
    if reading.ignore:
        is_out |= [reading.ignores(str(name)) for name in matrix.labels.iloc[:, 0]]
        matrix.keep_columns([not reading.ignores(name) for name in matrix.header])
    if is_out.any():
        matrix.labels, matrix.values = matrix.labels[~is_out], matrix.values[~is_out]
    return matrix


def _with_ids_first(matrix: FileMatrix, named: str | None, where: str) -> FileMatrix:
    """Move the column named, or the one after a column of row numbers, to the front."""
    labels = matrix.labels.loc[:, ~matrix.labels.columns.duplicated()]
    first = labels.columns[0]
    if named:
        first = require_column(labels, named, where)
    elif first == "unnamed" and labels.shape[1] > 1:
        numbers = pd.to_numeric(labels[first], errors="coerce")
        is_numbered = numbers.min() <= 1 and numbers.max() <= len(numbers) and numbers.is_unique
        if is_numbered or labels[first].isna().all():
            first = labels.columns[1]
    matrix.labels = labels[[first, *(name for name in labels if name != first)]]
    return matrix
