"""Files, folders and archives behind one interface. Nothing is ever unpacked to disk."""

import io
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from isal import igzip, isal_zlib

from subtype_assets.errors import InputError
from subtype_assets.folders import files_in
from subtype_assets.ingest.limits import MAX_ARCHIVE_MEMBERS, require_memory

Locate = Callable[[str], Path]
Notes = dict[str, int | str]

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
_SMALL_MEMBER = 16_000
_CHUNK = 16_000_000
_MEMORY_PER_BYTE = 8
_DAMAGE: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,
    tarfile.TarError,
    zipfile.BadZipFile,
    NotImplementedError,
)


@dataclass(frozen=True)
class File:
    """A file on disk or in an archive. Messages use `name`, the path as the user wrote it."""

    name: str
    size: int
    open_raw: Callable[[], Any]
    base: str

    @classmethod
    def holding(cls, content: bytes, name: str, base: str) -> "File":
        return cls(name, len(content), partial(io.BytesIO, content), base)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.base.lower().removesuffix(".gz")).suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Its bytes, decompressed if they are gzipped."""
        with _readable(self.name), self.open_raw() as raw:
            start = raw.read(24)
            raw.seek(0)
            if start.startswith(b"version https://git-lfs"):
                raise InputError(f"{self.name} is a Git LFS pointer, not data. Run `git lfs pull`.")
            is_gzipped = start.startswith(b"\x1f\x8b")
            yield cast(IO[bytes], igzip.IGzipFile(fileobj=raw) if is_gzipped else raw)

    def read(self) -> bytes:
        """All of it, unless the table that it holds would not fit in memory."""
        require_memory(self.size * _MEMORY_PER_BYTE, self.name)
        chunks = []
        with self.open() as stream:
            while chunk := stream.read(_CHUNK):
                chunks.append(chunk)
                require_memory(sum(map(len, chunks)) * _MEMORY_PER_BYTE, self.name)
        return b"".join(chunks)

    def lines(self) -> list[str]:
        return decode(self.read(), self.name).splitlines()


@dataclass(frozen=True)
class Folder:
    """The files of a folder or archive, by their path within it."""

    name: str
    files: dict[str, File]

    def find(self, *patterns: str) -> list[File]:
        """Files whose path ends in one of these lower-case glob patterns."""
        return [
            file
            for path, file in self.files.items()
            if any(PurePosixPath(path.lower()).match(pattern) for pattern in patterns)
        ]


def decode(content: bytes, where: str) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{where} is not UTF-8 text. Save it as UTF-8 (in Excel, CSV UTF-8).")
    return text


def open_path(path: Path, name: str | None = None) -> File | Folder:
    """What a path holds. An archive of one file is that file.

    The format follows from `name`, the path as written, where the real path has no suffix: a copy
    kept by checksum has none.
    """
    name = name or str(path)
    base = path.name if path.suffix else PurePosixPath(name).name
    with _readable(name):
        if path.is_dir():
            files = {
                p.relative_to(path).as_posix(): _on_disk(p, name, p.name) for p in files_in(path)
            }
        elif not path.is_file():
            raise InputError(f"{name}: no such file. Check the path.")
        elif base.lower().endswith(_ARCHIVES):
            files = dict((_zipped if base.lower().endswith(".zip") else _tarred)(path, name))
        else:
            return _on_disk(path, name, base)
    keys = sorted(key for key, file in files.items() if not file.base.startswith("."))
    places = {key: place for place, key in enumerate(keys, 1)}
    files = {
        key: replace(file, name=_member_name(name, key, places[key]))
        for key, file in files.items()
        if key in places
    }
    if len(files) == 1 and path.is_file():
        return next(iter(files.values()))
    return Folder(name, files)


def open_file(path: Path, name: str | None = None) -> File:
    source = open_path(path, name)
    if isinstance(source, Folder):
        raise InputError(f"{source.name} holds several files. Name one of them.")
    return source


@contextmanager
def parsing(file: File, kind: str) -> Iterator[None]:
    """Replace whatever a format's library raises, since its message may quote the data."""
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception:
        raise InputError(f"{file.name} is not a readable {kind} file. Export it again.") from None


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise InputError(f"{name}: permission denied. Make it readable.") from None
    except FileNotFoundError:
        raise InputError(f"{name} holds a link that leads nowhere. Mend or remove it.") from None
    except _DAMAGE:
        raise InputError(f"{name} is damaged or cut short. Copy it again.") from None


def _member_name(folder: str, key: str, place: int) -> str:
    """For messages, which reach the ledger. Files are often named after patients."""
    masked = re.sub(r"[A-Za-z]*\d[A-Za-z\d]*", lambda word: "#" * len(word[0]), key)
    return f"{folder}/{key}" if masked == key else f"{folder}/{masked} (file {place:,} by name)"


def _on_disk(path: Path, name: str, base: str) -> File:
    return File(name, path.stat().st_size, partial(path.open, "rb"), base)


def _member(
    archive: str, number: int, path: str, is_plain: bool, size: int, opener: Callable[[], Any]
) -> tuple[str, File]:
    inner = PurePosixPath(path.replace("\\", "/"))
    if not is_plain or inner.is_absolute() or ".." in inner.parts:
        raise InputError(
            f"{archive}: member {number + 1} is a link, is encrypted, or lies outside the "
            "archive's folder. Pack plain files only."
        )
    if number >= MAX_ARCHIVE_MEMBERS:
        raise InputError(f"{archive} has over {MAX_ARCHIVE_MEMBERS:,} members. Pack fewer.")
    return str(inner), File(archive, size, opener, inner.name)


def _zipped(path: Path, name: str) -> Iterator[tuple[str, File]]:
    archive = zipfile.ZipFile(path)
    for number, info in enumerate(archive.infolist()):
        if not info.is_dir():
            is_plain = not stat.S_ISLNK(info.external_attr >> 16) and not info.flag_bits & 1
            opener = partial(archive.open, info)
            yield _member(name, number, info.filename, is_plain, info.file_size, opener)


def _tarred(path: Path, name: str) -> Iterator[tuple[str, File]]:
    archive = tarfile.open(path)  # noqa: SIM115 (its members are read later)
    for number, info in enumerate(archive):
        if not info.isdir():
            opener: Callable[[], Any] = partial(archive.extractfile, info)
            if info.isfile() and info.size < _SMALL_MEMBER and number < 1000:
                # Going back in a compressed tar means decompressing it again from the start.
                opener = partial(io.BytesIO, opener().read())
            yield _member(name, number, info.name, info.isfile(), info.size, opener)
