"""The append-only, hash-chained record of all that was done in a lake.

Each entry is one JSON file, published by a rename, so there is no torn last line. Its name,
NUMBER.KIND.SUBJECT.json, makes the folder's listing an index of the commits of each cohort
and study. A report is a commit that amends another. What an entry says of patients' data lies in
its details, and is read as if it were part of it.
"""

import getpass
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from subtype_assets.store.chain import GENESIS, BrokenLedger, intact, mark, marked
from subtype_assets.store.chain import Entry as Entry
from subtype_assets.store.details import FIELDS, Details
from subtype_assets.store.files import publish, sync_folder
from subtype_assets.store.layout import Layout
from subtype_assets.store.records import Artefact, Manifest, canonical, digest, owner_of

_FILE_NAME = re.compile(r"[0-9]{8}\.[a-z_]+\..+\.json")


class Listed(NamedTuple):
    """What an entry's file name tells."""

    number: int
    kind: str
    subject: str

    @property
    def file_name(self) -> str:
        return f"{self.number:08d}.{self.kind}.{self.subject.replace('/', '.')}.json"

    @classmethod
    def parse(cls, file_name: str) -> "Listed":
        number, kind, *subject, _ = file_name.split(".")
        return cls(int(number), kind, "/".join(subject))


def _operator() -> str:
    try:
        return os.environ.get("SUBTYPE_OPERATOR") or getpass.getuser()
    except (KeyError, OSError):  # a container may run as a user who has no name
        return f"uid {os.getuid()}"


