"""One run: building nodes, recording each in the ledger, and committing their scopes."""

import json
import platform
import time
from collections.abc import Callable, Hashable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from uuid import uuid4

from subtype_assets.errors import RunError
from subtype_assets.native import one_native_thread
from subtype_assets.store.faults import explain
from subtype_assets.store.files import publish, sync_folder
from subtype_assets.store.graph import Graph, Node
from subtype_assets.store.history import releases
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Matrix, Objects
from subtype_assets.store.planner import Planner
from subtype_assets.store.records import Artefact, Stored
from subtype_assets.store.salt import make_salt
from subtype_assets.store.step import Inputs, Result, make_room
from subtype_assets.store.tables import TEXT, SchemaFault, Table

FILES = Table(
    "files",
    "A file that the commit wrote beside the store.",
    {"path": TEXT, "text": TEXT},
    is_view=False,
)

_FEW_OPERATIONS = 1e9  # to multiply a matrix by itself, or to decompose the product


@dataclass(frozen=True)
class Built:
    artefact: Artefact
    is_reused: bool
    seconds: float


class StepFailure(RunError):
    """A step failed. Its message is safe for logs."""

    def __init__(self, message: str, is_schema_fault: bool = False) -> None:
        super().__init__(message)
        self.is_schema_fault = is_schema_fault


