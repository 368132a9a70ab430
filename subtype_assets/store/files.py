"""Writing a file so that a reader, or the next run after a crash, sees all of it or none."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL_SUFFIX = ".partial"


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _inherit_access(folder, 0o2770)


def make_private(folder: Path) -> None:
    """A folder for its owner alone or, where it inherits its group (setgid), for that too."""
    make_folder(folder)
    mode = folder.stat().st_mode
    with suppress(PermissionError):  # its owner has chosen
        folder.chmod(mode & 0o2770 if mode & stat.S_ISGID else 0o700)


def _inherit_access(path: Path, bits: int) -> None:
    """In a folder that is closed to others, the folder says who may use a file, not the umask."""
    if not (mode := path.parent.stat().st_mode) & stat.S_IRWXO:
        with suppress(PermissionError):  # some mounted drives have one mode for all files
            path.chmod(mode & bits)


@contextmanager
def publishing(path: Path, is_private: bool = False) -> Iterator[Path]:
    """A temporary path that becomes `path` once the block ends and its bytes are on disk.

    A private file is closed to other users even in a folder that is not.
    """
    make_folder(path.parent)
    partial = path.with_name(f".{os.urandom(8).hex()}{PARTIAL_SUFFIX}")
    try:
        if is_private:
            partial.touch(0o660 if path.parent.stat().st_mode & stat.S_ISGID else 0o600)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        _inherit_access(partial, 0o660)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def publish(path: Path, content: bytes, is_private: bool = False) -> None:
    with publishing(path, is_private) as partial:
        partial.write_bytes(content)


def publish_secret(path: Path) -> None:
    publish(path, os.urandom(32).hex().encode(), is_private=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Make the folder's renames survive a power cut. Windows has no such call and needs none."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
