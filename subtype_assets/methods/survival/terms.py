"""Columns of a table as the terms of a regression. Names and levels are any text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Bools, Floats, Ints, one_hot


@dataclass(frozen=True, eq=False)
class Term:
    """A number (one column, level None), a factor (one per level but the reference) or a product.

    `variables` names the table's columns that the term is made from.
    """

    variables: tuple[str, ...]
    columns: Floats
    levels: Sequence[str | None]
    reference: str | None

    @property
    def name(self) -> str:
        """The name to show."""
        return " × ".join(self.variables)

    def take(self, rows: Bools | Ints) -> Self:
        """The term for some of the patients, with every level kept."""
        return replace(self, columns=self.columns[rows])


def is_factor(values: pd.Series) -> bool:
    """Text, categories and booleans are factors; numbers are continuous."""
    dtype = values.dtype
    return pd.api.types.is_bool_dtype(dtype) or not pd.api.types.is_numeric_dtype(dtype)


def is_known(table: pd.DataFrame) -> pd.DataFrame:
    """Which cells are neither missing nor infinite."""
    return pd.DataFrame(_known(table).T, table.index, table.columns)


def complete_cases(table: pd.DataFrame) -> Bools:
    """Which patients have every column."""
    return np.asarray(_known(table).all(axis=0))


def encode(values: pd.Series, event: Bools, reference: object = None) -> Term:
    """A complete column as a term.

    If the given reference is not among the levels, the commonest level with an event stands in.
    """
    name = (str(values.name),)
    if not is_factor(values):
        return Term(name, _numbers(values)[:, None], [None], None)
    codes, found = pd.factorize(values.astype(str), sort=True)
    levels, members = list(found), one_hot(codes, len(found))
    if not levels:
        return Term(name, members, [], None)
    if reference is not None and str(reference) in levels:
        base = levels.index(str(reference))
    else:
        base = int(np.argmax(members.sum(axis=0) + len(event) * members[event].any(axis=0)))
    others = levels[:base] + levels[base + 1 :]
    return Term(name, np.delete(members, base, axis=1), others, levels[base])


def encode_table(
    table: pd.DataFrame, event: Bools, references: Mapping[str, object] | None = None
) -> dict[str, Term]:
    """Every column of a complete table as a term, by name."""
    return {name: encode(table[name], event, (references or {}).get(name)) for name in table}


def interact(first: Term, second: Term) -> Term:
    """Every product of a column of each, those of `second` changing fastest."""
    levels = [_join(*pair) for pair in product(first.levels, second.levels)]
    products = first.columns[:, :, None] * second.columns[:, None, :]
    columns = products.reshape(len(products), len(levels))
    reference = _join(first.reference, second.reference)
    return Term(first.variables + second.variables, columns, levels, reference)


def design(terms: Sequence[Term], patients: int) -> Floats:
    """The terms' columns side by side."""
    return np.hstack([np.empty((patients, 0)), *(term.columns for term in terms)])


def owners(terms: Sequence[Term]) -> Ints:
    """For each column of the design, the position of its term."""
    return np.array([at for at, term in enumerate(terms) for _ in term.levels], dtype=np.int64)


def _known(table: pd.DataFrame) -> Bools:
    known = np.empty(table.shape[::-1], dtype=bool)
    for row, (_, values) in zip(known, table.items(), strict=True):
        if is_factor(values):
            row[:] = values.notna().to_numpy() & ~values.isin([np.inf, -np.inf]).to_numpy(bool)
        else:
            row[:] = np.isfinite(_numbers(values))
    return known


def _numbers(values: pd.Series) -> Floats:
    return np.asarray(values.values, dtype=np.float64)


def _join(*levels: str | None) -> str | None:
    return " × ".join(level for level in levels if level is not None) or None
