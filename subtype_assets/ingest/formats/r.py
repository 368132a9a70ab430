"""R's .rds and .rda files: a data frame, or a matrix with names."""

import warnings
from typing import Any

import pandas as pd

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest.cells import find_column
from subtype_assets.ingest.files import File


def read(file: File, sheet: str | None) -> pd.DataFrame:
    """`sheet` names one of the objects of an .rda file, or of a list."""
    from rdata import conversion, parser

    classes = {**conversion.DEFAULT_CLASS_MAP, "Date": _dates("D"), "POSIXct": _dates("s")}
    with warnings.catch_warnings(action="ignore"):  # of classes, such as a tibble's, it passes over
        parsed = parser.parse_data(file.read(), extension=file.suffix)
        held = conversion.convert(parsed, classes, default_encoding="utf_8")
    objects = held if isinstance(held, dict) else {"": held}
    tables = {str(k): t for k, value in objects.items() if (t := _table(value)) is not None}
    if not tables:
        raise InputError(
            f"{file.name} holds no data frame, and no matrix with names. Of a Bioconductor "
            "object, save assay(x) and as.data.frame(colData(x)) with saveRDS()."
        )
    name = next(iter(tables)) if len(tables) == 1 else find_column(tables, sheet or "")
    if name is None:
        message = f"{file.name} holds {', '.join(tables)}. Name one with `sheet` (--sheet)."
        raise Question(message, "sheet", tables)
    table = tables[name]
    if table.index.dtype.kind not in "iu":  # row names
        table.insert(0, "", table.index, allow_duplicates=True)
    return table.reset_index(drop=True)


def _table(value: Any) -> pd.DataFrame | None:
    if len(getattr(value, "dims", ())) == 2:
        return value.to_pandas()
    return value if isinstance(value, pd.DataFrame) else None


def _dates(unit: str) -> Any:
    return lambda numbers, _: pd.to_datetime(pd.array(numbers, "Float64"), unit=unit).to_numpy()
