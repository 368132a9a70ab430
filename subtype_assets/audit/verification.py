"""Checking a ledger's chain, and every file against the checksum that the ledger gives it."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from subtype_assets.audit.removals import unfinished_erasures
from subtype_assets.errors import InputError
from subtype_assets.store.files import file_checksum
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import GENESIS, Entry, Ledger, Listed
from subtype_assets.store.records import owner_of
from subtype_assets.store.sources import TOMBSTONE

_OBJECT = "store/objects/{}.parquet"
_SOURCE = "store/sources/{}"


@dataclass(frozen=True)
class Verification:
    """What was checked. `breaks` is empty if all is intact, and otherwise starts with the first.

    Attributes
    ----------
    head
        The hash of the last entry that the chain reaches.
    erased
        How many files gave way to redacted copies, or to nothing, in recorded erasures.
    unreplayable
        The releases that erasures have changed.
    """

    head: str
    entries: int
    files: int
    breaks: list[str]
    erased: int = 0
    unreplayable: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def verify(
    layout: Layout, head: str | None = None, held: dict[str, str] | None = None
) -> Verification:
    """`head` is a hash kept elsewhere. For a bundle, `held` gives its files' checksums."""
    if head is not None and not re.fullmatch("[0-9a-f]{64}", head := head.strip().lower()):
        raise InputError("A head hash has 64 hexadecimal digits. Give all of it.")
    ledger = Ledger(layout)
    entries, breaks = _chain(ledger)
    hashes = [GENESIS, *(entry["hash"] for entry in entries)]
    if breaks:
        return Verification(hashes[-1], len(entries), 0, breaks)
    notes = []
    if head and head not in hashes:
        breaks.append("No entry has the head hash given: the ledger was cut short or rewritten.")
    elif head:
        notes.append(f"The head hash given is that of entry {hashes.index(head):,}.")
    expected = _Expected(layout)
    for entry in entries:
        expected.add(entry)
    files = {n: known for n, known in expected.files().items() if held is None or n in held}
    found = held or checksums_of(layout.root, files)
    for name, (checksum, number) in files.items():
        if (actual := found.get(name)) != checksum:
            fault = "differs from what it was" if actual else "is missing"
            breaks.append(f"{name} {fault} (ledger entry {number:,}).")
    breaks += expected.tombstone_faults(is_whole=held is None)
    breaks += expected.conflicts
    if unfinished_erasures(ledger):
        notes.append("An erasure was interrupted. The next `subtype run` or `erase` finishes it.")
    folders = (layout.objects, layout.sources, layout.releases)
    stored = {p.relative_to(layout.root).as_posix() for f in folders for p in f.rglob("[!.]*")}
    strays = [n for n in stored - files.keys() - expected.erased if not n.endswith(TOMBSTONE)]
    if strays := [name for name in sorted(strays) if (layout.root / name).is_file()]:
        notes.append(
            f"Files that no entry lists, and no result uses: {len(strays)}, as {strays[0]}."
        )
    lost = sorted({name for erasure in ledger.erasures for name in erasure["releases"]})
    return Verification(
        hashes[-1], len(entries), len(files), breaks, len(expected.erased), lost, notes
    )


def _chain(ledger: Ledger) -> tuple[list[Entry], list[str]]:
    """The entries up to the first break, and that break."""
    entries: list[Entry] = []
    for number, listed in enumerate(ledger.listing, 1):
        if listed.number != number:
            fault = "is missing" if listed.number > number else "follows two of one number"
            return entries, [f"Ledger entry {number:,} {fault}."]
        content = (ledger.layout.ledger / listed.file_name).read_bytes()
        if not (entry := _intact(content)):
            fault = "was edited: it does not match its hash"
        elif Listed(*(entry.get(name) for name in Listed._fields)) != listed:  # type: ignore[arg-type]
            fault = "was moved or renamed"
        elif entry.get("previous") != (entries[-1]["hash"] if entries else GENESIS):
            fault = "does not follow from the entry before: one of the two was rewritten"
        else:
            entries.append(entry)
            continue
        return entries, [f"Ledger entry {number:,} ({listed.file_name}) {fault}."]
    return entries, []


def _intact(content: bytes) -> Entry | None:
    """The entry, if its hash is that of its own bytes less the hash and the final newline."""
    try:
        entry = json.loads(content)
        hashed = content.replace(f'"hash":"{entry["hash"]}",'.encode(), b"", 1)
    except (ValueError, KeyError, TypeError):
        return None
    is_intact = hashed[-1:] == b"\n" and hashlib.sha256(hashed[:-1]).hexdigest() == entry["hash"]
    return entry if is_intact else None


def checksums_of(root: Path, names: Iterable[str]) -> dict[str, str]:
    """Of those of these files that exist."""
    present = [name for name in names if (root / name).is_file()]
    with ThreadPoolExecutor() as pool:
        return dict(zip(present, pool.map(file_checksum, map(root.joinpath, present)), strict=True))


def _checksum(path: Path) -> str | None:
    return file_checksum(path) if path.is_file() else None


