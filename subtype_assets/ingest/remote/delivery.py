"""What a source last delivered. The planner reads this, so it needs the standard library only."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from subtype_assets.errors import InputError

RECORD = "delivery.json"


@dataclass(frozen=True)
class DeliveredFile:
    """`path` is relative to the folder. A table made from a search has that search's `url`."""

    path: str
    url: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Delivery:
    """One complete state of a source.

    Attributes
    ----------
    source
        As the user wrote it, less anything that could be a credential.
    source_key
        Tells apart sources that differ only in what `source` leaves out.
    release, fetched_at
        The provider's name for its version, if any, and the time when these bytes first came.
    cohort
        Keys of a cohort's YAML, with paths relative to the folder. A path changes exactly when
        the content behind it does.
    is_changed
        Whether the call that returned this brought different files. It is not stored.
    """

    source: str
    source_key: str
    release: str | None
    fetched_at: str
    files: list[DeliveredFile]
    cohort: dict[str, Any]
    is_changed: bool = field(default=False, compare=False)

    def is_of(self, source: str) -> bool:
        return self.source_key == address_key(source)


def current_delivery(folder: Path) -> Delivery | None:
    """What was last downloaded to a folder. It needs no network.

    Parameters
    ----------
    folder
        As given to `fetch`.

    Returns
    -------
    Delivery or None
        None before the first download.

    Examples
    --------
    >>> current_delivery(Path("nothing_yet")) is None
    True
    """
    try:
        record = json.loads((folder / RECORD).read_bytes())
        return Delivery(**record | {"files": [DeliveredFile(**file) for file in record["files"]]})
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / RECORD} is damaged. Delete it and fetch again.") from None


def without_login(address: str) -> str:
    """The address less its user name and password."""
    parts = urlsplit(address)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def without_secrets(address: str) -> str:
    """The address less its login and its query, which is where signed URLs keep their token."""
    return urlsplit(without_login(address))._replace(query="", fragment="").geturl()


def address_key(address: str) -> str:
    return hashlib.sha256(without_login(address).encode()).hexdigest()[:32]
