"""Replacing and deleting files in a way that can be repeated after a kill."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from subtype_assets.store.files import publish


@dataclass
class Changes:
    """Files that the ledger does not list, each of which gives way to a copy or to nothing."""

    copies: dict[Path, Path | None] = field(default_factory=dict)

    def delete(self, paths: Iterable[Path]) -> None:
        self.copies |= dict.fromkeys(path for path in paths if path.is_file())

    def apply(self) -> None:
        for path, copy in self.copies.items():
            if not copy:
                path.unlink(missing_ok=True)
            else:
                publish(path, copy.read_bytes())
