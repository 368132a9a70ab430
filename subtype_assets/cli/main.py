"""The entry point. A user's mistake ends in one message and a non-zero exit, with no traceback."""

import gc
import os
import signal
import sys
from pathlib import Path

import click

from subtype_assets.cli import (
    audit,
    build,
    compare,
    export,
    intake,
    models,
    planning,
    query,
    references,
    ui,
)
from subtype_assets.cli.common import Commands, lake_option
from subtype_assets.errors import SubtypeError


@click.group(cls=Commands, epilog="Example: subtype demo")
@lake_option
@click.version_option(package_name="subtype-assets", message="%(package)s %(version)s")
def app(lake: Path | None) -> None:
    """Find patient subtypes, keep them current, and show how each figure came about."""
    if lake:
        os.environ["SUBTYPE_LAKE"] = str(lake)


for group in (intake, references, build, ui, query, compare, export, models, planning, audit):
    for command in group.app.commands.values():
        app.add_command(command)


def main() -> None:
    gc.set_threshold(1_000_000)  # imports make many objects, and no garbage
    # A background job starts with Ctrl-C ignored, and Dagster would then ignore `kill` as well.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        app(prog_name="subtype", windows_expand_args=False)
    except SubtypeError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{place}. Put that right and try again.")
    finally:
        gc.freeze()  # spares the collections at exit
