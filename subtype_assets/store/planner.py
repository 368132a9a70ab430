"""What is out of date, and why. Imports no Dagster, pandas or NumPy, so an idle run is instant."""

import json
from dataclasses import astuple, dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal

from subtype_assets.store.graph import Graph, Node
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import (
    Artefact,
    Source,
    blind,
    digest,
    is_private,
    redact,
    scope_of,
)
from subtype_assets.store.salt import salt_of
from subtype_assets.store.sources import Sources, stored_files


@dataclass(frozen=True)
class Stale:
    """An asset that a run would visit.

    `action` is "build"; "reuse" when an earlier result fits; or "wait" when that depends on
    whether an input comes out different.
    """

    asset: str
    action: Literal["build", "reuse", "wait"]
    reason: str


class Planner:
    """Matches a graph's nodes with the artefacts that the ledger knows."""

    def __init__(self, layout: Layout, graph: Graph, ledger: Ledger) -> None:
        self.layout = layout
        self.graph = graph
        self.ledger = ledger
        self.sources = Sources(layout)
        self._salt = salt_of(layout)
        self._drafts: dict[str, Artefact] = {}
        self._resolved: dict[str, Artefact] = dict(graph.pinned)

    def plan(self) -> list[Stale]:
        """Every node whose committed artefact may not be the one that its inputs now call for."""
        stale: dict[str, Stale] = {}
        for node in self.graph.nodes.values():
            if found := self._examine(node, stale):
                stale[node.key] = found
        self.sources.save()
        return list(stale.values())

    def draft(self, node: Node) -> Artefact | None:
        """The node's record without its outputs; None while an input has to be built first."""
        if node.key in self._drafts:
            return self._drafts[node.key]
        inputs, read, marks = {}, [], set(node.marks)
        for alias, key in node.inputs.items():
            if not (made := self.given(node, key)):
                return None
            inputs[alias] = made.content
            read.append([alias, {name: t.hash for name, t in made.tables.items()}, made.marks])
            marks.update(made.marks)
        if node.commits or node.draws:  # it reads its scope's records too
            read.append([self._drafts[other.key].recipe for other in self._before(node)])
        code, libraries = node.code
        sources = {written: self._describe(path) for written, path in node.files.items()}
        files = {written: astuple(source) for written, source in sources.items()}
        tags = sorted(marks)
        settings = json.dumps(node.params)  # in their own order, which a step can see
        settings = blind(settings, self._salt) if is_private(node.params) else settings
        recipe = digest([node.step, code, libraries, settings, files, read, tags])
        kept = sources if node.keeps_files else {}
        params = redact(node.params, self._salt)
        self._drafts[node.key] = Artefact(
            recipe, node.step, code, libraries, params, kept, inputs, tags, {}
        )
        return self._drafts[node.key]

    def given(self, node: Node, key: str) -> Artefact | None:
        """As much of an input as the node's recipe covers, which is all that its step is given.

        A committing step sees the whole of its own scope, since any change there redoes it.
        """
        made = self.resolve(key)
        if not made or (node.commits and scope_of(key) == node.scope):
            return made
        if only := node.narrowed.get(key):
            return Artefact("", "", "", {}, {}, {}, {}, [], {only: made.tables[only]})
        tables = {name: t for name, t in made.tables.items() if t.is_content or node.reads_notes}
        return Artefact("", "", "", {}, {}, {}, {}, made.marks, tables)

    def resolve(self, key: str) -> Artefact | None:
        """The stored artefact that is right for this asset now, if there is one."""
        if key not in self._resolved:
            node = self.graph.nodes[key]
            draft = self.draft(node)
            if not draft or not (made := self._recall(node, draft)):
                return None
            self._resolved[key] = made
        return self._resolved[key]

    def failure(self, key: str) -> str | None:
        """How this asset failed when it was last tried with exactly its present inputs."""
        draft = self.draft(self.graph.nodes[key])
        entry = draft and not self.resolve(key) and self.ledger.latest("failure", draft.recipe)
        return entry["message"] if entry else None

    def missing_files(self, made: Artefact) -> list[str]:
        """What a step wrote beside the store and is now gone or edited."""
        paths = {name: self.layout.root / name for name in made.files}
        return [
            name
            for name, path in paths.items()
            if not path.is_file() or self.sources.checksum(path) != made.files[name]
        ]

    def _describe(self, path: Path) -> Source:
        """A file that cannot be read fails the step that needs it, and not the whole plan."""
        try:
            return self.sources.describe(path)
        except OSError:
            return Source("0" * 64, is_folder=False)

    def _before(self, node: Node) -> list[Node]:
        return list(takewhile(lambda other: other is not node, self.graph.scopes[node.scope]))

    def _committed(self, node: Node) -> Artefact | None:
        head = self.ledger.head(node.scope)
        return head.artefacts.get(node.key) if head else None

    def _is_committed(self, node: Node) -> bool:
        committed, draft = self._committed(node), self.draft(node)
        return bool(committed and draft and committed.recipe == draft.recipe) and (
            self._is_stored(committed)
        )

    def _is_stored(self, made: Artefact | None) -> bool:
        return bool(made and all(path.exists() for path in stored_files(self.layout, made)))

    def _recall(self, node: Node, draft: Artefact) -> Artefact | None:
        if node.commits or node.draws:  # it reads the history, so only the current one can stand
            is_current = all(map(self._is_committed, [*self._before(node), node]))
            return self._committed(node) if is_current else None
        if self._is_committed(node):
            return self._committed(node)
        if not (entry := self.ledger.latest("build", draft.recipe)):
            return None
        made = Artefact.from_json(entry["artefact"])
        return made if self._is_stored(made) and not made.is_erased else None

    def _examine(self, node: Node, stale: dict[str, Stale]) -> Stale | None:
        committed = self._committed(node)
        for key in node.inputs.values():
            if key in stale and key not in self._resolved:
                reason = _own_change(node, committed, self._salt)
                return Stale(node.key, "build" if reason else "wait", reason or f"follows {key}")
        made, draft = self.resolve(node.key), self.draft(node)
        assert draft
        if not made or not self._is_committed(node):
            reason = _own_change(node, committed, self._salt) or _change(node, committed, draft)
            return Stale(node.key, "reuse" if made else "build", reason)
        if missing := self.missing_files(made):
            return Stale(node.key, "reuse", f"{missing[0]} is missing or was edited")
        return None


