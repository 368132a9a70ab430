"""The formats of tables other than text. A new one is a module with a `read`, and a line here."""

from collections.abc import Callable

import pandas as pd

from subtype_assets.ingest.files import File, parsing
from subtype_assets.ingest.formats import dataset_json, excel, parquet, r, readstat

# A reader gives the cells in the file's own types. Rows numbered from 0 are renumbered from 1.
Reader = Callable[[File, str | None], pd.DataFrame]

_FORMATS: dict[tuple[str, ...], tuple[str, Reader]] = {
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"): ("Excel", excel.read),
    (".parquet", ".pq"): ("Parquet", parquet.read),
    (".xpt", ".sas7bdat"): ("SAS", readstat.read),
    (".sav", ".zsav", ".por"): ("SPSS", readstat.read),
    (".dta",): ("Stata", readstat.read),
    (".rds", ".rda", ".rdata"): ("R", r.read),
    (".json", ".ndjson"): ("Dataset-JSON", dataset_json.read),
}
_BY_SUFFIX = {suffix: known for suffixes, known in _FORMATS.items() for suffix in suffixes}

ANNDATA = (".h5ad", ".h5mu")


def is_grid(file: File) -> bool:
    if file.suffix == ".xls":  # Many pipelines give this name to tab-separated text.
        with file.open() as stream:
            return stream.read(2) in (b"\xd0\xcf", b"PK")
    return file.suffix in _BY_SUFFIX


def read_grid(file: File, sheet: str | None) -> tuple[list[str], pd.DataFrame]:
    """A table's header and cells. `sheet` chooses among the tables of a file that has several."""
    kind, read = _BY_SUFFIX[file.suffix]
    with parsing(file, kind):
        grid = read(file, sheet)
    if isinstance(grid.index, pd.RangeIndex) and grid.index.start == 0:
        grid.index += 1
    return [str(name) for name in grid.columns], grid
