"""Checking a ledger's chain, and every file against the checksum that the ledger gives it."""

import json
import re
import stat
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from subtype_assets.audit.people.removals import unfinished_erasures
from subtype_assets.audit.signatures import Signature, check_releases
from subtype_assets.errors import InputError
from subtype_assets.store.chain import GENESIS, BrokenLedger
from subtype_assets.store.checksums import tables_in
from subtype_assets.store.files import file_checksum
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Entry, Ledger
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
        The hash of the last entry, if the chain is whole.
    erased
        How many files gave way to redacted copies, or to nothing, in recorded erasures.
    unreplayable
        The releases that erasures have changed.
    lost
        The files that a recorded repair could not rebuild.
    signatures
        Those of releases that hold, under the public keys given.
    bundle_key
        The fingerprint of the key, among those given, that signed a bundle as a whole.
    """

    head: str
    entries: int
    files: int
    breaks: list[str]
    erased: int = 0
    unreplayable: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    signatures: list[Signature] = field(default_factory=list)
    bundle_key: str | None = None


def verify(
    layout: Layout, head: str | None = None, held: dict[str, str] | None = None
) -> Verification:
    """`head` is a hash kept elsewhere. For a bundle, `held` gives its files' checksums."""
    if head is not None and not re.fullmatch("[0-9a-f]{64}", head := head.strip().lower()):
        raise InputError("A head hash has 64 hexadecimal digits. Give all of it.")
    try:
        ledger = Ledger(layout)
        ledger.require_intact()
    except BrokenLedger as broken:
        return Verification(GENESIS, 0, 0, [broken.fault])
    expected, breaks, notes = Expected(ledger), [], []
    hashes = expected.hashes
    if head and head not in hashes:
        breaks.append("No entry has the head hash given: the ledger was cut short or rewritten.")
    elif head:
        notes.append(f"The head hash given is that of entry {hashes.index(head):,}.")
    files, lost = expected.files(held), ledger.lost
    for name, fault in expected.faults(held).items():
        if name not in lost:
            remedy = " Run `subtype repair`." if held is None else ""
            breaks.append(f"{name} {fault} (ledger entry {files[name][1]:,}).{remedy}")
    breaks += expected.tombstone_faults(is_whole=held is None)
    if held is None:
        breaks += _key_faults(ledger)
        if layout.store.stat().st_mode & stat.S_IXOTH:
            notes.append(f"Other users can read the store. Close it: chmod o= {layout.store}")
    if unfinished_erasures(ledger):
        notes.append("An erasure was interrupted. The next `subtype run` or `erase` finishes it.")
    folders = (layout.objects, layout.sources, layout.releases)
    stored = {p.relative_to(layout.root).as_posix() for f in folders for p in f.rglob("[!.]*")}
    strays = [n for n in stored - files.keys() - expected.erased if not n.endswith(TOMBSTONE)]
    if strays := [name for name in sorted(strays) if (layout.root / name).is_file()]:
        notes.append(
            f"Files that no entry lists, and no result uses: {len(strays)}, as {strays[0]}."
        )
    changed = sorted({name for erasure in ledger.erasures for name in erasure["releases"]})
    counts = len(hashes) - 1, len(files)
    given_up = sorted(lost & files.keys())
    return Verification(hashes[-1], *counts, breaks, len(expected.erased), changed, notes, given_up)


def with_signatures(
    found: Verification, layout: Layout, releases: list[str] | None, keys: list[Ed25519PublicKey]
) -> Verification:
    """Each of the releases (default: all) must be signed by one of the keys, if any is given."""
    if found.breaks:
        return found
    ledger = Ledger(layout)
    releases = releases or ledger.subjects("release")
    if not keys:
        signed = [name for name in releases if ledger.about("signature", name)]
        note = f"Signatures that were not checked, for want of --public-key: {', '.join(signed)}."
        return replace(found, notes=found.notes + [note] * bool(signed))
    signatures, breaks = check_releases(ledger, releases, keys)
    breaks += [] if releases else ["There is no release, so nothing is signed."]
    last = max((signature.entry for signature in signatures), default=found.entries)
    notes = list(found.notes)
    if last < found.entries and not found.bundle_key:
        notes.append(f"No signature that was checked covers the entries after {last:,}.")
    return replace(found, breaks=breaks, signatures=signatures, notes=notes)


def _key_faults(ledger: Ledger) -> list[str]:
    if not any(listed.kind in ("withdrawal", "erasure") for listed in ledger.listing):
        return []
    from subtype_assets.audit.people.tokens import require_key

    try:
        require_key(ledger)
    except InputError as error:
        return [str(error)]
    return []


def _has_its_content(layout: Layout, name: str) -> bool:
    from subtype_assets.store.objects import Objects

    return Objects(layout).has_its_content(Path(name).stem)


def checksums_of(root: Path, names: Iterable[str]) -> dict[str, str]:
    """Of those of these files that exist."""
    present = [name for name in names if (root / name).is_file()]
    with ThreadPoolExecutor() as pool:
        return dict(zip(present, pool.map(file_checksum, map(root.joinpath, present)), strict=True))


def _checksum(path: Path) -> str | None:
    return file_checksum(path) if path.is_file() else None


