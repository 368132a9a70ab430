"""A table is declared once. Its pandera schema, its Parquet types and its record follow."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa

from subtype_assets.errors import InputError
from subtype_assets.store.objects import VALUES, Matrix, Objects
from subtype_assets.store.records import Stored

_ARROW = {
    "string": pa.string(),
    "float64": pa.float64(),
    "Int64": pa.int64(),
    "boolean": pa.bool_(),
}


class SchemaFault(InputError):
    """A table that does not meet its declaration. Nothing of it is stored."""


@dataclass(frozen=True)
class Column:
    """A type, and what its values must satisfy."""

    dtype: str
    is_optional: bool = False
    bounds: tuple[float, float] | None = None
    choices: tuple[str, ...] | None = None
    is_id: bool = False
    is_group: bool = False

    @property
    def optional(self) -> "Column":
        return replace(self, is_optional=True)

    @cached_property
    def schema(self) -> pandera.Column:
        checks = [pandera.Check.in_range(*self.bounds)] if self.bounds else []
        checks += [pandera.Check.isin(self.choices)] if self.choices else []
        return pandera.Column(self.dtype, checks, nullable=self.is_optional)


TEXT = Column("string")
ID = Column("string", is_id=True)  # a patient or sample: erasure rewrites these rows
GROUP = Column("string", is_group=True)  # holds placeholders for names that are given at commit
FLAG = Column("boolean")
COUNT = Column("Int64", bounds=(0, np.inf))
NUMBER = Column("float64")
AMOUNT = Column("float64", bounds=(0, np.inf))
SHARE = Column("float64", bounds=(0, 1 + 1e-9))


def one_of(*choices: str) -> Column:
    return Column("string", choices=choices)


@dataclass(frozen=True, eq=False)
class Table:
    """The declaration of a table.

    Attributes
    ----------
    row
        What one row is, in a sentence.
    key
        Columns that together tell rows apart.
    is_open
        Whether further columns, such as a user's clinical variables, are kept. Otherwise
        undeclared columns are dropped.
    is_view, is_content
        As in `Stored`.
    """

    name: str
    row: str
    columns: dict[str, Column]
    key: tuple[str, ...] = ()
    is_open: bool = False
    is_view: bool = True
    is_content: bool = True

    @cached_property
    def schema(self) -> pandera.DataFrameSchema:
        columns = {name: column.schema for name, column in self.columns.items()}
        return pandera.DataFrameSchema(columns, name=self.name, unique=list(self.key) or None)

    def validate(self, content: Any) -> pd.DataFrame:
        """`content` (a frame, or anything that makes one) with the declared columns and types."""
        given = pd.DataFrame(content)
        names = list(dict.fromkeys([*self.columns, *(given if self.is_open else [])]))
        if not len(given):
            given = given.reindex(columns=names)
        typed = {name: self._typed(name, given[name]) for name in names if name in given}
        frame = pd.DataFrame(typed, pd.RangeIndex(len(given)), copy=False)
        try:
            return self.schema.validate(frame, lazy=True, inplace=True)
        except pandera.errors.SchemaErrors as errors:
            # Pandera's own message quotes the failing values, which may be patients' data.
            cases = errors.failure_cases
            is_absent = cases["check"] == "column_in_dataframe"
            cases["column"] = cases["column"].mask(is_absent, cases["failure_case"])
            (column, check), count = next(iter(cases.value_counts(["column", "check"]).items()))
            fault = f'column "{column}" fails the check {check} in {count} of {len(frame)} rows'
        raise SchemaFault(f'The table "{self.name}" fails its schema: {fault}.')

    def to_arrow(self, content: Any) -> pa.Table:
        """Validated `content`, or the ids of a `Matrix`, as it is stored."""
        if isinstance(content, Matrix):
            if len(content.rows) != len(content.values) or not content.values.shape[1]:
                raise SchemaFault(f'The matrix "{self.name}" needs a row of values for each id.')
            if any(np.isinf(row).any() for row in content.values):
                raise SchemaFault(f'The matrix "{self.name}" holds infinite values.')
            content = content.rows
        frame = self.validate(content)
        return pa.table(
            {
                name: pa.array(values.values, _ARROW[str(values.dtype)], from_pandas=True)
                for name, values in frame.items()
            }
        )

    def store(self, objects: Objects, table: pa.Table, values: Any = None) -> Stored:
        """Write what `to_arrow` gave, with a matrix's values."""
        content_hash, checksum = objects.write(table, values)
        columns = [[field.name, str(field.type)] for field in table.schema]
        columns += [] if values is None else [[VALUES, f"float[{values.shape[1]}]"]]
        return Stored(
            hash=content_hash,
            checksum=checksum,
            rows=table.num_rows,
            row=self.row,
            columns=columns,
            ids=[name for name, column in self.columns.items() if column.is_id],
            groups=[name for name, column in self.columns.items() if column.is_group],
            is_view=self.is_view,
            is_content=self.is_content,
        )

    def _typed(self, name: str, values: pd.Series) -> Any:
        """A column in its stored type. One that cannot be is left as it is, to fail the schema."""
        if name in self.columns:
            dtype = self.columns[name].dtype
        elif pd.api.types.is_bool_dtype(values):
            dtype = "boolean"
        else:
            dtype = "float64" if pd.api.types.is_numeric_dtype(values) else "string"
        with suppress(ValueError, TypeError, OverflowError):
            values = values.astype(dtype, copy=False)
        return values.values


def redeclare(name: str, stored: Stored) -> Table:
    """A declaration with the columns and types of a stored table, for writing a changed copy."""
    dtypes = {str(arrow): dtype for dtype, arrow in _ARROW.items()}
    columns = {
        column: Column(
            dtypes[kind], True, is_id=column in stored.ids, is_group=column in stored.groups
        )
        for column, kind in stored.columns
        if kind in dtypes
    }
    return Table(name, stored.row, columns, is_view=stored.is_view, is_content=stored.is_content)


def name_column(group: str, columns: Collection[str]) -> str:
    """The column beside a `GROUP` one that holds given names, among a table's `columns`.

    For `subtype` it is `name`, unless the table had one already.
    """
    return "name" if group == "subtype" and "subtype_name" not in columns else f"{group}_name"
