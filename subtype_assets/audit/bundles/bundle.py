"""A release as one zip file, laid out as a lake is; and reading one that nobody vouches for."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from subtype_assets.audit.lineage import Lineage
from subtype_assets.audit.signatures import signer_of
from subtype_assets.audit.verification import Verification, checksums_of, verify
from subtype_assets.errors import InputError
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.sources import TOMBSTONE, kept_files

FORMAT_VERSION = 2

INDEX = "bundle.json"
SUMS = "SHA256SUMS"
SIGNATURE = "SHA256SUMS.sig"
REPORT = "report.html"
WITHDRAWN = "withdrawn.json"


@dataclass(frozen=True)
class Index:
    """What a bundle says of itself."""

    release: str
    head: str
    with_data: bool
    format: int = FORMAT_VERSION

    @classmethod
    def read(cls, root: Path) -> "Index":
        try:
            index = cls(**json.loads((root / INDEX).read_bytes()))
            if index.format <= FORMAT_VERSION and "@" in index.release:
                return index
        except (OSError, ValueError, TypeError):
            pass
        raise InputError(f"The bundle's {INDEX} is missing, damaged or of a newer format.")


def stored_files(layout: Layout, lineage: Lineage, with_data: bool) -> list[str]:
    """The lake's files that a bundle holds beside the ledger, by path.

    Without data: the release, and those of the study's SQL tables that have no row for a patient.
    A study of a release brings the same of that release.
    """
    files = (name for member in lineage.chain for name in _own_files(layout, member, with_data))
    return list(dict.fromkeys(files))


def _own_files(layout: Layout, lineage: Lineage, with_data: bool) -> list[str]:
    assert lineage.release
    tables = [
        t for pieces in lineage.study.tables.values() for t in pieces if t.is_view and not t.ids
    ]
    paths: set[Path] = set()
    if with_data:
        tables = [table for made in lineage.artefacts.values() for table in made.tables.values()]
        paths = {path for source in lineage.sources for path in kept_files(layout, source).values()}
        paths.update(layout.sources.glob(f"*{TOMBSTONE}"))
    paths.update(layout.objects / f"{table.hash}.parquet" for table in tables)
    return [lineage.release["file"], *sorted(p.relative_to(layout.root).as_posix() for p in paths)]


def is_bundle(path: Path) -> bool:
    return path.is_file() or (path / INDEX).exists() or (path / SUMS).exists()


@contextmanager
def open_bundle(path: Path) -> Iterator[Layout]:
    """A zip file, unpacked into a temporary folder; or a folder into which one was unpacked."""
    if path.is_dir():
        if any(inside.is_symlink() for inside in path.rglob("*")):
            raise InputError(f"{path} holds a link, which a bundle never does. Unpack it again.")
        yield Layout(path)
        return
    from subtype_assets.ingest.files import Folder, open_path, parsing

    archive = open_path(path) if path.suffix.lower() == ".zip" else None
    if not isinstance(archive, Folder) or INDEX not in archive.files:
        raise InputError(f"{path} is not a bundle. `subtype audit export` writes one.")
    with TemporaryDirectory(prefix="subtype-bundle-") as root:
        if sum(file.size for file in archive.files.values()) > shutil.disk_usage(root).free:
            raise InputError(f"{path} does not fit in {Path(root).parent}. Set TMPDIR elsewhere.")
        for name, file in archive.files.items():
            with parsing(file, "bundled"), file.open_raw() as packed:
                Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                with Path(root, name).open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked, 1_000_000)
        yield Layout(root)


def verify_bundle(layout: Layout, head: str | None) -> Verification:
    """As for a lake; and the bundle must be whole, and match its own list of checksums."""
    root, index = layout.root, Index.read(layout.root)
    names = [p.relative_to(root).as_posix() for p in sorted(root.rglob("[!.]*")) if p.is_file()]
    held = checksums_of(root, [name for name in names if name not in (SUMS, SIGNATURE)])
    found = verify(layout, head, held)
    breaks = list(found.breaks)
    if not breaks and found.head != index.head:
        breaks.append(f"The ledger does not end where {INDEX} says.")
    if not breaks:
        lineage = Lineage.named(Ledger(layout), index.release)
        needed = stored_files(layout, lineage, index.with_data)
        breaks += [f"{name} is missing." for name in needed if name not in held]
        reports = lineage.study.report.files.values() if lineage.study.report else ()
        if reports and held.get(REPORT) not in reports:
            breaks.append(f"{REPORT} is not the report that the ledger records.")
    lines = (root / SUMS).read_text(errors="replace").splitlines() if SUMS in names else []
    listed = {line[66:]: line[:64] for line in lines}
    differing = sorted(name for name in {*held, *listed} if held.get(name) != listed.get(name))
    breaks += [f"{name} does not match {SUMS}." for name in differing]
    return replace(found, breaks=breaks, files=len(held))


def with_signer(found: Verification, root: Path, keys: list[Ed25519PublicKey]) -> Verification:
    """Check the bundle's own signature, which covers its dossier too."""
    if found.breaks or not keys:
        return found
    if not (root / SIGNATURE).is_file():
        note = "The bundle itself is not signed, so no signature covers its dossier."
        return replace(found, notes=[*found.notes, note])
    if signer := signer_of((root / SUMS).read_bytes(), (root / SIGNATURE).read_bytes(), keys):
        return replace(found, bundle_key=signer)
    fault = "The bundle was changed after it was signed, or signed by no key that you gave."
    return replace(found, breaks=[fault])
