"""The steps of a lake and how they feed each other, as plain data."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from subtype_assets.store.code import code_of
from subtype_assets.store.libraries import version_of
from subtype_assets.store.records import Artefact, Manifest, scope_of


@dataclass(frozen=True)
class Node:
    """One artefact, and how to make it.

    Attributes
    ----------
    step
        "module:function", called as `function(inputs, **params)` and imported only then.
    inputs
        The key of each upstream asset, by the name under which the step reads it.
    narrowed
        For some of those keys, the one table that the step is given, without the asset's marks.
    files
        Where each file or folder that the step reads lies, by its path as the user wrote it.
    plugins
        The "module:name" of other packages' code that the step runs, with its library.
    keeps_files
        False if other steps of its scope read the same files, and see to their copies.
    reads_notes
        Whether the step is given its inputs' side notes too, which then enter its recipe.
    marks
        Tags that this artefact and all made from it carry.
    commits
        Whether this step publishes its scope as a whole.
    draws
        Whether it is made from its scope's commit, and then added to that.
    builds_first
        Whether it often gives the same content again, so that a refresh should build it first
        and plan the rest afterwards.
    """

    key: str
    step: str
    description: str
    params: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    narrowed: dict[str, str] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    plugins: dict[str, str] = field(default_factory=dict)
    keeps_files: bool = True
    reads_notes: bool = False
    marks: tuple[str, ...] = ()
    stage: str = ""
    commits: bool = False
    draws: bool = False
    builds_first: bool = False

    @property
    def scope(self) -> str:
        return scope_of(self.key)

    @property
    def code(self) -> tuple[str, dict[str, str]]:
        """The hash of all the code that the step runs, and the versions of its libraries."""
        code, libraries = code_of(self.step, *self.plugins)
        return code, libraries | {name: version_of(name) for name in self.plugins.values()}


@dataclass
class Graph:
    """Nodes in an order in which they can be built.

    Attributes
    ----------
    pinned
        Artefacts of earlier commits that serve as inputs, under keys such as cohorts/NAME@2/PART.
    problems
        Why a scope has no nodes.
    schedules
        The cron text of each scope that refreshes on a schedule.
    """

    nodes: dict[str, Node] = field(default_factory=dict)
    pinned: dict[str, Artefact] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    schedules: dict[str, str] = field(default_factory=dict)
    scopes: dict[str, list[Node]] = field(default_factory=dict)

    def add_scope(self, nodes: list[Node]) -> None:
        self.scopes[nodes[0].scope] = nodes
        self.nodes.update({node.key: node for node in nodes})

    def head(self, scope: str) -> str:
        """The key of the step that publishes a scope."""
        return next(node.key for node in self.scopes[scope] if node.commits)

    def pin(self, manifest: Manifest, scope: str) -> None:
        """Offer a commit's artefacts as inputs, under the scope name given."""
        for key, made in manifest.own.items():
            self.pinned[scope + key.removeprefix(manifest.scope)] = made

    def upstream(self, key: str) -> list[str]:
        """`key` and every asset that it is made from, pinned ones too."""
        found, waiting = {key}, [key]
        while waiting:
            node = self.nodes.get(waiting.pop())
            fresh = set(node.inputs.values()) - found if node else set()
            found |= fresh
            waiting += fresh
        return sorted(found)

    def downstream(self, keys: set[str]) -> set[str]:
        """`keys` and every asset made from them."""
        found = set(keys)
        for node in self.nodes.values():
            if not found.isdisjoint(node.inputs.values()):
                found.add(node.key)
        return found
