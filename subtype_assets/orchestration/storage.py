"""Dagster's storage for a lake: one SQLite file, on connections that stay open.

Dagster's own SQLite storage opens an engine, and compiles its SQL again, for every statement, and
creates a database for every run. That cost more than most steps do. The tables and queries here
are Dagster's; only the connections differ. These base classes are not its public API, so tests
run the command line and the UI on them.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import dagster as dg
import sqlalchemy as db
import yaml
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.event_log import SqlEventLogStorage, SqlEventLogStorageMetadata
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._core.storage.legacy_storage import CompositeStorage
from dagster._core.storage.runs import RunStorageSqlMetadata, SqlRunStorage
from dagster._core.storage.schedules import ScheduleStorageSqlMetadata, SqlScheduleStorage
from dagster._serdes import ConfigurableClassData
from filelock import FileLock

from subtype_assets.store.files import publishing
from subtype_assets.store.records import digest

POSTGRES_VARIABLE = "SUBTYPE_POSTGRES_URL"

_BUSY_SECONDS = 60
_SCHEMAS = RunStorageSqlMetadata, SqlEventLogStorageMetadata, ScheduleStorageSqlMetadata


class _Database:
    """What the three storages share. The file has every table, so none has to be looked up."""

    def __init__(self, engine: db.Engine) -> None:
        self._engine = engine
        super().__init__()

    @contextmanager
    def connect(self, run_id: str | None = None) -> Iterator[db.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def has_table(self, table_name: str) -> bool:
        return True

    def upgrade(self) -> None:
        """There is nothing to migrate: see `LakeStorage`."""

    def dispose(self) -> None:
        self._engine.dispose()


class _Runs(_Database, SqlRunStorage):
    def has_built_index(self, migration_name: str) -> bool:
        return True


class _Schedules(_Database, SqlScheduleStorage):
    def has_built_index(self, migration_name: str) -> bool:
        return True


class _Events(_Database, SqlEventLogStorage):
    run_connection = index_connection = _Database.connect

    def has_secondary_index(self, name: str) -> bool:
        return True

    def _has_asset_key_col_on_connection(self, conn: db.Connection, column_name: str) -> bool:
        return True

    @cached_property
    def _watcher(self) -> SqlPollingEventWatcher:
        return SqlPollingEventWatcher(self)

    def watch(self, run_id: str, cursor: str | None, callback: Any) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Any) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._watcher.close()
        super().dispose()


class LakeStorage(CompositeStorage):
    """Runs, events and ticks, in a file that is named after their tables.

    A Dagster release with other tables starts a new file. The record that lasts is the ledger.
    """

    @classmethod
    def config_type(cls) -> Any:
        return {"base_dir": str}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Self:
        columns = [str(c) for s in _SCHEMAS for table in s.tables.values() for c in table.columns]
        path = Path(config_value["base_dir"]) / f"history-{digest(sorted(columns))[:8]}.db"
        if not path.exists():
            _create(path)
        engine = _engine(path, "NORMAL")
        return cls(_Runs(engine), _Events(engine), _Schedules(engine), inst_data)


class LakeInstance(dg.DagsterInstance):
    """Uses `LakeStorage`, or the PostgreSQL database that the environment names.

    So dagster.yaml holds neither the lake's path nor a password.
    """

    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        return {}

    @staticmethod
    def config_defaults(base_dir: str) -> dict[str, Any]:
        settings = yaml.safe_dump({"base_dir": base_dir})
        storage = ConfigurableClassData(__name__, LakeStorage.__name__, settings)
        if os.environ.get(POSTGRES_VARIABLE):
            settings = yaml.safe_dump({"postgres_url": {"env": POSTGRES_VARIABLE}})
            storage = ConfigurableClassData("dagster_postgres", "DagsterPostgresStorage", settings)
        return {**InstanceRef.config_defaults(base_dir), "storage": storage}


def _engine(path: Path, synchronous: str) -> db.Engine:
    url = db.URL.create("sqlite", database=str(path))
    engine = db.create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1)

    @db.event.listens_for(engine, "connect")
    def configure(connection: Any, record: Any) -> None:
        connection.execute(f"PRAGMA synchronous={synchronous}")
        connection.execute("PRAGMA journal_mode=WAL")

    return engine


def _create(path: Path) -> None:
    with FileLock(path.with_suffix(".lock")):
        if path.exists():
            return
        with publishing(path) as partial:
            engine = _engine(partial, "OFF")
            with engine.begin() as connection:
                for schema in _SCHEMAS:
                    schema.create_all(connection)
            engine.dispose()