def _own_change(node: Node, committed: Artefact | None, salt: bytes) -> str | None:
    """How the node itself, inputs aside, differs from what was committed."""
    if not committed:
        return "new"
    if names := _differing(redact(node.params, salt), committed.params):
        return f"settings changed: {', '.join(names)}"
    code, libraries = node.code
    if names := _differing(libraries, committed.libraries):
        return f"libraries changed: {', '.join(names)}"
    return "the code changed" if code != committed.code else None


def _change(node: Node, committed: Artefact | None, draft: Artefact) -> str:
    assert committed
    if committed.is_erased:
        return "a patient was erased"
    if draft.recipe == committed.recipe and not (node.commits or node.draws):
        return "a stored file is missing"
    if names := _differing(draft.sources, committed.sources):
        return f"file changed: {', '.join(names)}"
    if aliases := _differing(draft.inputs, committed.inputs):
        return f"input changed: {', '.join(node.inputs.get(a, a) for a in aliases[:3])}"
    if not node.keeps_files:
        return "a file changed"
    return (
        "its parts were made again"
        if node.commits or node.draws
        else "its lineage or order changed"
    )


def _differing(new: dict, old: dict) -> list[str]:
    return sorted(name for name in new.keys() | old.keys() if new.get(name) != old.get(name))
