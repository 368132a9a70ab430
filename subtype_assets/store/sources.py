"""Checksums of input files, remembered between runs, and the copies that the lake keeps."""

import hashlib
import json
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from subtype_assets.errors import InputError
from subtype_assets.folders import files_in
from subtype_assets.store.files import file_checksum, publish, publishing
from subtype_assets.store.layout import Layout
from subtype_assets.store.records import Artefact, Source, canonical, require_hash

# A file this young can change again within one tick of a coarse file-system clock.
_SETTLED_SECONDS = 2

# Stands in the place of a source that held an erased patient, so that it is never kept again. It
# holds the checksum of the redacted copy, or nothing.
TOMBSTONE = ".erased"


class Sources:
    """Hashes a file again only when its size, times or inode have changed."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._path = layout.store / "checksums.json"
        self._known: dict[str, list[str]] = {}
        self._has_news = False
        with suppress(FileNotFoundError, ValueError):
            self._known = json.loads(self._path.read_bytes())

    def checksum(self, path: Path) -> str:
        stat = path.stat()
        name = hashlib.sha256(bytes(path)).hexdigest()[:32]  # a file's name can hold a patient's id
        stamp = f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{stat.st_ino}"
        if self._known.get(name, [""])[0] == stamp:
            return self._known[name][1]
        checksum = file_checksum(path)
        if time.time() - stat.st_ctime > _SETTLED_SECONDS:
            self._known[name] = [stamp, checksum]
            self._has_news = True
        return checksum

    def describe(self, path: Path) -> Source:
        if path.is_dir():
            return Source(hashlib.sha256(self.listing(path)).hexdigest(), is_folder=True)
        suffix = re.search(r"(\.[A-Za-z]\w{0,7})?(\.gz)?$", path.name)
        return Source(self.checksum(path), is_folder=False, suffix=suffix[0] if suffix else "")

    def keep(self, path: Path, source: Source, written: str) -> None:
        """Keep a copy of what a step has just read, which must still be what `source` describes."""
        changed = InputError(f'"{written}" changed while it was being read. Run again.')
        if self.describe(path) != source:
            raise changed
        kept = self._layout.sources / source.checksum
        if kept.with_suffix(TOMBSTONE).exists() or (kept.exists() and not source.is_folder):
            return
        if source.is_folder:
            for file in files_in(path):
                self.keep(file, self.describe(file), written)
            publish(kept, self.listing(path))
            return
        with publishing(kept) as partial:
            shutil.copyfile(path, partial)
            if file_checksum(partial) != source.checksum:
                raise changed

    def save(self) -> None:
        """Remember new checksums, in a lake that has a store and can be written to."""
        if self._has_news and self._layout.store.is_dir():
            with suppress(OSError):
                publish(self._path, canonical(self._known))
            self._has_news = False

    def listing(self, folder: Path) -> bytes:
        files = files_in(folder)
        return canonical({f.relative_to(folder).as_posix(): self.checksum(f) for f in files})


def supersede(layout: Layout, checksum: str, copy: str | None) -> None:
    """Keep a redacted copy, or nothing, in the place of a source from now on."""
    kept = layout.sources / require_hash(checksum)
    publish(kept.with_suffix(TOMBSTONE), (copy or "").encode())
    kept.unlink(missing_ok=True)


def kept_files(layout: Layout, source: Source) -> dict[str, Path]:
    """The kept copies behind a source, by path within it; "" stands for the source itself.

    For a source that held an erased patient they are those of its redacted copy, or none.
    """
    path, seen = layout.sources / source.checksum, set()
    while (tombstone := path.with_suffix(TOMBSTONE)).exists():
        if not (copy := tombstone.read_text(errors="replace")) or copy in seen:
            return {}
        seen.add(copy)
        if not re.fullmatch("[0-9a-f]{64}", copy):
            raise _damaged(tombstone)
        path = layout.sources / copy
    kept = {"": path}
    if source.is_folder and path.exists():
        if file_checksum(path) != path.name:
            raise _damaged(path)
        listing = json.loads(path.read_bytes())
        kept |= {name: layout.sources / require_hash(held) for name, held in listing.items()}
    return kept


def stored_files(layout: Layout, made: Artefact) -> list[Path]:
    """An artefact's tables and kept sources."""
    tables = [layout.objects / f"{table.hash}.parquet" for table in made.tables.values()]
    return tables + [p for s in made.sources.values() for p in kept_files(layout, s).values()]


def _damaged(path: Path) -> InputError:
    return InputError(f"The kept source {path.name} is damaged. Run `subtype repair`.")
