"""Freeing what no commit needs: the work of failed or abandoned runs."""

from pathlib import Path

from subtype_assets.store.files import PARTIAL_SUFFIX
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.sources import TOMBSTONE, kept_files


def unneeded_files(layout: Layout, ledger: Ledger) -> list[Path]:
    """The objects and kept sources of no commit. A release locks one of the commits."""
    artefacts = [made for manifest in ledger.commits() for made in manifest.artefacts.values()]
    hashes = {table.hash for made in artefacts for table in made.tables.values()}
    needed = {layout.objects / f"{name}.parquet" for name in hashes}
    for source in {source for made in artefacts for source in made.sources.values()}:
        needed |= set(kept_files(layout, source).values())
    stored = [*layout.objects.iterdir(), *layout.sources.iterdir()]
    return sorted(path for path in stored if path not in needed and path.suffix != TOMBSTONE)


def remove_unneeded(layout: Layout, ledger: Ledger) -> tuple[int, int]:
    """Delete what is not needed, and say how many files and bytes that was. Needs the lock."""
    unneeded = unneeded_files(layout, ledger)
    if unneeded:
        ledger.append("clean", "lake", removed=[path.name for path in unneeded])
    for folder in (layout.ledger, layout.reports, layout.releases):
        unneeded += folder.glob(f".*{PARTIAL_SUFFIX}")
    size = sum(path.stat().st_size for path in unneeded)
    for path in unneeded:
        path.unlink()
    return len(unneeded), size


def clean(layout: Layout) -> tuple[int, int]:
    with layout.lock():
        return remove_unneeded(layout, Ledger(layout))
