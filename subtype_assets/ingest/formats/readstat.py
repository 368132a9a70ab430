"""SAS, SPSS and Stata files. pandas.read_sas gives 5.4e-79 for zero, so no CNSR would be 0."""

import io
from typing import Any

import pandas as pd

from subtype_assets.ingest.files import File, encoding_of


def read(file: File, sheet: str | None) -> pd.DataFrame:
    """A coded value is given as its label: a status of 2 says nothing, and "Dead" does."""
    import pyreadstat

    content = file.read()
    if file.suffix == ".xpt":  # It declares no encoding. Latin-1 gives its bytes back unchanged.
        grid = pyreadstat.read_xport(io.BytesIO(content), encoding="latin1")[0]
        texts = grid.select_dtypes(exclude="number").to_numpy().ravel()
        written = "\n".join({text for text in texts if isinstance(text, str)}).encode("latin1")
        if written.isascii():
            return grid
        encoding = encoding_of(written, file.name).replace("_", "-")
        return pyreadstat.read_xport(io.BytesIO(content), encoding=encoding)[0]
    if file.suffix == ".sas7bdat":
        return pyreadstat.read_sas7bdat(io.BytesIO(content))[0]
    readers: dict[str, Any] = {".dta": pyreadstat.read_dta, ".por": pyreadstat.read_por}
    reader = readers.get(file.suffix, pyreadstat.read_sav)
    return reader(io.BytesIO(content), apply_value_formats=True, formats_as_category=False)[0]
