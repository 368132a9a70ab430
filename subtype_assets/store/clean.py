"""Freeing what no commit needs: the work of failed or abandoned runs."""

from pathlib import Path

from subtype_assets.store.files import PARTIAL_SUFFIX
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.sources import kept_files


def needed_files(layout: Layout, ledger: Ledger) -> set[Path]:
    """The objects and kept sources of every commit. A release locks one of them."""
    needed = set()
    for scope in ledger.subjects("commit"):
        for manifest in ledger.history(scope):
            for made in manifest.artefacts.values():
                needed |= {layout.objects / f"{t.hash}.parquet" for t in made.tables.values()}
                for source in made.sources.values():
                    needed |= set(kept_files(layout, source).values())
    return needed


def clean(layout: Layout) -> tuple[int, int]:
    """Delete what is not needed, and say how many files and bytes that was."""
    with layout.lock():
        ledger = Ledger(layout)
        stored = {*layout.objects.iterdir(), *layout.sources.iterdir()}
        unneeded = sorted(stored - needed_files(layout, ledger))
        if unneeded:
            ledger.append("clean", "lake", removed=[path.name for path in unneeded])
        for folder in (layout.ledger, layout.reports, layout.releases):
            unneeded += folder.glob(f".*{PARTIAL_SUFFIX}")
        size = sum(path.stat().st_size for path in unneeded)
        for path in unneeded:
            path.unlink()
    return len(unneeded), size