class _Expected:
    """The files that a lake must hold, by going through its ledger: checksum and first entry."""

    def __init__(self, layout: Layout) -> None:
        self.erased: set[str] = set()
        self.conflicts: list[str] = []
        self._layout = layout
        self._files: dict[str, tuple[str, int]] = {}
        self._reports: dict[str, dict[str, tuple[str, int]]] = {}
        self._committed: set[tuple[str, str]] = set()
        self._sources: dict[str, tuple[bool, int]] = {}
        self._committed_sources: set[str] = set()
        self._copies: dict[str, str | None] = {}
        self._pending: set[str] = set()

    def add(self, entry: Entry) -> None:
        number = entry["number"]
        match entry["kind"]:
            case "build":
                self._add_artefact(entry["artefact"], number)
            case "commit":
                self._add_commit(entry)
            case "erasure":
                self._add_erasure(entry)
            case "purge":
                self._pending.clear()
            case "clean":  # which cannot excuse what a commit needs
                needed = {_OBJECT.format(name) for _, name in self._committed}
                for name in entry["removed"]:
                    if (path := f"store/objects/{name}") not in needed:
                        self._files.pop(path, None)
                    if name not in self._committed_sources:
                        self._sources.pop(name, None)
        if "file" in entry and "checksum" in entry:
            self._files[entry["file"]] = entry["checksum"], number

    def files(self) -> dict[str, tuple[str, int]]:
        root, needed = self._layout.root, {_OBJECT.format(name) for _, name in self._committed}
        self.erased -= needed  # another id space has the same table
        files = {name: known for name, known in self._files.items() if name not in self.erased}
        files |= dict(self._source_files())
        reports = {n: known for listed in self._reports.values() for n, known in listed.items()}
        files |= {name: known for name, known in reports.items() if (root / name).exists()}
        for name in files:
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise InputError("The ledger is damaged: it names a file outside the lake.")
        return dict(sorted(files.items(), key=lambda item: item[1][1]))

    def tombstone_faults(self, is_whole: bool) -> Iterator[str]:
        """Readers follow tombstones to redacted copies, so each must say what the ledger says."""
        found = {p.stem: p.read_bytes() for p in self._layout.sources.glob(f"*{TOMBSTONE}")}
        due = self._copies.keys() - self._pending if is_whole else set()
        for name in sorted((self._sources.keys() & found) | due):
            if name not in self._copies or found.get(name) != (self._copies[name] or "").encode():
                yield f"{_SOURCE.format(name)}{TOMBSTONE} does not match the ledger's erasures."

    def _add_artefact(self, made: Entry, number: int) -> None:
        for table in made["tables"].values():
            self._add_object(table, number)
        self._add_copies(made["summary"].get("redacted_sources", {}))
        for source in made["sources"].values():
            self._sources.setdefault(source["checksum"], (source["is_folder"], number))

    def _add_object(self, table: Entry, number: int) -> None:
        name = _OBJECT.format(table["hash"])
        checksum, first = self._files.setdefault(name, (table["checksum"], number))
        if checksum != table["checksum"]:
            self.conflicts.append(
                f"{name} changed between ledger entries {first:,} and {number:,}."
            )

    def _add_commit(self, entry: Entry) -> None:
        self._reports[entry["subject"]] = {}
        for key, made in entry["artefacts"].items():
            self._add_artefact(made, entry["number"])
            owner = owner_of(key)
            self._committed.update((owner, table["hash"]) for table in made["tables"].values())
            self._committed_sources.update(s["checksum"] for s in made["sources"].values())
            for name, checksum in made["files"].items() if owner == entry["subject"] else []:
                self._reports[entry["subject"]][name] = checksum, entry["number"]

    def _add_erasure(self, entry: Entry) -> None:
        for owner, copies in entry["objects"].items():
            for old, copy in copies.items():
                self._committed.discard((owner, old))
                self._committed.add((owner, copy["hash"]))
                self._add_object(copy, entry["number"])
                self.erased.add(_OBJECT.format(old))
        self._add_copies(entry["sources"])
        self._pending.update(entry["sources"])

    def _add_copies(self, copies: dict[str, str | None]) -> None:
        self._copies |= copies
        self.erased.update(map(_SOURCE.format, copies))

    def _source_files(self) -> Iterator[tuple[str, tuple[str, int]]]:
        for first, (is_folder, number) in self._sources.items():
            if not (checksum := self._latest(first)):
                continue
            name = _SOURCE.format(checksum)
            is_needed = first in self._committed_sources or checksum == first
            if is_needed or (self._layout.root / name).exists():
                yield name, (checksum, number)
            if is_folder and _checksum(self._layout.root / name) == checksum:
                members = json.loads((self._layout.root / name).read_bytes()).values()
                for member in filter(None, map(self._latest, members)):
                    yield _SOURCE.format(member), (member, number)

    def _latest(self, checksum: str) -> str | None:
        """What is kept in a source's place, after any number of erasures."""
        latest: str | None = checksum
        for _ in self._copies:
            latest = self._copies.get(latest, latest) if latest else None
        return latest
