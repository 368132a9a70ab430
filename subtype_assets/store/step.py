"""What a step is given, and what it gives back."""

from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from math import prod
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from subtype_assets.store.graph import Node
from subtype_assets.store.history import Released
from subtype_assets.store.objects import Matrix, Objects, row_blocks
from subtype_assets.store.records import Artefact, Manifest, digest
from subtype_assets.store.tables import Table

Kept = TypeVar("Kept")

_MOST_VALUES_HELD = 125_000_000  # half a gigabyte


@dataclass(frozen=True)
class Result:
    """A step's output.

    Attributes
    ----------
    tables
        For each declaration a data frame, a `Matrix`, or rows that make a data frame.
    summary
        Numbers and short texts for the ledger and Dagster's UI. Never a patient's id.
    files
        For a drawing step: texts to write beside the store, by path within the lake.
    doubt
        Why only a person should let this result stand. An automatic run fails with these words.
    """

    tables: dict[Table, Any]
    summary: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    doubt: str = ""


def make_room(memory: dict[Hashable, Any], shape: tuple[int, ...], keep: Container = ()) -> None:
    """Forget all but `keep`, unless a matrix of this shape fits beside those in a run's memory."""
    held = sum(values.size for values in memory.values() if isinstance(values, np.ndarray))
    if prod(shape) and held + prod(shape) > _MOST_VALUES_HELD:
        for key in [key for key in memory if key not in keep]:
            del memory[key]


class Inputs:
    """A step's view of its inputs, by the names that its node gave them.

    It holds nothing that the node's recipe does not cover.

    Attributes
    ----------
    marks
        The tags of everything upstream.
    history
        The scope's earlier commits, oldest first. Only one that commits or draws gets them.
    releases
        The lake's releases so far, oldest first. Only one that commits gets them.
    """

    def __init__(
        self,
        node: Node,
        artefacts: dict[str, Artefact],
        objects: Objects,
        memory: dict[Hashable, Any],
        history: list[Manifest],
    ) -> None:
        self.artefacts = artefacts
        self.objects = objects
        self.history = history
        self.releases: list[Released] = []
        self.marks = {*node.marks, *(mark for made in artefacts.values() for mark in made.marks)}
        self.files = node.files
        self._memory = memory

    def has(self, alias: str, table: Table | None = None) -> bool:
        return alias in self.artefacts and (not table or table.name in self.artefacts[alias].tables)

    def under(self, prefix: str) -> list[str]:
        """What follows "prefix/" in the inputs so named, sorted: the cohorts, views or learners."""
        start = f"{prefix}/"
        return sorted(a.removeprefix(start) for a in self.artefacts if a.startswith(start))

    def frame(self, alias: str, table: Table) -> pd.DataFrame:
        """A table, or the ids of a matrix."""
        return self.objects.frame(self.hash(alias, table))

    def matrix(self, alias: str, table: Table) -> Matrix:
        """A matrix, shared with the other steps of this run: its values are read-only."""
        content_hash = self.hash(alias, table)
        if content_hash not in self._memory:
            own = {table.hash for made in self.artefacts.values() for table in made.tables.values()}
            make_room(self._memory, self.objects.shape(content_hash), own)
            self._memory[content_hash] = self.objects.matrix(content_hash).values
        values = self._memory[content_hash]
        values.flags.writeable = False
        return Matrix(self.frame(alias, table), values)

    def blocks(self, alias: str, table: Table) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Runs of a matrix's rows, each with the number of its first. It is never loaded whole."""
        content_hash = self.hash(alias, table)
        if content_hash in self._memory:
            return row_blocks(self._memory[content_hash])
        return self.objects.blocks(content_hash)

    def empty(self, rows: int, columns: int) -> NDArray[np.float32]:
        """A new matrix, for which the run lets go of large ones that it holds."""
        make_room(self._memory, (rows, columns))
        return np.empty((rows, columns), np.float32)

    def hash(self, alias: str, table: Table) -> str:
        return self.artefacts[alias].tables[table.name].hash

    def locate(self, written: str) -> Path:
        """Where a file that the node declares lies."""
        return self.files[written]

    def remember(self, compute: Callable[..., Kept], among: Iterable[str], *args: Hashable) -> Kept:
        """`compute(inputs, *args)`, shared with later steps that have the same inputs.

        It is given only the inputs that `among` names, in full or by what precedes a slash.
        """
        assert not getattr(compute, "__closure__", None), "it would read more than its key holds"
        starts = tuple(f"{name}/" for name in among)
        shown = {a: made for a, made in self.artefacts.items() if f"{a}/".startswith(starts)}
        held = {
            a: [made.marks, *(t.hash for t in made.tables.values())] for a, made in shown.items()
        }
        key = (compute, digest(held), *args)
        if key not in self._memory:
            narrowed = Inputs(Node("", "", ""), shown, self.objects, self._memory, [])
            self._memory[key] = compute(narrowed, *args)
        return self._memory[key]
