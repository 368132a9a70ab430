"""Parquet files."""

import pandas as pd

from subtype_assets.ingest.files import File
from subtype_assets.ingest.limits import require_matrix, require_memory


def read(file: File, sheet: str | None) -> pd.DataFrame:
    import pyarrow.parquet as pq

    with file.open() as stream:
        parquet = pq.ParquetFile(stream, thrift_container_size_limit=2**26)
        rows, columns = parquet.metadata.num_rows, parquet.metadata.num_columns
        if columns > 100:  # A long table may have more rows than a matrix may.
            require_matrix(rows, columns, file.name)
        require_memory(16 * rows * columns, file.name)
        grid = parquet.read().to_pandas(split_blocks=True, self_destruct=True)
    if grid.index.name is not None or grid.index.dtype.kind not in "iu":
        grid = pd.concat([grid.index.to_series(name=grid.index.name or ""), grid], axis=1)
    grid.index = pd.RangeIndex(len(grid))
    return grid
