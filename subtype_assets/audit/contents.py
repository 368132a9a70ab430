"""Everything that a file says, as text to search: through gzip, archives, workbooks and Parquet."""

import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from subtype_assets.audit.people.person import Person
from subtype_assets.folders import files_in

GZIP = b"\x1f\x8b"

_BLOCK = 4_000_000
_DEEPEST = 4
DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, tarfile.TarError)


def members_of(folder: Path) -> dict[str, Path]:
    return {file.relative_to(folder).as_posix(): file for file in files_in(folder)}


def texts(path: Path) -> Iterator[str]:
    """Blocks of whole lines; for a folder, the names and texts of its files.

    The format is told by content, since a kept source has no suffix.
    """
    if path.is_dir():
        for name, file in members_of(path).items():
            yield name
            yield from texts(file)
    else:
        with path.open("rb") as stream:
            yield from _texts(stream, 0)


def is_text(path: Path) -> bool:
    """Whether a file is plain text, gzipped or not."""
    with path.open("rb") as stream, suppress(*DAMAGE):
        plain = gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(GZIP) else stream
        start = plain.read(4096)
        return encoding_of(start) != "utf-8" or b"\0" not in start
    return False


def encoding_of(start: bytes) -> str:
    """In which an id can be looked for. Other single-byte text has its ids in ASCII."""
    return {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(start[:2], "utf-8")


def may_hold(path: Path, person: Person, is_listed: bool = False) -> bool:
    """Whether a file or folder mentions the patient.

    `is_listed` says that a step found the patient in it, or in a file read with it. Then a cell
    such as 17 counts, and so does a binary file, in which a search could miss them.
    """
    if is_listed and not all(map(_is_searchable, files_in(path) if path.is_dir() else [path])):
        return True
    is_loose = is_listed and not person.is_searchable
    return any(map(person.may_be_a_cell_of if is_loose else person.is_in, texts(path)))


def _is_searchable(path: Path) -> bool:
    """Text, or an archive of it. A workbook may spell an id as a number, or in pieces."""
    if is_text(path):
        return True
    with path.open("rb") as file, suppress(*DAMAGE, RuntimeError):
        stream: Any = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP) else file
        if kind := archive_kind(stream):
            starts = (member.read(4096) for _, member in archive_members(stream, kind))
            return not any(b"\0" in start or start.startswith(b"<") for start in starts)
    return False


def _texts(stream: Any, depth: int) -> Iterator[str]:
    start = stream.read(262) if depth < _DEEPEST else b""
    stream.seek(0)
    with suppress(*DAMAGE, pa.ArrowException, OSError, RuntimeError):  # then search its bytes
        if start.startswith(GZIP):
            yield from _texts(gzip.GzipFile(fileobj=stream), depth + 1)
            return
        if start and (kind := archive_kind(stream)):
            for name, member in archive_members(stream, kind):
                yield name
                yield from _texts(member, depth + 1)
            return
        if start.startswith(b"PAR1"):
            yield from _parquet_texts(pq.ParquetFile(stream))
            return
    stream.seek(0)
    with suppress(*DAMAGE):
        text = io.TextIOWrapper(stream, encoding_of(start), "replace", newline="")
        while block := text.read(_BLOCK):
            yield block + text.readline(_BLOCK)


def archive_kind(stream: IO[bytes]) -> str | None:
    start = stream.read(262)
    stream.seek(0)
    return "zip" if start.startswith(b"PK\x03\x04") else "tar" if start.endswith(b"ustar") else None


def archive_members(stream: IO[bytes], kind: str) -> Iterator[tuple[str, IO[bytes]]]:
    if kind == "tar":
        with tarfile.open(fileobj=stream, mode="r|") as tar:
            for info in tar:
                if info.isfile() and (member := tar.extractfile(info)):
                    yield info.name, io.BytesIO(member.read())
    else:
        with zipfile.ZipFile(stream) as archive:
            for name in archive.namelist():
                yield name, archive.open(name)


def _parquet_texts(file: pq.ParquetFile) -> Iterator[str]:
    yield "\n".join(file.schema_arrow.names)
    for column in file.schema_arrow:
        if not pa.types.is_floating(column.type) and not pa.types.is_fixed_size_list(column.type):
            values = file.read([column.name]).column(0)
            values = values if pa.types.is_nested(column.type) else values.unique()
            yield "\n".join(map(str, values.to_pylist()))
