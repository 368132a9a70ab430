"""Whether a ledger's entries are all there, unchanged, and in their order."""

import hashlib
import json
from contextlib import suppress
from typing import Any

from subtype_assets.errors import InputError
from subtype_assets.store.files import publish
from subtype_assets.store.layout import Layout

Entry = dict[str, Any]

GENESIS = "0" * 64

_MARK = "head"
_ROUTINE = ("run", "build", "reuse", "failure")


class BrokenLedger(InputError):
    """Nothing is built on such a ledger: what it lacks may be a commit or a withdrawal."""

    def __init__(self, fault: str) -> None:
        remedy = "Restore store/ledger/ and store/details/ from a backup."
        super().__init__(f"{fault} {remedy} Nothing was changed.")
        self.fault = fault


def intact(content: bytes) -> Entry | None:
    """The entry, if its hash is that of its own bytes less the hash and the final newline."""
    try:
        entry = json.loads(content)
        hashed = content.replace(f'"hash":"{entry["hash"]}",'.encode(), b"", 1)
    except (ValueError, KeyError, TypeError):
        return None
    is_intact = hashed[-1:] == b"\n" and hashlib.sha256(hashed[:-1]).hexdigest() == entry["hash"]
    return entry if is_intact else None


def mark(layout: Layout, entry: Entry) -> None:
    """Note how far the ledger goes, since a chain cannot show that its last entries are gone."""
    if entry["kind"] not in _ROUTINE:
        with suppress(OSError):  # the entry stands, and the next one is marked
            publish(layout.store / _MARK, f"{entry['number']}\n".encode())


def marked(layout: Layout) -> int | None:
    """The number of an entry that the ledger has reached."""
    try:
        return int((layout.store / _MARK).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
