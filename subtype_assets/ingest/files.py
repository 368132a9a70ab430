"""Files, folders and archives behind one interface. Nothing is ever unpacked to disk."""

import io
import lzma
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

from charset_normalizer import from_bytes
from isal import igzip, isal_zlib

from subtype_assets.errors import InputError
from subtype_assets.folders import files_in
from subtype_assets.ingest.limits import (
    MAX_ARCHIVE_MEMBERS,
    MAX_FEATURES,
    MAX_LINE_BYTES,
    MAX_PADDING,
    require_memory,
)

Locate = Callable[[str], Path]
Notes = dict[str, Any]

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
_SMALL_MEMBER = 16_000
_CHUNK = 16_000_000
_MEMORY_PER_BYTE = 8
_TEXT_BLOCK = 2_000_000
_BLANK = " \t\n,;|"
_ENCODING_BYTES = 8_000_000
_DAMAGE: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,
    tarfile.TarError,
    zipfile.BadZipFile,
    NotImplementedError,
    lzma.LZMAError,
    UnicodeError,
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

    def stored(self) -> bytes:
        """Its bytes as they are kept, compressed or not."""
        with _readable(self.name), self.open_raw() as raw:
            return raw.read()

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
        lines: list[str] = []
        with self.open() as stream:
            for number, block in enumerate(text_blocks(stream, self.name), 1):
                lines += block.removesuffix("\n").split("\n")
                require_memory(number * _TEXT_BLOCK * _MEMORY_PER_BYTE + 80 * len(lines), self.name)
        return lines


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


def warn(notes: Notes, *doubts: str) -> None:
    """Add sentences that `add` and every run print. They reach the ledger, so they hold no id."""
    if doubts:
        notes["warnings"] = [*notes.get("warnings", []), *doubts]


def encoding_of(content: bytes, where: str) -> str:
    """The first that fits of the encodings in which Excel and SAS save text."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    found = from_bytes(content, 1, 1, 9.0, encodings, preemptive_behaviour=False).best()
    if found is None:
        raise _not_text(where)
    return found.encoding


def text_blocks(stream: IO[bytes], where: str) -> Iterator[str]:
    """Whole lines, about 2 MB at a time. A line without end is refused, as is endless padding."""
    start = stream.read(_ENCODING_BYTES)
    stream.seek(0)
    while len(start) > _ENCODING_BYTES - 1000 and start[-1] > 127:  # a character cut in two
        start = start[:-2]
    text = io.TextIOWrapper(stream, encoding_of(start, where))
    padding = 0
    held: list[str] = []
    try:
        while block := text.read(_TEXT_BLOCK):
            rest = text.readline(MAX_LINE_BYTES)
            if len(rest) == MAX_LINE_BYTES or sum(map(rest.count, "\t,;| ")) > 2 * MAX_FEATURES:
                raise InputError(f"{where} has a line that is too long for a table. Is it one?")
            block = (block + rest).replace("\ufeff", "").replace("\x1a", "")
            if "\0" in block:
                raise _not_text(where)
            filled = len(block.encode().translate(None, _BLANK.encode() + b'"'))
            padding = max(0, padding + len(block) + 60 * block.count("\n") - 200 * filled)
            if padding > MAX_PADDING:
                raise InputError(f"{where} has millions of blank lines. Remove them.")
            # Blank lines are held back until something follows them.
            last = len(block.rstrip(_BLANK)) if filled or '"' in block else 0
            if end := last and (block.find("\n", last) + 1 or len(block)):
                yield from [*filter(None, held), block[:end]]
                held = []
            held.append(block[end:])
    except UnicodeError:
        raise _not_text(where) from None
    finally:
        if not stream.closed:
            text.detach()


def _not_text(where: str) -> InputError:
    return InputError(
        f"{where} is not text in UTF-8, UTF-16 or Windows-1252, and its name is not that of a "
        "format that can be read. Save it as UTF-8 (in Excel, CSV UTF-8)."
    )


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
            for key in [key for key in files if re.fullmatch(r"gdc_download.*\.tar(\.gz)?", key)]:
                del files[key]  # The portal gives a cart and its sample sheet as two downloads.
                files |= _tarred(path / key, name)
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
    end = 0
    for number, info in enumerate(archive):
        end = info.offset_data + -(-info.size // tarfile.BLOCKSIZE) * tarfile.BLOCKSIZE
        if not info.isdir():
            opener: Callable[[], Any] = partial(archive.extractfile, info)
            if info.isfile() and info.size < _SMALL_MEMBER and number < 1000:
                # Going back in a compressed tar means decompressing it again from the start.
                opener = partial(io.BytesIO, opener().read())
            yield _member(name, number, info.name, info.isfile(), info.size, opener)
    # tarfile stops in silence at a damaged header, and never reaches the checksum at the end.
    stream = cast(IO[bytes], archive.fileobj)
    stream.seek(end)
    if not (rest := stream.read(_CHUNK)) or rest.strip(b"\0") or stream.read(1):
        raise tarfile.ReadError