class Run:
    """Builds assets under one run number. Its caller holds the lake's lock, or each step's.

    Processes that give the same `launch` take part in the same run. `is_automatic` says that no
    person asked for it.
    """

    def __init__(
        self,
        layout: Layout,
        graph: Graph,
        reason: str | None = None,
        on_step: Callable[[str], None] = lambda key: None,
        launch: str | None = None,
        is_automatic: bool = False,
    ) -> None:
        self.layout = layout
        with layout.turn("ledger"):  # or else the listing may have a gap
            self.ledger = Ledger(layout)
            make_salt(layout)
        self.ledger.require_intact()
        self.objects = Objects(layout)
        self.planner = Planner(layout, graph, self.ledger)
        self.number = self.ledger.last_run + 1
        self.built: dict[str, Built] = {}
        self.failures: dict[str, str] = {}
        self.accepted: list[str] = []
        self.is_automatic = is_automatic
        self._reason = reason
        self._on_step = on_step
        self.launch = launch or str(uuid4())
        self._known = len(self.ledger.listing)
        self._memory: dict[Hashable, Any] = {}

    def replan(self, graph: Graph, seen: Ledger | None = None) -> None:
        """`seen` is the ledger that the graph was made from, if that is not this run's."""
        self.ledger.catch_up()
        self._known = len((seen or self.ledger).listing)
        self.planner = Planner(self.layout, graph, self.ledger)

    def has_news(self) -> bool:
        """Whether anyone else has written to the ledger since the plan was made."""
        self.ledger.catch_up()
        return len(self.ledger.listing) != self._known

    def build(self, key: str, dagster_run: str | None = None) -> Built:
        """Reuse the asset's artefact or make it. Raises `StepFailure`, having recorded it."""
        graph = self.planner.graph
        self._on_step(key)
        try:
            self.built[key] = self._build(graph.nodes[key], dagster_run)
            return self.built[key]
        except Exception as error:
            failure = StepFailure(f"{key}: {explain(error)}", isinstance(error, SchemaFault))
        self.failures[key] = str(failure)
        self._record_failure(key, str(failure), dagster_run)
        raise failure  # outside the handler, so that no original exception travels with it

    def retire(self, scope: str) -> None:
        """Take a scope out of the current results. Its earlier commits stay."""
        self._remove_report(scope)
        self._record("commit", scope, head="", artefacts={}, edges={})

    def _build(self, node: Node, dagster_run: str | None) -> Built:
        started = time.perf_counter()
        made = self.planner.resolve(node.key)
        is_reused = made is not None
        made = made or self._make(node)
        seconds = round(time.perf_counter() - started, 3)
        facts = {"asset": node.key, "seconds": seconds, "dagster_run": dagster_run}
        if is_reused:
            builds = self.ledger.about("build", made.recipe)
            self._record("reuse", node.scope, build=builds[-1].number if builds else None, **facts)
        else:
            checks = dict.fromkeys(made.tables, "passed")
            record = {"recipe": made.recipe, "artefact": made.to_json(), "checks": checks}
            self._record("build", node.scope, **record, **facts)
        if node.commits and not is_reused:
            self._commit(node, made)
        if node.draws and not is_reused:
            self._amend(node, made)
        if self.planner.missing_files(made):
            for path, text in self.objects.frame(made.tables[FILES.name].hash).to_numpy():
                publish(self.layout.root / path, text.encode())
        return Built(made, is_reused, seconds)

    def _make(self, node: Node) -> Artefact:
        artefacts = {}
        for alias, key in node.inputs.items():
            if not (made := self.planner.given(node, key)):
                raise RunError(f"its input {key} is out of date. Materialise that as well.")
            artefacts[alias] = made
        draft = self.planner.draft(node)
        assert draft
        history = self.ledger.history(node.scope) if node.commits or node.draws else []
        if node.commits:  # which reads no matrix, and many tables
            make_room(self._memory, (1,))
        inputs = Inputs(node, artefacts, self.objects, self._memory, history)
        inputs.releases = releases(self.ledger) if node.commits else []
        result, contents = call_step(node, inputs)
        if result.doubt and self.is_automatic:
            raise RunError(
                f"{result.doubt} The last results stay. If this is meant, accept it with "
                "`subtype run`, or by materialising this asset."
            )
        if result.doubt:
            self.accepted.append(f"{node.scope}: {result.doubt}")
        tables = self._store(contents)
        for written, source in draft.sources.items():
            self.planner.sources.keep(node.files[written], source, written)
        for folder in (self.layout.objects, self.layout.sources):
            sync_folder(folder)
        files = {path: sha256(text.encode()).hexdigest() for path, text in result.files.items()}
        summary = json.loads(json.dumps(result.summary, default=lambda number: number.item()))
        return replace(draft, tables=tables, summary=summary, files=files)

    def _store(self, contents: dict[Table, Any]) -> dict[str, Stored]:
        """Validate every table, and only then write any."""
        checked = {table: table.to_arrow(content) for table, content in contents.items()}
        stored = {}
        for table, arrow in checked.items():
            content = contents[table]
            values = content.values if isinstance(content, Matrix) else None
            stored[table.name] = table.store(self.objects, arrow, values)
            if values is not None and values.dtype == "float32" and values.flags.c_contiguous:
                make_room(self._memory, values.shape)
                self._memory.setdefault(stored[table.name].hash, values)
        return stored

    def _commit(self, node: Node, made: Artefact) -> None:
        graph = self.planner.graph
        artefacts, edges = {}, {}
        for key in graph.upstream(node.key):
            upstream = made if key == node.key else self.planner.resolve(key)
            assert upstream
            artefacts[key] = upstream.to_json()
            edges[key] = graph.nodes[key].inputs if key in graph.nodes else {}
        listed = {"artefacts": artefacts, "edges": edges, "order": list(node.inputs)}
        self._remove_report(node.scope)
        self._record("commit", node.scope, head=node.key, **listed)
        if node.scope.startswith("studies/"):
            self._memory.clear()

    def _remove_report(self, scope: str) -> None:
        """Before the results change, so that no kill leaves a page that shows others."""
        last = self.ledger.head(scope)
        for name in last.report.files if last and last.report else []:
            (self.layout.reports / Path(name).name).unlink(missing_ok=True)

    def _amend(self, node: Node, made: Artefact) -> None:
        last = self.ledger.head(node.scope)
        assert last
        self._remove_report(node.scope)
        added = {"artefacts": {node.key: made.to_json()}, "edges": {node.key: node.inputs}}
        self._record("commit", node.scope, head=last.head, amends=last.number, **added)

    def _record_failure(self, key: str, message: str, dagster_run: str | None) -> None:
        with suppress(OSError):  # a full disk is itself the failure
            draft = self.planner.draft(self.planner.graph.nodes[key])
            facts = {"asset": key, "message": message, "dagster_run": dagster_run}
            facts |= {"recipe": draft.recipe} if draft else {}
            self._record("failure", self.planner.graph.nodes[key].scope, **facts)

    def _record(self, kind: str, subject: str, **body: Any) -> None:
        with self.layout.turn("ledger"):
            self.ledger.catch_up()
            if not self._is_last():
                number = self.ledger.last_run + 1
                facts = {"product": version("subtype-assets"), "python": platform.python_version()}
                begun = {"run": number, "reason": self._reason, "launch": self.launch}
                self.ledger.append("run", str(number), **begun, **facts)
                self._known += 1
            self.number = self.ledger.last_run
            self.ledger.append(kind, subject, run=self.number, **body)
            self._known += 1

    def _is_last(self) -> bool:
        """Whether the ledger's last run is this one, with no release since.

        Runs that overlap take a new number at each turn, so a number is always one point in time.
        """
        last = self.ledger.latest("run", str(self.ledger.last_run))
        if not last or last.get("launch") != self.launch:
            return False
        return all(listed.kind != "release" for listed in self.ledger.listing[last["number"] :])


def call_step(node: Node, inputs: Inputs) -> tuple[Result, dict[Table, Any]]:
    """A step's result, and all the tables that stand for it."""
    with one_native_thread() if _are_small(inputs.artefacts.values()) else nullcontext():
        result: Result = resolve_name(node.step)(inputs, **node.params)
    files = {"path": list(result.files), "text": list(result.files.values())}
    return result, result.tables | ({FILES: files} if result.files else {})


def _are_small(inputs: Iterable[Artefact]) -> bool:
    """On small matrices BLAS's threads gain nothing, and they stall whenever a core is busy."""
    matrices = [table for made in inputs for table in made.tables.values() if table.is_matrix]
    work = [matrix.rows**2 * max(matrix.rows, matrix.width) for matrix in matrices]
    return max(work, default=_FEW_OPERATIONS) < _FEW_OPERATIONS
