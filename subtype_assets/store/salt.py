"""The secret with which a lake hashes conditions, so that no guess at one can be tested."""

import os
from contextlib import suppress

from subtype_assets.store.files import publish_secret
from subtype_assets.store.layout import Layout

SALT = "salt"


def make_salt(layout: Layout) -> None:
    """Callers take turns."""
    if not (layout.store / SALT).exists():
        with suppress(OSError):  # on a full disk the first step fails, and says so
            publish_secret(layout.store / SALT)


def salt_of(layout: Layout) -> bytes:
    """Without the file, one that matches no record: steps with a condition are built again."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if salt := (layout.store / SALT).read_bytes():
            return salt
    return os.urandom(32)
