"""Excel, Parquet and SAS files, each through its own library."""

import io
import zipfile

import pandas as pd

from subtype_assets.errors import InputError, suggest
from subtype_assets.ingest.cells import clean, find_column
from subtype_assets.ingest.files import File, parsing
from subtype_assets.ingest.limits import require_matrix, require_memory
from subtype_assets.ingest.text import find_header

EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
SAS = (".xpt", ".sas7bdat")
TABLES = EXCEL + PARQUET + SAS
ANNDATA = (".h5ad", ".h5mu")


def read_grid(file: File, sheet: str | None) -> tuple[list[str], pd.DataFrame]:
    """A table's header, and its cells in the file's own types, indexed by row number."""
    if file.suffix in EXCEL:
        with parsing(file, "Excel"):
            return _read_excel(file, sheet)
    is_parquet = file.suffix in PARQUET
    with parsing(file, "Parquet" if is_parquet else "SAS"):
        grid = _read_parquet(file) if is_parquet else _read_sas(file)
    grid.index = pd.RangeIndex(1, len(grid) + 1)
    return [str(name) for name in grid.columns], grid


def _read_excel(file: File, sheet: str | None) -> tuple[list[str], pd.DataFrame]:
    from python_calamine import CalamineWorkbook

    content = io.BytesIO(file.read())
    if zipfile.is_zipfile(content):
        require_memory(4 * sum(i.file_size for i in zipfile.ZipFile(content).infolist()), file.name)
    content.seek(0)
    book = CalamineWorkbook.from_filelike(content)
    names = book.sheet_names
    if sheet and not find_column(names, sheet):
        raise InputError(f'{file.name} has no sheet "{sheet}". {suggest(sheet, names)}')
    if chosen := find_column(names, sheet or "TCGA-CDR"):
        names = [chosen]
    pages = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    sheets = [page for page in pages if page.height]
    sheets = [page for page in sheets if page.width > 1 and page.height > 1] or sheets[:1]
    if len(sheets) != 1:
        listed = ", ".join(page.name for page in sheets)
        raise InputError(
            f"{file.name} has {len(sheets)} sheets with a table ({listed}). "
            "Name one with `sheet` (--sheet)."
        )
    require_memory(40 * sheets[0].height * sheets[0].width, file.name)
    rows = sheets[0].to_python()
    at = find_header(rows[:40])
    start = (sheets[0].start or (0, 0))[0] + at + 2
    index = range(start, start + len(rows) - at - 1)
    grid = pd.DataFrame(rows[at + 1 :], index, range(len(rows[at])), dtype=object)
    return [clean(cell) or "" for cell in rows[at]], grid


def _read_parquet(file: File) -> pd.DataFrame:
    import pyarrow.parquet as pq

    with file.open() as stream:
        parquet = pq.ParquetFile(stream, thrift_container_size_limit=2**26)
        rows, columns = parquet.metadata.num_rows, parquet.metadata.num_columns
        if columns > 100:  # A long table may have more rows than a matrix may.
            require_matrix(rows, columns, file.name)
        require_memory(16 * rows * columns, file.name)
        grid = parquet.read().to_pandas(split_blocks=True, self_destruct=True)
    if grid.index.name is not None or grid.index.dtype.kind not in "iu":
        grid.insert(0, grid.index.name or "", grid.index, allow_duplicates=True)
    return grid


def _read_sas(file: File) -> pd.DataFrame:
    # pandas.read_sas returns 5.4e-79 for zero, so that no CNSR would mean an event.
    import pyreadstat

    content = io.BytesIO(file.read())
    if file.suffix == ".xpt":
        return pyreadstat.read_xport(content)[0]
    return pyreadstat.read_sas7bdat(content)[0]
