"""The exports, bundles and reports in a lake's folder, told apart from the user's own files."""

import os
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from subtype_assets.audit.bundles.bundle import INDEX, SIGNATURE, SUMS
from subtype_assets.folders import files_in
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger

CONTENTS = "contents.txt"


@dataclass(frozen=True)
class Handout:
    """The files of one export, bundle or report. `study` is None if it cannot be told."""

    files: list[Path]
    study: str | None
    is_export: bool = False

    @property
    def names(self) -> set[str]:
        """Of its files, and of those within a bundle."""
        names = {path.name for path in self.files}
        for path in self.files:
            if path.suffix.lower() == ".zip" and _is_bundle(path):
                with zipfile.ZipFile(path) as archive:
                    names.update(name.rpartition("/")[2] for name in archive.namelist())
        return names


def handouts(layout: Layout, ledger: Ledger) -> Iterator[Handout]:
    """Wherever in the lake they lie. Links are not followed, since they lead out of it."""
    studies = [scope for scope in ledger.subjects("commit") if scope.startswith("studies/")]
    for scope in studies:
        name = scope.split("/")[1]
        tables = {table for commit in ledger.history(scope) for table in commit.tables}
        folder = layout.exports / name
        usual = [folder / "tables" / f"{table}.csv" for table in tables]
        yield Handout([*usual, *_listed(folder, CONTENTS)], name, is_export=True)
        yield Handout([layout.reports / f"{name}.html"], name)
    yield Handout([layout.reports / "index.html"], None)
    for parent, folders, names in os.walk(layout.root):
        folder = Path(parent)
        folders[:] = [name for name in folders if folder / name != layout.store]
        is_usual = folder.parent.name == "exports" and f"studies/{folder.name}" in studies
        if {INDEX, SUMS} <= set(names):
            yield Handout([*_listed(folder, SUMS), folder / SIGNATURE], None)
        elif (
            CONTENTS in names
            and not is_usual
            and folder / "tables.xlsx" in _listed(folder, CONTENTS)
        ):
            yield Handout(_listed(folder, CONTENTS), None)
        archives = (folder / name for name in names if name.lower().endswith(".zip"))
        yield from (Handout([path], None) for path in archives if _is_bundle(path))


def _listed(folder: Path, listing: str) -> list[Path]:
    """A listing, and those of the files in it that lie within its folder."""
    if not (folder / listing).is_file():
        return []
    lines = (folder / listing).read_text(errors="replace").splitlines()
    names = {listing, *(line.rpartition("  ")[2] for line in lines)}
    return [path for path in files_in(folder) if path.relative_to(folder).as_posix() in names]


def _is_bundle(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {INDEX, SUMS} <= set(archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False
