"""Freeing what no commit needs: the work of failed or abandoned runs."""

from contextlib import suppress
from pathlib import Path

from subtype_assets.store.files import PARTIAL_SUFFIX
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import Source
from subtype_assets.store.sources import TOMBSTONE, kept_files, stored_files


def unneeded_files(layout: Layout, ledger: Ledger) -> list[Path]:
    """The objects and kept sources of no commit. A release locks one of the commits."""
    artefacts = [made for manifest in ledger.commits() for made in manifest.artefacts.values()]
    needed = {path for made in artefacts for path in stored_files(layout, made)}
    for name in {s.checksum for made in artefacts for s in made.sources.values() if s.is_folder}:
        listing = kept_files(layout, Source(name, is_folder=True)).get("")
        if listing and not listing.exists():  # so there is no telling which files it listed
            needed.update(layout.sources.iterdir())
    replaced = (checksum for erasure in ledger.erasures for checksum in erasure["sources"])
    if not all((layout.sources / f"{checksum}{TOMBSTONE}").exists() for checksum in replaced):
        needed.update(layout.sources.iterdir())  # only a tombstone leads to a redacted copy
    stored = [*layout.objects.iterdir(), *layout.sources.iterdir()]
    return sorted(path for path in stored if path not in needed and path.suffix != TOMBSTONE)


def remove_unneeded(layout: Layout, ledger: Ledger) -> tuple[int, int]:
    """Delete what is not needed, and say how many files and bytes that was. Needs the lock."""
    ledger.require_intact()
    removed = unneeded_files(layout, ledger)
    paths = [*removed, *layout.damaged.glob("*")]
    paths += set(layout.details.glob("*")).difference(ledger.details_files())
    for folder in (layout.store, layout.ledger, layout.reports, layout.releases):
        paths += folder.glob(f".*{PARTIAL_SUFFIX}")
    size = sum(path.stat().st_size for path in paths)
    for path in paths:
        path.unlink()
    if removed:
        with suppress(OSError):  # a full disk is why one cleans, and nothing rests on this entry
            ledger.append("clean", "lake", removed=len(removed))
    return len(paths), size


def clean(layout: Layout) -> tuple[int, int]:
    with layout.lock():
        return remove_unneeded(layout, Ledger(layout))
