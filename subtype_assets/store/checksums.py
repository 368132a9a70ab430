"""Whether a stored table is, byte for byte, a file that the ledger records."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from subtype_assets.errors import InputError
from subtype_assets.store.files import file_checksum
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Entry, Ledger

_LARGE_BYTES = 50_000_000


def tables_in(entry: Entry) -> list[Entry]:
    """The hash and checksum of each table that an entry records."""
    match entry["kind"]:
        case "build":
            return list(entry["artefact"]["tables"].values())
        case "commit":
            return [t for made in entry["artefacts"].values() for t in made["tables"].values()]
        case "erasure":
            return [copy for copies in entry["objects"].values() for copy in copies.values()]
    return entry["tables"] if entry["kind"] == "repair" else []


class Checksums:
    """The ledger is read from its end, and only as far as need be."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._recorded: set[tuple[str, str]] = set()
        self._read: set[int] = set()
        self._of_large: dict[tuple[str, int, int, int], str] = {}

    def path(self, content_hash: str) -> Path:
        return self._layout.objects / f"{content_hash}.parquet"

    def add(self, content_hash: str) -> str:
        """Vouch for a file that was written just now, and give its checksum."""
        checksum = self._of_file(content_hash)
        self._recorded.add((content_hash, checksum))
        return checksum

    def of_sound(self, content_hash: str) -> str | None:
        """The file's checksum; None if it is missing or damaged."""
        if not self.path(content_hash).is_file():
            return None
        pair = content_hash, self._of_file(content_hash)
        is_recorded = pair in self._recorded or any(pair in found for found in self._unread())
        return pair[1] if is_recorded else None

    def require(self, content_hash: str) -> Path:
        if self.of_sound(content_hash):
            return self.path(content_hash)
        name = self.path(content_hash).name
        if content_hash in self.lost:
            raise InputError(
                f"The stored table {name} was lost, and `subtype repair` could not rebuild it. "
                "Use later results, or restore it from a backup."
            )
        raise InputError(f"The stored table {name} is missing or damaged. Run `subtype repair`.")

    @cached_property
    def lost(self) -> set[str]:
        """The tables that a repair has given up, and that have not come back since."""
        names = map(Path, Ledger(self._layout).lost)
        return {name.stem for name in names if name.suffix == ".parquet"}

    def _of_file(self, content_hash: str) -> str:
        """A large file is read again only if it has been written to."""
        path = self.path(content_hash)
        if (status := path.stat()).st_size < _LARGE_BYTES:
            return file_checksum(path)
        key = content_hash, status.st_ino, status.st_size, status.st_ctime_ns
        if key not in self._of_large:
            self._of_large[key] = file_checksum(path)
        return self._of_large[key]

    def _unread(self) -> Iterator[set[tuple[str, str]]]:
        ledger = Ledger(self._layout)
        for listed in reversed(ledger.listing):
            if listed.kind != "reuse" and listed.number not in self._read:
                found = {(t["hash"], t["checksum"]) for t in tables_in(ledger.read(listed))}
                self._recorded |= found
                self._read.add(listed.number)
                yield found
