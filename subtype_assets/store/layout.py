"""Where everything lies in a lake. All paths follow from the root, so a lake can be moved."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from subtype_assets.errors import InputError
from subtype_assets.store.files import make_folder, make_private, publish

FORMAT_VERSION = 2


class Layout:
    """The folders of one lake: `root`, else SUBTYPE_LAKE, else ./data_lake."""

    def __init__(self, root: str | Path | None = None) -> None:
        chosen = root or os.environ.get("SUBTYPE_LAKE") or "data_lake"
        self.root = Path(chosen).expanduser().resolve()
        self.cohorts = self.root / "cohorts"
        self.studies = self.root / "studies"
        self.added = self.root / "added"
        self.references = self.root / "references"
        self.reports = self.root / "reports"
        self.releases = self.root / "releases"
        self.exports = self.root / "exports"
        self.store = self.root / "store"
        self.objects = self.store / "objects"
        self.sources = self.store / "sources"
        self.ledger = self.store / "ledger"
        self.details = self.store / "details"
        self.damaged = self.store / "damaged"
        self.downloads = self.store / "downloads"
        self.dagster = self.store / "dagster"
        self._turns = self.store / "turns"
        self._format = self.store / "format"
        self._check_format()

    def _check_format(self) -> None:
        try:
            stated = self._format.read_text(errors="replace").strip()
        except (FileNotFoundError, NotADirectoryError):
            return
        except PermissionError:
            raise InputError(
                f"{self.store} is closed to you. Its owner can open it to a group: see Team in the "
                "manual."
            ) from None
        if not stated.isdigit() or int(stated) > FORMAT_VERSION:
            raise InputError(
                f"The lake at {self.root} has format version {stated}, and this subtype-assets "
                f"reads versions up to {FORMAT_VERSION}. Upgrade subtype-assets to open it."
            )

    def create(self) -> None:
        """Make the folders that the product owns, if they are not there yet."""
        if not self._format.is_file():
            make_private(self.store)
            self.raise_format()
        for folder in (self.objects, self.sources, self.ledger, self.details):
            make_folder(folder)

    def make_exports(self) -> Path:
        """Exports hold patients' rows, so their folder is closed as a new store is."""
        if not self.exports.is_dir() or self.exports.stat().st_mode & stat.S_IRWXO:
            make_private(self.exports)
        return self.exports

    def raise_format(self) -> None:
        """Call it before writing what an earlier version would misread."""
        if not self._format.is_file() or int(self._format.read_text()) < FORMAT_VERSION:
            publish(self._format, f"{FORMAT_VERSION}\n".encode())

    def is_locked(self) -> bool:
        """Whether a writer has the whole lake just now."""
        return _is_held(self.store / "lock")

    @contextmanager
    def lock(self, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Be the lake's only writer. Readers take no lock, and a killed holder releases it."""
        self.create()
        if self.is_locked():
            on_wait()
        with FileLock(self.store / "lock"):
            for step in self._turns.glob("*.step"):
                with FileLock(step):
                    pass
            yield

    @contextmanager
    def step_lock(self, name: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Write beside steps of other names, but never while someone has the whole lake."""
        self.create()
        if _is_held(self.turn(name).lock_file) or self.is_locked():
            on_wait()
        with self.turn(name), ExitStack() as held:
            with FileLock(self.store / "lock"):
                held.enter_context(self.turn(name, ".step"))
            yield

    def turn(self, name: str, suffix: str = "") -> BaseFileLock:
        """Take turns with other processes at whatever has this name."""
        return FileLock(self._turns / (sha256(name.encode()).hexdigest()[:16] + suffix))


def _is_held(lock: str | Path) -> bool:
    try:
        with FileLock(lock, timeout=1):  # a step holds the lake's for a moment
            return False
    except Timeout:
        return True
