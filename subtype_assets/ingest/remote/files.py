"""Files on their way into a delivery, and the few things done to them."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class CachedFile:
    """A verified file in the cache. `name` is `PART/...`; a part's files are read together."""

    name: str
    url: str
    path: Path
    sha256: str
    modified: str | None = None


@dataclass(frozen=True)
class PathPlaceholder:
    """Stands, in a cohort's keys, for the path that a part or a file will be delivered at."""

    name: str


@dataclass(frozen=True)
class Snapshot:
    """All that a source has now, not yet published.

    `describe` gives the cohort's keys. It may read the files, so it is called only for new ones.
    """

    release: str | None
    files: list[CachedFile]
    describe: Callable[[], dict[str, Any]]


def safe_name(text: str) -> str:
    """One harmless path component, however the server spelled it; the extension is kept."""
    return re.sub(r"[^A-Za-z0-9._+-]", "_", text)[-150:].strip(".") or "download"


def digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        # MD5 is what GDC publishes, and must work where it is barred from security use.
        hashed = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return hashed.hexdigest()


def write_if_different(path: Path, content: bytes) -> None:
    """Replace the file in one step, or leave it untouched if it holds these bytes."""
    if not path.exists() or path.read_bytes() != content:
        draft = path.with_name(f"{path.name}.draft")
        draft.write_bytes(content)
        draft.replace(path)
