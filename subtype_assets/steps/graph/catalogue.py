"""The cohorts that studies can use: as their files are now, or as of an earlier version."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from subtype_assets.audit.plans.definitions import stored_settings
from subtype_assets.errors import InputError, suggest
from subtype_assets.specs.base import MOST_YAML_BYTES, NAME_PATTERN, parse_yaml, validate
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.steps.graph.cohort import Cohort, add_cohort, definition_of
from subtype_assets.store.faults import explain
from subtype_assets.store.graph import Graph
from subtype_assets.store.history import cohort_version
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import Manifest


def definitions_in(folder: Path) -> dict[str, Path]:
    """A folder's YAML files by name. Editors' hidden and temporary files are not among them."""
    paths = sorted([*folder.glob("*.yml"), *folder.glob("*.yaml")])
    return {path.stem: path for path in paths if path.name[0] not in ".~#"}


def read_definition(path: Path) -> str:
    if not re.match(NAME_PATTERN, path.stem):
        raise InputError("a name takes up to 64 letters, digits, _ and -. Rename the file.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(MOST_YAML_BYTES + 1)  # enough to refuse it
    except (OSError, UnicodeError):
        raise InputError("it cannot be read as UTF-8 text. Save it again as that.") from None


class Catalogue:
    """Adds each cohort to the graph when it is first asked for.

    With `plan_only`, studies take their validation cohorts' definitions and none of their data.
    """

    def __init__(
        self, layout: Layout, ledger: Ledger, failed: Collection[str], plan_only: bool = False
    ) -> None:
        self.plan_only = plan_only
        self.layout = layout
        self.ledger = ledger
        self.graph = Graph()
        self.files = definitions_in(layout.cohorts)
        self._failed = failed
        self._cohorts: dict[str, Cohort] = {}

    def add_problem(self, scope: str, where: str, error: Exception) -> None:
        message = explain(error)
        is_placed = message.startswith(where) or message in self.graph.problems.values()
        self.graph.problems[scope] = message if is_placed else f"{where}: {message}"

    def match(self, patterns: Sequence[str]) -> list[str]:
        """Names for a list of names and patterns, sorted. A name outranks a pattern's match."""
        matched = {n: n for n in self.files for p in patterns if "@" not in p and fnmatchcase(n, p)}
        named = {p.partition("@")[0]: p for p in patterns if not re.search(r"[*?\[]", p)}
        return [written for _, written in sorted((matched | named).items())]

    def get(self, written: str) -> Cohort:
        """The cohort that NAME or NAME@VERSION stands for."""
        name, _, version = written.partition("@")
        if version:
            return self._pin(cohort_version(self.ledger, name, version))
        return self.current(name)

    def current(self, name: str) -> Cohort:
        scope, path = f"cohorts/{name}", self._file(name)
        if name not in self._cohorts and scope not in self.graph.problems:
            where = f"cohorts/{path.name}"
            try:
                self._cohorts[name] = add_cohort(
                    self.graph, self.ledger, name, read_definition(path), where
                )
            except Exception as error:  # whatever it is, it costs only this cohort
                self.add_problem(scope, where, error)
        if scope in self.graph.problems:
            raise InputError(self.graph.problems[scope])
        return self._cohorts[name]

    def last_good(self, written: str) -> Cohort | None:
        """As `get`; but for a cohort that is failing, its last version, if it ever had one."""
        scope = f"cohorts/{written}"
        try:
            cohort = self.get(written)
            if scope not in self._failed:
                return cohort
        except InputError:
            if scope not in self.graph.problems:
                raise
        head = self.ledger.head(scope)
        return self._pin(head) if head else None

    def declared(self, written: str) -> dict[str, Any]:
        """A cohort's definition. The files that it names need not exist yet."""
        name, _, version = written.partition("@")
        if version:
            pinned = cohort_version(self.ledger, name, version)
            return stored_settings(self.layout, pinned.artefacts[pinned.head])
        if node := self.graph.nodes.get(f"cohorts/{name}/version"):
            return node.params["definition"]
        path = self._file(name)
        text, where = read_definition(path), f"cohorts/{path.name}"
        return definition_of(
            self.ledger, validate(CohortSpec, parse_yaml(text, where), where, text)
        )

    def _file(self, name: str) -> Path:
        if name not in self.files:
            raise InputError(f'there is no cohort "{name}". {suggest(name, self.files)}')
        return self.files[name]

    def _pin(self, manifest: Manifest) -> Cohort:
        cohort = Cohort.pinned(self.ledger, manifest)
        self.graph.pin(manifest, cohort.scope)
        return cohort
