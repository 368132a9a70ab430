"""A copy of a source file without one patient, where that can be made exactly."""

import gzip
import hashlib
import io
import shutil
import tarfile
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from subtype_assets.audit.contents import (
    DAMAGE,
    GZIP,
    archive_kind,
    archive_members,
    encoding_of,
    is_text,
    may_hold,
)
from subtype_assets.audit.erasure.redacted_text import CannotRedact, TextRedactor
from subtype_assets.audit.people.person import Person
from subtype_assets.errors import InputError
from subtype_assets.ingest.layout import find_layout
from subtype_assets.store import records
from subtype_assets.store.files import PARTIAL_SUFFIX, file_checksum, publish, publishing


class Redactor:
    """Writes redacted copies into a folder, each under its checksum.

    `columns` are those that the cohort's file names as holding ids.
    """

    def __init__(self, person: Person, folder: Path, columns: Sequence[str] = ()) -> None:
        self._person = person
        self._folder = folder
        self._text = TextRedactor(person, columns)

    def copy(self, source: Path | dict[str, Path]) -> str | None:
        """The checksum of a copy of a file, or of a folder's files. None if there can be none."""
        try:
            return self.file(source) if isinstance(source, Path) else self._listing(source)
        except CannotRedact:
            return None

    def members(self, files: dict[str, Path]) -> dict[str, Path]:
        """A folder without the patient. Their files are those that their ids or rows name."""
        person = self._person
        self._text.dropped.clear()
        kept = {
            name: self._folder / self.file(path) if may_hold(path, person, True) else path
            for name, path in files.items()
            if not person.is_in(name)
            and not person.owns(Path(name).name.partition(".")[0], person.samples)
        }
        dropped = self._text.dropped
        return {name: path for name, path in kept.items() if Path(name).name not in dropped}

    def file(self, path: Path) -> str:
        """Delimited text, gzipped or in an archive, loses the patient's rows and columns."""
        draft = self._folder / f".redacted{PARTIAL_SUFFIX}"
        try:
            with publishing(draft) as partial, ExitStack() as stack:
                given: Any = stack.enter_context(path.open("rb"))
                copy: Any = stack.enter_context(partial.open("wb"))
                if given.peek(2).startswith(GZIP):
                    given = gzip.GzipFile(fileobj=given)
                    copy = stack.enter_context(gzip.GzipFile("", "wb", 1, copy, mtime=0))
                if is_text(path):
                    self._copy_text(given, copy)
                else:
                    self._copy_archive(given, copy)
        except (InputError, UnicodeError, *DAMAGE):
            raise CannotRedact from None
        checksum = file_checksum(draft)
        draft.replace(self._folder / checksum)
        return checksum

    def _copy_text(self, given: IO[bytes], copy: IO[bytes]) -> None:
        layout = find_layout(given, "")
        given.seek(0)
        coding = encoding_of(given.read(2)), "surrogateescape"
        given.seek(0)
        for line in self._text.lines(io.TextIOWrapper(given, *coding, newline=""), layout):
            copy.write(line.encode(*coding))

    def _copy_archive(self, given: IO[bytes], copy: IO[bytes]) -> None:
        """The same members give the same bytes, as no time is written."""
        if not (kind := archive_kind(given)):
            raise CannotRedact
        with TemporaryDirectory(dir=self._folder, prefix=".") as folder:
            files = {}
            for number, (name, member) in enumerate(archive_members(given, kind)):
                files[name] = Path(folder, str(number))
                with files[name].open("wb") as file:
                    shutil.copyfileobj(member, file)
            if not all(map(is_text, files.values())):
                raise CannotRedact
            inner = Redactor(self._person, Path(folder))
            inner._text = self._text
            _pack(inner.members(files), kind, copy)

    def _listing(self, files: dict[str, Path]) -> str:
        listing = {}
        for name, path in self.members(files).items():
            listing[name] = file_checksum(path)
            if path.name != listing[name]:  # it is neither kept already nor a new copy
                with publishing(self._folder / listing[name]) as partial:
                    shutil.copyfile(path, partial)
        content = records.canonical(listing)
        checksum = hashlib.sha256(content).hexdigest()
        publish(self._folder / checksum, content)
        return checksum


def _pack(files: dict[str, Path], kind: str, stream: IO[bytes]) -> None:
    if kind == "zip":
        with zipfile.ZipFile(stream, "w") as archive:
            for name, path in files.items():
                archive.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED)
        return
    with tarfile.open(fileobj=stream, mode="w|") as tar:
        for name, path in files.items():
            info = tarfile.TarInfo(name)
            info.size = path.stat().st_size
            with path.open("rb") as file:
                tar.addfile(info, file)


def id_columns(settings: Any) -> list[str]:
    """Every column that some settings declare as an `id`."""
    if isinstance(settings, dict):
        declared = [settings["id"]] if isinstance(settings.get("id"), str) else []
        return declared + id_columns(list(settings.values()))
    return [n for item in settings for n in id_columns(item)] if isinstance(settings, list) else []
