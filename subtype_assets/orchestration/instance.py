"""The Dagster instance that commands write to. Run as a module, this sets up the lake's own."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import dagster as dg
from sqlalchemy.exc import DatabaseError

from subtype_assets.audit.erasure.purge import UNPRUNED
from subtype_assets.errors import InputError, RunError
from subtype_assets.orchestration.assets import Names
from subtype_assets.orchestration.sync import COMMAND_TAG, sync
from subtype_assets.store.files import publish
from subtype_assets.store.layout import Layout
from subtype_assets.store.records import digest

_QUIET = """\
# A run's events are in the UI, and need not fill the terminal too.
python_logs:
  python_log_level: CRITICAL
"""
_SETTINGS = f"""\
# Dagster's settings for this lake. Edits are kept.
telemetry:
  enabled: false
freshness:
  enabled: false
nux:
  enabled: false
run_queue:
  dequeue_interval_seconds: 1
{_QUIET}retention:
  sensor:
    purge_after_days:
      skipped: 1
# What libraries print could quote patients' data, so it is not stored.
compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""
_HISTORY_OF_FORMAT_1 = "history-*.db*"
_STORAGE_OF_FORMAT_1 = r"instance_class:\n  module: subtype_assets\..*\n.*\n"


@contextmanager
def own_home(layout: Layout) -> Iterator[Path]:
    """store/dagster, with its settings; or a link to it, if Dagster would misread its path."""
    path = layout.dagster / "dagster.yaml"
    written = path.read_text() if path.is_file() else None
    settings = _SETTINGS if written is None else re.sub(_STORAGE_OF_FORMAT_1, _QUIET, written)
    if settings != written:
        publish(path, settings.encode())
    if not re.search(r"[\[?*%]", str(layout.dagster)):  # it goes into a glob and into a URL
        yield layout.dagster
        return
    with TemporaryDirectory() as folder:
        Path(folder, "dagster").symlink_to(layout.dagster)
        yield Path(folder, "dagster")


@contextmanager
def open_instance(layout: Layout, is_own: bool = False) -> Iterator[dg.DagsterInstance]:
    """The instance that DAGSTER_HOME names; without it, or if `is_own`, the lake's own."""
    given = None if is_own else os.environ.get("DAGSTER_HOME")
    try:
        with ExitStack() as held:
            if not given or Path(given).resolve() == layout.dagster:
                given = str(held.enter_context(own_home(layout)))
            with layout.turn("instance"):  # which may have its tables to create
                instance = held.enter_context(dg.DagsterInstance.from_config(given))
            yield instance
    except dg.DagsterInvalidConfigError as error:
        raise InputError(f"{given}/dagster.yaml: {error.errors[0].message}") from None
    except DatabaseError as error:
        raise RunError(
            f"Dagster's history cannot be written: {error.orig}. Check the disk's free space and "
            "run again; finished steps are kept."
        ) from None


def command_tags(layout: Layout) -> dict[str, str]:
    """They tell the runs of this lake's commands from all others."""
    return {COMMAND_TAG: digest(str(layout.root))[:16]}


def close_abandoned(instance: dg.DagsterInstance, tags: dict[str, str]) -> None:
    """Mark killed runs as failed. The caller holds the lake's lock, so they cannot be at work."""
    status = dg.DagsterRunStatus
    unfinished = [status.NOT_STARTED, status.STARTING, status.STARTED, status.CANCELING]
    for record in instance.get_run_records(dg.RunsFilter(statuses=unfinished, tags=tags)):
        instance.report_run_failed(record.dagster_run, "It was killed. Finished steps are kept.")


def prune(layout: Layout) -> tuple[int, int]:
    """Start the lake's own history afresh from its ledger. Gives the files and bytes freed."""

    def sizes() -> dict[Path, int]:
        return {path: path.stat().st_size for path in layout.dagster.rglob("*.db")}

    with layout.lock():
        before = sizes()
        for path in layout.dagster.glob(_HISTORY_OF_FORMAT_1):
            path.unlink()
        try:
            _start_afresh(layout)
        except RunError:  # the disk is full, so no run is at work; this makes room for next time
            for path in layout.dagster.glob("history/runs/*-*.db*"):
                path.unlink()
        after = sizes()
    return len(before.keys() - after), max(sum(before.values()) - sum(after.values()), 0)


def _start_afresh(layout: Layout) -> None:
    """Deleting runs one by one would leave their files, snapshots and assets' events behind."""
    with open_instance(layout, is_own=True) as instance:
        close_abandoned(instance, command_tags(layout))
        if all(record.dagster_run.is_finished for record in instance.get_run_records()):
            with layout.turn("sync"):
                instance.delete_run("")  # the events of no run, whose file a wipe passes over
                instance.wipe()
            for path in layout.dagster.rglob("*.db"):
                with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path)) as file:
                    file.execute("vacuum")  # if it is busy, its free pages are used again
            (layout.dagster / UNPRUNED).unlink(missing_ok=True)
            sync(instance, Names.within(layout), layout)


if __name__ == "__main__":
    with open_instance(Layout(), is_own=True):
        pass
