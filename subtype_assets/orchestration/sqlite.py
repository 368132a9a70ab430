"""Cheaper writes to a lake's own Dagster history.

Dagster opens a SQLite file anew for each event. Each close, being the last, then moves the
write-ahead log into the file and waits for the disk, which took half of a small study's time.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Pool, event

_held: dict[Path, dict[Path, sqlite3.Connection]] = {}  # by home, then by file


@contextmanager
def kept_open(home: Path) -> Iterator[None]:
    """Hold an idle connection to each database that Dagster opens under `home`; delete none.

    Commits do not wait for the disk either. A power cut can then lose the last events, but damages
    no file, and the next run restores from the ledger what they said of the assets.
    """
    home = home.resolve()
    _held.setdefault(home, {})
    try:
        yield
    finally:
        for connection in _held.pop(home, {}).values():
            connection.close()


@event.listens_for(Pool, "connect")  # for good, since removing a listener is not thread-safe
def _hold(connection: object, _: object) -> None:
    if not (_held and isinstance(connection, sqlite3.Connection)):
        return
    path = Path(connection.execute("pragma database_list").fetchone()[2])
    for home, held in list(_held.items()):
        if path.is_relative_to(home):
            connection.execute("pragma synchronous = normal")
            if path not in held:
                held[path] = sqlite3.connect(path, check_same_thread=False)
            held[path].execute("pragma schema_version").fetchall()  # a read joins the log
