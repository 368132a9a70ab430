"""A release's file: one JSON object that carries the SHA-256 of its own content."""

import hashlib
import json
from pathlib import Path
from typing import Any

from subtype_assets.errors import InputError
from subtype_assets.store.files import file_checksum
from subtype_assets.store.history import find_release
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Entry, Ledger

FORMAT_VERSION = 1

_START, _MIDDLE, _END = b'{"sha256":"', b'","release":', b"}\n"


def seal(release: dict[str, Any]) -> bytes:
    return _wrapped(
        json.dumps({"format": FORMAT_VERSION} | release, separators=(",", ":")).encode()
    )


def unseal(path: Path) -> dict[str, Any]:
    """The content of a release's file, if no byte of it has changed."""
    whole = path.read_bytes()
    if not whole.startswith(_START):
        raise InputError(f"{path.name} is not a release. `subtype release` writes one.")
    content = whole[len(_START) + 64 + len(_MIDDLE) : -len(_END)]
    if _wrapped(content) != whole:
        raise _altered(path.name)
    release = json.loads(content)
    if release["format"] > FORMAT_VERSION:
        raise InputError(f"{path.name} has a newer format. Upgrade subtype-assets to use it.")
    return release


def locate_release(layout: Layout, ledger: Ledger, name: str) -> tuple[Entry, Path]:
    """The ledger's entry for STUDY@N, and its file, which must be the one that was released."""
    entry = find_release(ledger, name)
    path = layout.root / entry["file"]
    if not path.is_file():
        raise InputError(f"{entry['file']} is missing from the lake. Run `subtype repair`.")
    if file_checksum(path) != entry["checksum"]:
        raise _altered(entry["file"])
    return entry, path


def _wrapped(content: bytes) -> bytes:
    return _START + hashlib.sha256(content).hexdigest().encode() + _MIDDLE + content + _END


def _altered(name: str) -> InputError:
    return InputError(f"{name} has changed since it was released. `subtype repair` restores it.")
