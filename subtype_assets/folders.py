"""What a folder holds. Reading, hashing, keeping and erasing all go by this one listing."""

from collections.abc import Iterator
from pathlib import Path


def files_in(folder: Path) -> list[Path]:
    """A folder's files at any depth. Links are followed, and whatever is hidden is left out.

    A link that leads nowhere is listed, so that it fails whoever reads it.
    """
    return sorted(_walk(folder, frozenset())) if folder.is_dir() else []


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    above |= {folder.resolve()}
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_file() or not path.exists():
            yield path
        elif path.is_dir() and path.resolve() not in above:
            yield from _walk(path, above)
