"""The entry point. A user's mistake ends in one message and a non-zero exit, with no traceback."""

import gc
import os
import signal
import sys
from typing import Annotated

import typer

from subtype_assets.cli import audit, build, compare, export, intake, models, query, ui
from subtype_assets.cli.common import LakeOption, commands
from subtype_assets.errors import SubtypeError

# Imports make many objects and no garbage; looking for it often would slow every command.
_OBJECTS_PER_COLLECTION = 200_000

app = commands()
for group in (intake, build, ui, query, compare, export, models, audit):
    app.add_typer(group.app)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"subtype-assets {version('subtype-assets')}")
        raise typer.Exit


@app.callback(epilog="Example: subtype demo")
def subtype(
    lake: LakeOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find patient subtypes, keep them current, and show how each figure came about."""
    if lake:
        os.environ["SUBTYPE_LAKE"] = str(lake)


def main() -> None:
    # A background job starts with Ctrl-C ignored, and Dagster would then ignore `kill` as well.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        app(prog_name="subtype")
    except SubtypeError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{place}. Put that right and try again.")
    finally:
        gc.freeze()  # spares the collections at exit
