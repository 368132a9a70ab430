"""Calling a recorded step again, with its recorded inputs, for the tables that it once gave."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from subtype_assets.audit.replay import restore_source
from subtype_assets.errors import InputError
from subtype_assets.store.code import code_of
from subtype_assets.store.faults import explain
from subtype_assets.store.graph import Node
from subtype_assets.store.history import releases
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Matrix, Objects, content_hash_of
from subtype_assets.store.records import Artefact, Manifest, blind, digest, redact
from subtype_assets.store.run import call_step
from subtype_assets.store.salt import salt_of
from subtype_assets.store.step import Inputs


class Rebuilder:
    """Stores a table only if its content has one of the `wanted` hashes.

    Attributes
    ----------
    written
        The hash and checksum of each table that is back.
    reasons
        Why each of the others is not, by its hash.
    """

    def __init__(
        self, ledger: Ledger, objects: Objects, wanted: set[str], settings: Iterable[Any]
    ) -> None:
        self.written: list[dict[str, str]] = []
        self.reasons: dict[str, str] = {}
        self._ledger = ledger
        self._objects = objects
        self._wanted = wanted
        self._tried: set[str] = set()
        self._salts = salt_of(ledger.layout), None
        self._known: dict[str, Any] = {}
        for value in settings if wanted else []:
            self._learn(value)

    def rebuild(self, commit: Manifest, progress: Callable[[str], None]) -> None:
        """Commits come oldest first, so whatever a step read has had its turn."""
        for key in commit.in_order:
            made = commit.artefacts[key]
            hashes = {table.hash for table in made.tables.values()}
            attempt = digest([made.recipe, sorted(hashes)])
            if hashes & self._wanted and attempt not in self._tried:
                self._tried.add(attempt)
                progress(key)
                try:
                    self._call(commit, key, made)
                    failure = None
                except Exception as error:  # today's code may not take that step's settings
                    failure = explain(error)
                cause = self._cause(commit, made, failure)
                reason = f"a table of {key} in run {commit.run}: {cause}"
                self.reasons |= dict.fromkeys(hashes & self._wanted, reason)

    def _cause(self, commit: Manifest, made: Artefact, failure: str | None) -> str:
        outcome = "it cannot be rebuilt" if failure else "it comes out different"
        later = (erasure for erasure in self._ledger.erasures if erasure["number"] > commit.number)
        if any(commit.scope in erasure["objects"] for erasure in later):
            return f"a patient has been erased since, and {outcome}"
        try:
            code, libraries = code_of(made.step)
        except (InputError, ImportError, OSError):  # the step has moved or gone
            code, libraries = "", {}
        if (code, libraries) != (made.code, made.libraries):
            return f"the code or its libraries have changed, and {outcome}"
        return failure.rstrip(".") if failure else outcome

    def _call(self, commit: Manifest, key: str, made: Artefact) -> None:
        history = self._ledger.history(commit.scope)
        earlier = [manifest for manifest in history if manifest.number < commit.number]
        for manifest in [*history, commit]:
            for stored in manifest.tables.get("definition", []):
                if self._objects.checksums.of_sound(stored.hash):
                    self._learn(list(map(json.loads, self._objects.frame(stored.hash)["json"])))
        if made is commit.report and key != commit.head:
            published = {k: other for k, other in commit.artefacts.items() if k != key}
            earlier.append(replace(commit, artefacts=published))
        given = {alias: commit.artefacts[source] for alias, source in commit.edges[key].items()}
        with TemporaryDirectory(dir=self._ledger.layout.store) as folder:
            files = {
                written: restore_source(self._ledger.layout, source, written, Path(folder, str(at)))
                for at, (written, source) in enumerate(made.sources.items())
            }
            if absent := [written for written, path in files.items() if not path.exists()]:
                raise InputError(f'no copy of "{absent[0]}" is kept')
            node = Node(key, made.step, "", self._as_given(made.params), files=files)
            inputs = Inputs(node, given, self._objects, {}, earlier)
            inputs.marks = set(made.marks)
            inputs.releases = releases(self._ledger, commit.number) if key == commit.head else []
            contents = call_step(node, inputs)[1]
        for table, content in contents.items():
            arrow = table.to_arrow(content)
            values = content.values if isinstance(content, Matrix) else None
            if content_hash_of(arrow, values) in self._wanted:
                content_hash, checksum = self._objects.write(arrow, values)
                self._wanted.remove(content_hash)
                self.written.append({"hash": content_hash, "checksum": checksum})

    def _learn(self, value: Any) -> None:
        """The ledger sorts a setting's keys and hashes its conditions. This notes the way back."""
        self._known |= {blind(value, salt): value for salt in self._salts}
        if isinstance(value, dict):
            self._known |= {digest(redact(value, salt)): value for salt in self._salts}
            self._known[digest(sorted(value))] = list(value)
        if isinstance(value, dict | list | tuple):
            for item in value.values() if isinstance(value, dict) else value:
                self._learn(item)

    def _as_given(self, recorded: Any) -> Any:
        if isinstance(recorded, dict):
            names = self._known.get(digest(sorted(recorded)), recorded)
            parts = {name: self._as_given(recorded[name]) for name in names}
            return self._known.get(digest(recorded), parts)
        if isinstance(recorded, list):
            return list(map(self._as_given, recorded))
        is_hashed = isinstance(recorded, str) and recorded.startswith(("hmac:", "sha256:"))
        return self._known.get(recorded, recorded) if is_hashed else recorded
