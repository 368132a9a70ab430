"""The Dagster instance of a lake, shared by the command line and the UI.

Run as a module, it only sets the instance up, for services that are started separately.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from subtype_assets.errors import InputError, RunError
from subtype_assets.specs.base import parse_yaml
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
freshness:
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


@contextmanager
def open_instance(layout: Layout) -> Iterator["DagsterInstance"]:
    """The instance in store/dagster, whose settings are written on first use."""
    from sqlalchemy.exc import DatabaseError

    try:
        with _load(layout) as instance:
            yield instance
    except DatabaseError as error:
        raise RunError(
            f"Dagster's history cannot be written: {error.orig}. Check the disk's free space and "
            "run again; finished steps are kept."
        ) from None


def _load(layout: Layout) -> "DagsterInstance":
    from dagster import DagsterInstance, DagsterInvalidConfigError
    from dagster._core.instance.ref import InstanceRef

    from subtype_assets.orchestration.storage import POSTGRES_VARIABLE

    path = layout.dagster / "dagster.yaml"
    if not path.is_file():
        publish(path, _SETTINGS.encode())
    # Dagster looks for the file by glob, and so would miss it under a path that holds "[".
    settings = parse_yaml(path.read_bytes(), str(path))
    try:
        reference = InstanceRef.from_dir(str(layout.dagster), overrides=settings)
        return DagsterInstance.from_ref(reference)
    except DagsterInvalidConfigError as error:
        raise InputError(f"{path}: {error.errors[0].message}") from None
    except Exception:
        if not os.environ.get(POSTGRES_VARIABLE):
            raise
        raise InputError(  # the driver's own words may hold the password
            f"The database in {POSTGRES_VARIABLE} cannot be opened. Check that it is up, that its "
            "address begins postgresql+psycopg2://, and that the extra `postgres` is installed."
        ) from None


if __name__ == "__main__":
    with open_instance(Layout()):
        pass
