"""Immutable Parquet files, named by the hash of their content."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from subtype_assets.store.checksums import Checksums
from subtype_assets.store.files import publishing
from subtype_assets.store.layout import Layout
from subtype_assets.store.records import Manifest, canonical

VALUES = "values"

_VALUES_PER_ROW_GROUP = 2_000_000
_MOST_KEPT_BYTES, _OVERHEAD = 60_000_000, 100_000


class Matrix(NamedTuple):
    """A row of float32 for each row of ids. Stored as one table, the numbers as a list column."""

    rows: pd.DataFrame
    values: NDArray[np.floating[Any]]


class Objects:
    """Reads and writes a lake's objects. It reads no file that differs from what was recorded."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.checksums = Checksums(layout)
        self._kept: dict[str, pa.Table] = {}  # the ones last read, oldest first
        self._kept_bytes = 0

    def path(self, content_hash: str) -> Path:
        return self.checksums.path(content_hash)

    def is_whole(self, manifest: Manifest) -> bool:
        """Whether no table of a commit has been given up as lost."""
        tables = (table for made in manifest.own.values() for table in made.tables.values())
        return self.checksums.lost.isdisjoint(table.hash for table in tables)

    def write(self, table: pa.Table, values: NDArray[Any] | None = None) -> tuple[str, str]:
        """Store a table, with a matrix's `values` if any. Gives its content hash and checksum."""
        content_hash = content_hash_of(table, values)
        if checksum := self.checksums.of_sound(content_hash):
            return content_hash, checksum
        with publishing(self.path(content_hash)) as partial:
            if values is None:
                pq.write_table(table, partial, compression="zstd", write_page_checksum=True)
            else:
                _write_matrix(table, values, partial)
        return content_hash, self.checksums.add(content_hash)

    def arrow(self, content_hash: str) -> pa.Table:
        """A table, or the id columns of a matrix."""
        if content_hash in self._kept:
            return self._kept[content_hash]
        with self._open(content_hash) as file:
            names = [f.name for f in file.schema_arrow if not pa.types.is_fixed_size_list(f.type)]
            table = file.read(names, use_threads=False)
        self._kept[content_hash] = table
        self._kept_bytes += table.nbytes + _OVERHEAD
        while self._kept_bytes > _MOST_KEPT_BYTES:
            self._kept_bytes -= self._kept.pop(next(iter(self._kept))).nbytes + _OVERHEAD
        return table

    def frame(self, content_hash: str) -> pd.DataFrame:
        return self.arrow(content_hash).to_pandas(use_threads=False)

    def joined(self, content_hashes: list[str], rows: int | None = None) -> pd.DataFrame:
        """The pieces of one table, or the first `rows` of each, end to end.

        A column whose type varies becomes text.
        """
        pieces = [self.arrow(content_hash).slice(0, rows) for content_hash in content_hashes]
        kinds = Counter(name for name, _ in {(f.name, f.type) for p in pieces for f in p.schema})
        pieces = [_as_text(piece, {name for name in kinds if kinds[name] > 1}) for piece in pieces]
        return pa.concat_tables(pieces, promote_options="default").to_pandas(use_threads=False)

    def shape(self, content_hash: str) -> tuple[int, int]:
        """Of a matrix."""
        rows = self.arrow(content_hash).num_rows
        return rows, pq.read_schema(self.path(content_hash)).field(VALUES).type.list_size

    def blocks(self, content_hash: str) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """A matrix's values, a run of rows at a time, each with the number of its first row."""
        with self._open(content_hash) as file:
            start = 0
            for group in range(file.num_row_groups):
                for chunk in file.read_row_group(group, [VALUES]).column(0).chunks:
                    block = chunk.flatten().to_numpy(zero_copy_only=False)
                    yield start, block.reshape(-1, chunk.type.list_size)
                    start += len(chunk)

    def matrix(self, content_hash: str, columns: Sequence[int] | None = None) -> Matrix:
        height, width = self.shape(content_hash)
        values = np.empty((height, width if columns is None else len(columns)), np.float32)
        for start, block in self.blocks(content_hash):
            values[start : start + len(block)] = block if columns is None else block[:, columns]
        return Matrix(self.frame(content_hash), values)

    def has_its_content(self, content_hash: str) -> bool:
        """Whether the file's values have the hash that names it."""
        try:
            is_matrix = self.arrow(content_hash).schema != pq.read_schema(self.path(content_hash))
            values = self.matrix(content_hash).values if is_matrix else None
            return content_hash_of(self.arrow(content_hash), values) == content_hash
        except (OSError, ValueError, KeyError):
            return False

    def _open(self, content_hash: str) -> pq.ParquetFile:
        return pq.ParquetFile(self.checksums.require(content_hash))


def _as_text(table: pa.Table, names: set[str]) -> pa.Table:
    for place, name in enumerate(table.column_names):
        if name in names:
            table = table.set_column(place, name, table[place].cast(pa.string()))
    return table


def row_blocks(values: NDArray[Any]) -> Iterator[tuple[int, NDArray[np.float32]]]:
    """Runs of rows, with one spelling of zero and of NaN."""
    height = max(1, _VALUES_PER_ROW_GROUP // values.shape[1])
    for start in range(0, len(values), height):
        block = np.add(values[start : start + height], 0, dtype=np.float32, order="C")
        block[np.isnan(block)] = np.nan
        yield start, block


def _write_matrix(rows: pa.Table, values: NDArray[Any], path: Path) -> None:
    width = values.shape[1]
    item = pa.field("element", pa.float32(), nullable=False)
    column = pa.field(VALUES, pa.list_(item, width), nullable=False)
    with pq.ParquetWriter(
        path,
        rows.schema.append(column),
        compression="zstd",
        use_dictionary=False,
        use_byte_stream_split=[f"{VALUES}.list.element"],
        write_statistics=False,
        write_page_checksum=True,
    ) as writer:
        for start, block in row_blocks(values):
            lists = pa.FixedSizeListArray.from_arrays(block.ravel(), type=column.type)
            writer.write_table(rows.slice(start, len(block)).append_column(column, lists))


def content_hash_of(table: pa.Table, values: NDArray[Any] | None) -> str:
    """Of names, types and values, and not of the file, whose bytes vary with the writer."""
    shape = None if values is None else values.shape
    header = [[[f.name, str(f.type)] for f in table.schema], table.num_rows, shape]
    sha = hashlib.sha256(canonical(header))
    for column in table.columns if table.num_rows else []:
        sha.update(column.is_null().to_numpy().tobytes())
        present = column.drop_null().combine_chunks()
        if pa.types.is_string(column.type):
            sha.update(pc.binary_length(present).to_numpy().tobytes())
            whole = pa.ListArray.from_arrays([0, len(present)], present)
            sha.update(pc.binary_join(whole, "")[0].as_buffer())
        else:
            sha.update((present.to_numpy(zero_copy_only=False) + 0).tobytes())
    if values is not None:
        for _, block in row_blocks(values):
            sha.update(block.data)
    return sha.hexdigest()