class Expected:
    """The files that a lake must hold, by going through its ledger: checksum and first entry.

    Attributes
    ----------
    hashes
        That of each entry, by its number.
    tombstones
        For each source that an erasure replaced, the checksum of its copy, or None.
    """

    def __init__(self, ledger: Ledger) -> None:
        self.hashes = [GENESIS]
        self.erased: set[str] = set()
        self.tombstones: dict[str, str | None] = {}
        self._layout = ledger.layout
        self._files: dict[str, tuple[str, int]] = {}
        self._rewritten: dict[str, set[str]] = {}
        self._reports: dict[str, dict[str, tuple[str, int]]] = {}
        self._committed: set[tuple[str, str]] = set()
        self._sources: dict[str, tuple[bool, int]] = {}
        self._committed_sources: set[str] = set()
        self._pending: set[str] = set()
        for entry in ledger.entries():
            self._add(entry)

    def files(self, held: dict[str, str] | None = None) -> dict[str, tuple[str, int]]:
        """What no commit needs may be gone, but not changed. A bundle answers for what it holds."""
        root, needed = self._layout.root, {_OBJECT.format(name) for _, name in self._committed}
        self.erased -= needed  # another id space has the same table
        reports = {n: known for listed in self._reports.values() for n, known in listed.items()}
        files = {
            name: known
            for name, known in (self._files | reports).items()
            if name in needed
            or name.startswith("releases/")
            or (name not in self.erased and (root / name).exists())
        }
        files |= dict(self._source_files())
        for name in [*files, *self._files]:
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise InputError("The ledger is damaged: it names a file outside the lake.")
        ordered = sorted(files.items(), key=lambda item: item[1][1])
        return {name: known for name, known in ordered if held is None or name in held}

    def faults(self, held: dict[str, str] | None = None) -> dict[str, str]:
        """What is wrong with each file that is not as it was."""
        files, faults = self.files(held), {}
        found = held or checksums_of(self._layout.root, files)
        for name, (checksum, _) in files.items():
            # A table that was written again may have other bytes, but never another content.
            is_rewritten = found.get(name) in self._rewritten.get(name, ())
            if name not in found:
                faults[name] = "is missing"
            elif found[name] != checksum and not (
                is_rewritten and _has_its_content(self._layout, name)
            ):
                faults[name] = "differs from what it was"
        return faults

    def has_tombstone(self, checksum: str) -> bool:
        path = self._layout.sources / f"{checksum}{TOMBSTONE}"
        return path.is_file() and path.read_bytes() == (self.tombstones[checksum] or "").encode()

    def tombstone_faults(self, is_whole: bool) -> Iterator[str]:
        """Readers follow tombstones to redacted copies, so each must say what the ledger says."""
        found = {path.stem for path in self._layout.sources.glob(f"*{TOMBSTONE}")}
        due = self.tombstones.keys() - self._pending if is_whole else set()
        for name in sorted((self._sources.keys() & found) | due):
            if name not in self.tombstones or not self.has_tombstone(name):
                yield f"{_SOURCE.format(name)}{TOMBSTONE} does not match the ledger's erasures."

    def _add(self, entry: Entry) -> None:
        number = entry["number"]
        self.hashes.append(entry["hash"])
        for table in tables_in(entry):
            name = _OBJECT.format(table["hash"])
            if self._files.setdefault(name, (table["checksum"], number))[0] != table["checksum"]:
                self._rewritten.setdefault(name, set()).add(table["checksum"])
        match entry["kind"]:
            case "build":
                # Not at a commit, which may list an earlier version, with the copies of that time.
                self._add_copies(entry["artefact"]["summary"].get("redacted_sources", {}))
                self._add_artefact(entry["artefact"], number)
            case "commit":
                self._add_commit(entry)
            case "erasure":
                self._add_erasure(entry)
            case "purge":
                self._pending.clear()
            case "release":
                self._files[entry["file"]] = entry["checksum"], number

    def _add_artefact(self, made: Entry, number: int) -> None:
        for source in made["sources"].values():
            self._sources.setdefault(source["checksum"], (source["is_folder"], number))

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
                self.erased.add(_OBJECT.format(old))
        self._add_copies(entry["sources"])
        self._pending.update(entry["sources"])

    def _add_copies(self, copies: dict[str, str | None]) -> None:
        self.tombstones |= copies
        self.erased.update(map(_SOURCE.format, copies))

    def _source_files(self) -> Iterator[tuple[str, tuple[str, int]]]:
        for first, (is_folder, number) in self._sources.items():
            if not (checksum := self._latest(first)):
                continue
            name = _SOURCE.format(checksum)
            members = []
            if is_folder and _checksum(self._layout.root / name) == checksum:
                members = list(json.loads((self._layout.root / name).read_bytes()).values())
            for kept in filter(None, map(self._latest, [checksum, *members])):
                if first in self._committed_sources or (self._layout.sources / kept).exists():
                    yield _SOURCE.format(kept), (kept, number)

    def _latest(self, checksum: str) -> str | None:
        """What is kept in a source's place, after any number of erasures."""
        latest: str | None = checksum
        for _ in self.tombstones:
            latest = self.tombstones.get(latest, latest) if latest else None
        return latest
