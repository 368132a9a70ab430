"""A study's committed tables, as reports and exports read them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.prepare.questionnaire import SCALE_NAMES
from subtype_assets.report.palette import colours_for, colours_in_order
from subtype_assets.specs.figures import Figures
from subtype_assets.store.objects import Matrix, Objects
from subtype_assets.store.records import Artefact, Manifest, Stored
from subtype_assets.store.tables import name_column

KEY = ["cohort", "patient"]


class Results:
    """Tables by name, with subtypes under their letters.

    Parameters
    ----------
    artefacts
        The study's own, by key without "studies/NAME/".
    final
        Tables of the committing step, which replace those of the same name.
    """

    def __init__(
        self,
        study: str,
        objects: Objects,
        artefacts: Mapping[str, Artefact],
        final: Mapping[str, pd.DataFrame] | None = None,
    ) -> None:
        self.study = study
        self.artefacts = artefacts
        self.look = Figures()
        self.read: set[str] = set()  # the tables that have been asked for
        self.coloured: set[str] = set()  # the groups and levels whose colours have been
        self._objects = objects
        self._shown_rows: Callable[[pd.DataFrame], pd.DataFrame] | None = None
        self._upstream: Iterable[Artefact] = ()
        self._frames = dict(final or {})
        self._lettered: Results | None = None
        self._pieces: dict[str, list[Stored]] = {}
        for made in artefacts.values():
            for name, table in made.tables.items():
                self._pieces.setdefault(name, []).append(table)

    @classmethod
    def committed(cls, manifest: Manifest, objects: Objects, for_calls: bool = False) -> "Results":
        """`for_calls` says that the patients' calls will do, which outlast an erasure."""
        if manifest.is_erased and not for_calls:
            raise InputError(
                f'The figures of "{manifest.name}" in run {manifest.run} went with an erased '
                f"patient. `subtype run {manifest.name}` gives current ones."
            )
        own = {key.removeprefix(f"{manifest.scope}/"): made for key, made in manifest.own.items()}
        results = cls(manifest.name, objects, own)
        results._pieces, results._upstream = manifest.tables, manifest.artefacts.values()
        return results

    def shown(self) -> "Results":
        """For reading: the same, with the given names in place of the letters."""
        subtypes = self.table("subtypes")
        if "name" not in subtypes:
            return self
        given = dict(subtypes[["subtype", "name"]].to_numpy())
        shown = copy(self)
        shown._frames, shown._lettered = {}, self
        shown.groups = [given[letter] for letter in self.groups]
        shown.colours = self._as_chosen({given[g]: colour for g, colour in self.colours.items()})
        return shown

    def narrowed(self, shown_rows: Callable[[pd.DataFrame], pd.DataFrame]) -> "Results":
        """The same, with only the rows of each table that `shown_rows` gives."""
        narrowed = copy(self)
        narrowed._shown_rows = shown_rows
        return narrowed

    def has(self, name: str) -> bool:
        """Whether the table exists and has rows."""
        if self._lettered:
            return self._lettered.has(name)
        if name in self._frames:
            return not self._frames[name].empty
        return any(piece.rows for piece in self._pieces.get(name, []))

    def table(self, name: str, **equal: Any) -> pd.DataFrame:
        """The rows in which the given columns have the given values; empty if there is no table."""
        self.read.add(name)
        if self._lettered and name not in self._frames:
            frame = self._lettered.table(name)
            if not len(frame.columns):
                return frame
            groups = ["subtype"] if name in ("subtypes", "findings") else []
            for group in groups or [
                g for piece in self._pieces.get(name, [])[:1] for g in piece.groups
            ]:
                frame[group] = frame.pop(name_column(group, frame.columns))
            self._frames[name] = frame
        if name not in self._pieces and name not in self._frames:
            return pd.DataFrame()
        if name not in self._frames:
            self._frames[name] = self._objects.joined([piece.hash for piece in self._pieces[name]])
        frame = self._frames[name]
        for column, value in equal.items():
            frame = frame[frame[column] == value]
        return (self._shown_rows(frame) if self._shown_rows else frame).reset_index(drop=True)

    def cohort_tables(self, *names: str) -> Iterator[pd.DataFrame]:
        """Those of these names that a committed study was made from."""
        for made in self._upstream:
            yield from (self._objects.frame(made.tables[n].hash) for n in names if n in made.tables)

    def part(self, artefact: str, name: str) -> pd.DataFrame:
        """One artefact's piece of a table that holds no subtypes."""
        self.read.add(name)
        return self._objects.frame(self.artefacts[artefact].tables[name].hash)

    def matrix(self, artefact: str, name: str, columns: Sequence[int]) -> Matrix:
        return self._objects.matrix(self.artefacts[artefact].tables[name].hash, columns)

    def under(self, folder: str) -> list[str]:
        """What follows "folder/" in the artefacts so named: their cohorts or views."""
        return [key.partition("/")[2] for key in self.artefacts if key.startswith(f"{folder}/")]

    def summary(self, artefact: str) -> dict[str, Any]:
        return self.artefacts[artefact].summary if artefact in self.artefacts else {}

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The study's settings, defaults included."""
        return json.loads(self.table("definition")["json"].iloc[0])

    @cached_property
    def groups(self) -> list[str]:
        """The names of the subtypes or risk groups, in order."""
        names = self.table("subtypes")
        return sorted(names["subtype"], key=lambda n: (len(n), n)) if len(names) else []

    @cached_property
    def colours(self) -> dict[str, str]:
        return self._as_chosen(colours_for(self.groups))

    def colours_of(self, levels: Sequence[str]) -> dict[str, str]:
        """For the levels of any other grouping."""
        return self._as_chosen(colours_in_order(levels))

    def scale_names(self, view: str) -> Mapping[str, str]:
        """What each feature's code means, if the view is a questionnaire's scales."""
        measured = self.table("harmonised_features", view=view)["feature"]
        return SCALE_NAMES if len(measured) and measured.isin(SCALE_NAMES).all() else {}

    def unit(self, view: str, scale: str) -> str:
        """Of the analysed values, if known. Counts became TPM if their genes had lengths."""
        method = self.summary(f"harmonised/{view}").get("normalisation", "")
        logged = " or ".join(re.findall(r"log2\(\w+ \+ 1\)", method))
        return scale if scale in ("log2", "beta") else logged

    def titles(self, view: str, features: Iterable[str]) -> list[str]:
        """Features as figures and tables call them."""
        names = self.scale_names(view)
        return [f"{names[code]} ({code})" if code in names else code for code in features]

    def _as_chosen(self, colours: Mapping[str, str]) -> dict[str, str]:
        self.coloured.update(colours)
        return {name: self.look.colours.get(name, colour) for name, colour in colours.items()}

    @cached_property
    def noun(self) -> str:
        """What the groups may be called: "subtype" only when a gap lies between every two."""
        if told := self.summary("model").get("noun"):
            return told
        if self.settings.get("classes"):
            return "class"
        verdicts = self.table("structure")
        if not len(verdicts):
            return "subtype"
        if verdicts["verdict"][0] == "subtypes" and not self.table("borders")["is_gap"].all():
            return "group"
        is_arbitrary = len(self.table("splits", is_label=True, verdict="forced")) > 0
        nouns = {"subtypes": "subtype", "no_evidence": "group" if is_arbitrary else "stratum"}
        return nouns.get(verdicts["verdict"][0], "group")

    @property
    def nouns(self) -> str:
        return {"stratum": "strata", "class": "classes"}.get(self.noun, f"{self.noun}s")