class Ledger:
    """The entries that existed when it was opened, and those appended through it.

    Appending needs the lake's lock, taken before the ledger is opened; or a step's lock, a turn at
    the ledger and `catch_up`.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout, reached = layout, marked(layout)
        self.listing: list[Listed] = []
        self._names: set[str] = set()
        self._by_subject: dict[tuple[str, str], list[Listed]] = {}
        self._manifests: dict[int, Manifest | None] = {}
        self._details = Details(layout)
        self._head_hash: str | None = None
        self._followed, self._followed_hash = 0, GENESIS
        self.catch_up()
        self._require_listed(reached)

    def _require_listed(self, reached: int | None) -> None:
        """An entry that is appended while the folder is listed may be passed over, but no other."""
        numbers = {listed.number for listed in self.listing}
        due = range(1, (reached or max(numbers, default=0)) + 1)
        if missing := next((number for number in due if number not in numbers), None):
            raise BrokenLedger(f"Ledger entry {missing:,} is missing.")

    def require_intact(self) -> None:
        """Follow the chain to its end. Whatever writes or deletes does this first."""
        for number, listed in enumerate(self.listing[self._followed :], self._followed + 1):
            if listed.number != number:
                fault = "is missing" if listed.number > number else "follows two of one number"
                raise BrokenLedger(f"Ledger entry {number:,} {fault}.")
            entry = self.read(listed)
            if entry.get("previous") != self._followed_hash:
                fault = "does not follow from the entry before: one of the two was rewritten"
                raise BrokenLedger(f"Ledger entry {number:,} ({listed.file_name}) {fault}.")
            self._followed, self._followed_hash = number, entry["hash"]

    def catch_up(self) -> None:
        """Take in what has been appended since."""
        folder = self.layout.ledger
        names = set(os.listdir(folder) if folder.is_dir() else []) - self._names  # noqa: PTH208
        for name in sorted(filter(_FILE_NAME.fullmatch, names)):
            self._take_in(name)
        self.listing.sort()  # a listing made during an append may have passed one over
        if names:
            self._details.catch_up()  # which are written first

    def _take_in(self, name: str) -> None:
        listed = Listed.parse(name)
        self._names.add(name)
        self.listing.append(listed)
        self._by_subject.setdefault((listed.kind, listed.subject), []).append(listed)
        self._head_hash = None
        if listed.kind == "erasure":
            self._manifests.clear()
            self.__dict__.pop("erasures", None)
            self.__dict__.pop("_resealed", None)

    def read(self, listed: Listed) -> Entry:
        entry = self._chained(listed)
        seal = self._seal(entry)
        return self._details.read(listed.number, seal) | entry if seal else entry

    def is_sealed(self, number: int) -> bool:
        """Whether an entry has details. Those of format 1 hold everything themselves."""
        return "details" in self._chained(self.listing[number - 1])

    def details_file(self, number: int) -> Path:
        return self._details.path(number, self._seal(self._chained(self.listing[number - 1])))

    def details_files(self) -> list[Path]:
        """Those in force."""
        entries = (self._chained(listed) for listed in self.listing if listed.kind in FIELDS)
        return [self._details.path(e["number"], self._seal(e)) for e in entries if "details" in e]

    def reseal(self, details: dict[int, Entry]) -> dict[str, str]:
        """Store other details for some entries. They count once an erasure lists their seals."""
        return {str(number): self._details.write(number, own) for number, own in details.items()}

    @cached_property
    def _resealed(self) -> dict[str, str]:
        erasures = (self._chained(listed) for listed in self.listing if listed.kind == "erasure")
        return {n: seal for entry in erasures for n, seal in entry.get("resealed", {}).items()}

    def _seal(self, entry: Entry) -> str:
        first: str = entry.get("details", "")
        return self._resealed.get(str(entry["number"]), first) if first else ""

    def _chained(self, listed: Listed) -> Entry:
        if not (entry := intact((self.layout.ledger / listed.file_name).read_bytes())):
            fault = "was edited: it does not match its hash"
        elif tuple(map(entry.get, Listed._fields)) != listed:
            fault = "was moved or renamed"
        else:
            return entry
        raise BrokenLedger(f"Ledger entry {listed.number:,} ({listed.file_name}) {fault}.")

    def entries(self, *kinds: str) -> Iterator[Entry]:
        """Entries of these kinds (default: all), oldest first."""
        return (self.read(listed) for listed in self.listing if not kinds or listed.kind in kinds)

    def about(self, kind: str, subject: str) -> list[Listed]:
        """Builds and failures are found by their recipe too."""
        numbers = self._details.of_recipe(subject)
        found = (listed for n in numbers for listed in self.listing[n - 1 : n])
        own = [e for e in found if e.kind == kind and self.read(e).get("recipe") == subject]
        return self._by_subject.get((kind, subject), []) + own

    def latest(self, kind: str, subject: str) -> Entry | None:
        found = self.about(kind, subject)
        return self.read(found[-1]) if found else None

    def subjects(self, kind: str) -> list[str]:
        return sorted(subject for of_kind, subject in self._by_subject if of_kind == kind)

    @property
    def head_hash(self) -> str:
        if self._head_hash is None:
            self._head_hash = self._chained(self.listing[-1])["hash"] if self.listing else GENESIS
        return self._head_hash

    @property
    def last_run(self) -> int:
        return max(map(int, self.subjects("run")), default=0)

    @cached_property
    def erasures(self) -> list[Entry]:
        return list(self.entries("erasure"))

    @property
    def lost(self) -> set[str]:
        """The files that a repair has given up and that have not come back, by path in the lake."""
        names = {name for repair in self.entries("repair") for name in repair["lost"]}
        return {name for name in names if not (self.layout.root / name).exists()}

    def append(self, kind: str, subject: str, **body: Any) -> Entry:
        """Add an entry. `subject` is made of names, hashes and slashes, and holds no dot."""
        self.require_intact()
        self.layout.raise_format()
        listed = Listed(self.listing[-1].number + 1 if self.listing else 1, kind, subject)
        details = {name: body.pop(name) for name in FIELDS.get(kind, ()) if name in body}
        if details:
            body["details"] = self._details.write(listed.number, details)
            sync_folder(self.layout.details)
        entry = {
            **body,
            **listed._asdict(),
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "operator": _operator(),
            "previous": self.head_hash,
        }
        entry["hash"] = digest(entry)
        publish(self.layout.ledger / listed.file_name, canonical(entry) + b"\n")
        sync_folder(self.layout.ledger)
        mark(self.layout, entry)
        self._take_in(listed.file_name)
        self._head_hash = entry["hash"]
        return details | entry

    def history(self, scope: str) -> list[Manifest]:
        """Every commit of a cohort or study, oldest first; each with the report of its run."""
        found: list[Manifest] = []
        for manifest in filter(None, map(self._manifest, self.about("commit", scope))):
            last = found[-1] if found else None
            if last and not last.report and manifest.report and last.run == manifest.run:
                found.pop()
            found.append(manifest)
        return found

    def commits(self) -> list[Manifest]:
        """Every commit of the lake, oldest first."""
        manifests = (m for scope in self.subjects("commit") for m in self.history(scope))
        return sorted(manifests, key=lambda manifest: manifest.number)

    def head(self, scope: str, run: int | None = None) -> Manifest | None:
        """The scope's current commit, or the one that was current when `run` ended."""
        for listed in reversed(self.about("commit", scope)):
            if run is None or self._chained(listed)["run"] <= run:
                return self._manifest(listed)
        return None

    def heads(self, run: int | None = None) -> list[Manifest]:
        heads = (self.head(scope, run) for scope in self.subjects("commit"))
        return [head for head in heads if head]

    def _manifest(self, listed: Listed) -> Manifest | None:
        """None for the empty commit that retires a scope whose YAML file was removed."""
        if listed.number not in self._manifests:
            entry = self.read(listed)
            manifest = manifest_of(entry, self.erasures)
            if manifest and "amends" in entry:
                base = self._manifest(listed._replace(number=entry["amends"]))
                assert base
                whole = base.artefacts | manifest.artefacts
                manifest = replace(manifest, artefacts=whole, edges=base.edges | manifest.edges)
            self._manifests[listed.number] = manifest
        return self._manifests[listed.number]


def manifest_of(commit: Entry, erasures: list[Entry]) -> Manifest | None:
    """A commit as it can be read now: later erasures have put redacted copies in its tables."""
    if not commit["artefacts"]:
        return None
    artefacts = {key: Artefact.from_json(made) for key, made in commit["artefacts"].items()}
    for erasure in erasures:
        if erasure["number"] > commit["number"]:
            artefacts = {
                key: with_copies(made, erasure["objects"].get(owner_of(key), {}))
                for key, made in artefacts.items()
            }
    scope, run, time, head = commit["subject"], commit["run"], commit["time"], commit["head"]
    edges = commit["edges"]
    if order := commit.get("order"):  # in which the committing step was given its inputs
        edges = edges | {head: {alias: edges[head][alias] for alias in order}}
    return Manifest(scope, run, time, head, artefacts, edges, commit["number"])


def with_copies(made: Artefact, copies: dict[str, dict[str, Any]]) -> Artefact:
    changed = {n: replace(t, **copies[t.hash]) for n, t in made.tables.items() if t.hash in copies}
    files = {} if "files" in changed else made.files
    return replace(made, tables=made.tables | changed, files=files)
