"""Putting back what is missing or damaged in a lake, only ever as the ledger records it."""

import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from subtype_assets.audit.erasure.purge import finish
from subtype_assets.audit.rebuilding import Rebuilder
from subtype_assets.audit.verification import Expected
from subtype_assets.errors import InputError
from subtype_assets.folders import files_in
from subtype_assets.specs.base import expand
from subtype_assets.store.files import file_checksum, make_folder, publish, publishing
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest
from subtype_assets.store.sources import Sources, supersede


@dataclass(frozen=True)
class Restored:
    """Paths within the lake: those that are whole again, and why each of the others is not."""

    files: list[str]
    lost: dict[str, str]


def restore(
    layout: Layout,
    settings: Iterable[Any],
    releases: Callable[[Ledger, Entry], Iterable[bytes]],
    progress: Callable[[str], None],
) -> Restored:
    """Set damaged files aside, make them again, and record what came of it.

    Parameters
    ----------
    settings
        Those of the lake's present steps, in which the ledger's hashed conditions are looked up.
    releases
        Gives what the file of a release may have been.
    """
    with layout.lock():
        ledger = Ledger(layout)
        ledger.require_intact()
        finish(layout, ledger)
        objects, commits, expected = Objects(layout), ledger.commits(), Expected(ledger)
        faulty = [name for name in expected.tombstones if not expected.has_tombstone(name)]
        for checksum in faulty:
            supersede(layout, checksum, expected.tombstones[checksum])
        faulty = [f"store/sources/{checksum}.erased" for checksum in faulty]
        for _ in ("listings of folders", "their members"):
            faulty += _set_aside(layout, expected.faults())
            _restore_sources(layout, commits, faulty)
        absent = {Path(name).stem for name in faulty if name.endswith(".parquet")}
        rebuilder = Rebuilder(ledger, objects, absent, settings)
        for commit in commits:
            rebuilder.rebuild(commit, progress)
        for entry in (entry for entry in ledger.entries("release") if entry["file"] in faulty):
            _restore_release(ledger, entry, releases)
        _restore_sources(layout, commits, faulty)  # a study of a release keeps its file
        faulty += _restore_reports(ledger, objects)
        whole = sorted({name for name in faulty if (layout.root / name).exists()})
        lost = {
            name: _why(name, rebuilder.reasons)
            for name in sorted(expected.faults().keys() - set(whole))
        }
        if whole or lost.keys() - ledger.lost:
            ledger.append("repair", "lake", restored=whole, lost=[*lost], tables=rebuilder.written)
        return Restored(whole, lost)


def _why(name: str, reasons: dict[str, str]) -> str:
    if name.startswith("store/sources/"):
        return "a kept source: your own file has changed or gone"
    return reasons.get(Path(name).stem, "it does not come out as it was recorded")


def _set_aside(layout: Layout, names: Iterable[str]) -> list[str]:
    for path in filter(Path.exists, map(layout.root.joinpath, names)):
        make_folder(layout.damaged)
        path.replace(layout.damaged / path.name)
    return list(names)


def _restore_sources(layout: Layout, commits: list[Manifest], faulty: list[str]) -> None:
    """From the user's files. One that held an erased patient is wanted only as its copy."""
    paths = [layout.root / name for name in faulty]
    wanted = {p.name for p in paths if p.parent == layout.sources and not p.exists()}
    sources, own = Sources(layout), {layout.releases, layout.downloads} if wanted else set()
    for commit in commits if wanted else []:
        for written in (written for made in commit.own.values() for written in made.sources):
            with suppress(InputError):
                own.add(layout.root / commit.scope.split("/")[0] / expand(written))
    for path in own:
        with suppress(OSError):
            for file in files_in(path) or [path]:
                if (checksum := sources.checksum(file)) in wanted:
                    with publishing(layout.sources / checksum) as partial:
                        shutil.copyfile(file, partial)
            if path.is_dir() and (checksum := sources.describe(path).checksum) in wanted:
                publish(layout.sources / checksum, sources.listing(path))


def _restore_release(
    ledger: Ledger, entry: Entry, releases: Callable[[Ledger, Entry], Iterable[bytes]]
) -> None:
    path, kept = ledger.layout.root / entry["file"], ledger.layout.sources / entry["checksum"]
    is_kept = kept.is_file() and file_checksum(kept) == entry["checksum"]
    with suppress(InputError):
        for content in [kept.read_bytes()] if is_kept else releases(ledger, entry):
            if sha256(content).hexdigest() == entry["checksum"]:
                publish(path, content)


def _restore_reports(ledger: Ledger, objects: Objects) -> list[str]:
    restored = []
    for report in (head.report for head in ledger.heads() if head.report):
        if report.files and objects.checksums.of_sound(stored := report.tables["files"].hash):
            for name, text in objects.frame(stored).to_numpy():
                if not (path := ledger.layout.root / name).exists():
                    publish(path, text.encode())
                    restored.append(name)
    return restored
