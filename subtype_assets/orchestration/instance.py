"""The Dagster instance of a lake, shared by the command line and the UI."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from subtype_assets.errors import RunError
from subtype_assets.store.files import publish
from subtype_assets.store.layout import Layout

if TYPE_CHECKING:
    from dagster import DagsterInstance

_SETTINGS = """\
# Dagster's settings for this lake. Edits are kept.
instance_class:
  module: subtype_assets.orchestration.storage
  class: LakeInstance
telemetry:
  enabled: false
nux:
  enabled: false
# Runs take turns at the lake's lock. A queue would wait for ever on a run that was killed.
run_coordinator:
  module: dagster._core.run_coordinator
  class: DefaultRunCoordinator
retention:
  sensor:
    purge_after_days:
      skipped: 1
# What libraries print could quote patients' data, so it is not stored.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""


def dagster_home(layout: Layout) -> Path:
    """The folder for DAGSTER_HOME, with its settings written on first use."""
    settings = layout.dagster / "dagster.yaml"
    if not settings.is_file():
        publish(settings, _SETTINGS.encode())
    return layout.dagster


@contextmanager
def open_instance(layout: Layout) -> Iterator["DagsterInstance"]:
    from dagster import DagsterInstance
    from sqlalchemy.exc import DatabaseError

    try:
        with DagsterInstance.from_config(str(dagster_home(layout))) as instance:
            yield instance
    except DatabaseError as error:
        raise RunError(
            f"Dagster's history in {layout.dagster} cannot be written: {error.orig}. Check the "
            "disk's free space and run again; finished steps are kept."
        ) from None
