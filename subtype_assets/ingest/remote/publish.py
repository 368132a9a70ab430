"""Turn verified files into the current delivery, in one step that readers cannot see half of.

Each part lies in a folder named for its content, where nobody looks until the record names it.
"""

import dataclasses
import hashlib
import json
import shutil
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from subtype_assets.ingest.remote.delivery import (
    RECORD,
    DeliveredFile,
    Delivery,
    address_key,
    current_delivery,
    without_secrets,
)
from subtype_assets.ingest.remote.files import (
    CachedFile,
    PathPlaceholder,
    Snapshot,
    digest,
    write_if_different,
)
from subtype_assets.ingest.remote.web import SourceError

CACHE = "cache"
_FILES = "files"


def publish(source: str, shipment: Snapshot, folder: Path) -> Delivery:
    """Make the shipment current. The delivery before it stays, for a run that is reading it."""
    previous, homes = current_delivery(folder), _homes(shipment.files)
    before = _folders(previous) if previous else set()
    is_changed = before != set(homes.values())
    if previous and previous.is_of(source):
        _require_same_parts(previous, homes, folder)
    is_new = is_changed or not (previous and previous.is_of(source))
    delivery = _draft(source, shipment, homes) if is_new or not previous else previous
    for file in shipment.files:
        _place(file, folder / _path(file.name, homes))
    if is_new:
        record = dataclasses.asdict(delivery)
        del record["is_changed"]
        write_if_different(folder / RECORD, json.dumps(record, indent=1).encode())
        _remove_parts(folder, before.union(homes.values()))
    _remove_from_cache(folder, shipment)
    return dataclasses.replace(delivery, is_changed=is_changed)


def _draft(source: str, shipment: Snapshot, homes: dict[str, str]) -> Delivery:
    files = [
        DeliveredFile(_path(file.name, homes), file.url, file.path.stat().st_size, file.sha256)
        for file in shipment.files
    ]
    return Delivery(
        source=without_secrets(source),
        source_key=address_key(source),
        release=shipment.release,
        fetched_at=datetime.now(UTC).isoformat(timespec="seconds"),
        files=files,
        cohort=_locate(shipment.describe(), homes),
    )


def _homes(files: list[CachedFile]) -> dict[str, str]:
    contents = defaultdict(list)
    for file in files:
        contents[file.name.partition("/")[0]].append((file.name, file.sha256))
    return {
        part: f"{part}-{hashlib.sha256(json.dumps(sorted(content)).encode()).hexdigest()[:16]}"
        for part, content in contents.items()
    }


def _path(name: str, homes: dict[str, str]) -> str:
    part, slash, rest = name.partition("/")
    return f"{_FILES}/{homes[part]}{slash}{rest}"


def _folders(delivery: Delivery) -> set[str]:
    return {file.path.split("/")[1] for file in delivery.files}


def _locate(value: Any, homes: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _locate(item, homes) for key, item in value.items()}
    return _path(value.name, homes) if isinstance(value, PathPlaceholder) else value


def _require_same_parts(previous: Delivery, homes: dict[str, str], folder: Path) -> None:
    """An outage can look like an optional file that does not exist."""
    if lost := {home.rpartition("-")[0] for home in _folders(previous)} - homes.keys():
        raise SourceError(
            f"{previous.source} no longer offers its {' and '.join(sorted(lost))}. Try again "
            f"later or, to do without, delete {folder / RECORD}."
        )


def _place(file: CachedFile, target: Path) -> None:
    if target.exists() and (target.samefile(file.path) or digest(target) == file.sha256):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = file.path.with_suffix(".link")
    draft.unlink(missing_ok=True)
    try:
        draft.hardlink_to(file.path)
    except OSError:  # not every file system has links
        shutil.copyfile(file.path, draft)
    draft.replace(target)


def _remove_parts(folder: Path, kept: set[str]) -> None:
    for home in (folder / _FILES).glob("*-" + "[0-9a-f]" * 16):
        if home.name not in kept:
            shutil.rmtree(home)


def _remove_from_cache(folder: Path, shipment: Snapshot) -> None:
    kept = {file.path.name for file in shipment.files}
    for path in (folder / CACHE).glob("[0-9a-f]" * 32 + "*"):
        if path.name.removesuffix(".json") not in kept:
            path.unlink()
