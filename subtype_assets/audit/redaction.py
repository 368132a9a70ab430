"""A copy of a source file without one patient, where that can be made exactly."""

import gzip
import hashlib
import io
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any

from subtype_assets.audit.contents import GZIP, is_text, may_hold
from subtype_assets.audit.person import ERASED, Person, form
from subtype_assets.errors import InputError
from subtype_assets.ingest.ids import barcode_patient, canonical
from subtype_assets.ingest.layout import TextLayout, find_layout
from subtype_assets.store import records
from subtype_assets.store.files import PARTIAL_SUFFIX, file_checksum, publish, publishing


class Inexact(Exception):
    """The patient cannot be taken out of this file with certainty that the rest is unchanged."""


class Redactor:
    """Writes redacted copies into a folder, each under its checksum."""

    def __init__(self, person: Person, folder: Path) -> None:
        self._person = person
        self._folder = folder
        self._dropped: set[str] = set()

    def copy(self, source: Path | dict[str, Path]) -> str | None:
        """The checksum of a copy of a file, or of a folder's files. None if there can be none."""
        try:
            return self.file(source) if isinstance(source, Path) else self._listing(source)
        except Inexact:
            return None

    def members(self, files: dict[str, Path]) -> dict[str, Path]:
        """A folder without the patient. Their files are those that their ids or rows name."""
        self._dropped.clear()
        person = self._person
        if not person.is_searchable or not all(map(is_text, files.values())):
            raise Inexact
        kept = {
            name: self._folder / self.file(path) if may_hold(path, person) else path
            for name, path in files.items()
            if not person.is_in(name)
        }
        return {
            name: path
            for name, path in kept.items()
            if PurePosixPath(name).name not in self._dropped
        }

    def file(self, path: Path) -> str:
        """Delimited text, gzipped or not, loses the patient's rows and columns."""
        if not self._person.is_searchable or not is_text(path):
            raise Inexact
        draft = self._folder / f".redacted{PARTIAL_SUFFIX}"
        try:
            with publishing(draft) as partial, ExitStack() as stack:
                given: Any = stack.enter_context(path.open("rb"))
                copy: Any = stack.enter_context(partial.open("wb"))
                if given.peek(2).startswith(GZIP):
                    given = gzip.GzipFile(fileobj=given)
                    copy = stack.enter_context(gzip.GzipFile("", "wb", 1, copy, mtime=0))
                layout = find_layout(given, "")
                given.seek(0)
                for line in self._lines(io.TextIOWrapper(given, "utf-8", newline=""), layout):
                    copy.write(line.encode())
        except (InputError, UnicodeError, EOFError):
            raise Inexact from None
        checksum = file_checksum(draft)
        draft.replace(self._folder / checksum)
        return checksum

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

    def _lines(self, lines: Iterator[str], layout: TextLayout) -> Iterator[str]:
        person, separator, width = self._person, layout.separator, len(layout.header)
        columns = {at - width for at, name in enumerate(layout.header) if person.is_in(name)}
        is_markup = layout.header[0].startswith(("{", "[", "<"))
        if is_markup or separator == " " or (columns and (layout.comments or -width in columns)):
            raise Inexact  # comments may describe columns by their place, as GEO's and a GCT's do
        for number, line in enumerate(lines, 1):
            if not columns and not person.is_in(line):
                yield line
                continue
            text = line.rstrip("\r\n")
            cells = text.split(separator)
            is_header = number == layout.header_line  # R leaves out its corner cell
            is_open = any(cell.count('"') % 2 for cell in cells)
            if number < layout.header_line or text.count('"') % 2 or (columns and is_open):
                raise Inexact
            if text and len(cells) != width and not is_header and not is_open:
                raise Inexact
            kept = [cell for at, cell in enumerate(cells, -len(cells)) if at not in columns]
            if is_header or not self._is_own_row(kept):
                yield person.scrub(separator.join(kept)) + line[len(text) :]
            else:
                self._dropped.update(cell.strip('" ') for cell in cells)

    def _is_own_row(self, cells: list[str]) -> bool:
        """As opposed to another patient's, which only mentions this one."""
        if not self._person.is_in("\t".join(cells)):
            return False
        names = [barcode_patient(canonical(cell.strip('" '))) for cell in cells]
        is_other = [form(name) in self._person.others and not name.isdigit() for name in names]
        is_own = [self._person.scrub(name) == ERASED != name for name in names]
        if not any(is_other) or is_own[0]:
            return True
        if any(is_own) and not is_other[0]:
            raise Inexact  # two people's ids, and no telling which column says whose row it is
        return False
