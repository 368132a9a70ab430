"""The command that serves Dagster's UI."""

from contextlib import suppress
from typing import Annotated

import typer

from subtype_assets.api import Lake
from subtype_assets.cli.common import LakeOption, commands

app = commands()


@app.command(epilog="Example: subtype ui --port 3001")
def ui(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 3000,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="For auditors: nothing can be launched or changed.")
    ] = False,
    lake: LakeOption = None,
) -> None:
    """Serve Dagster's UI on this machine, and refresh the lake as its files change."""

    def announce(address: str) -> None:
        print(f"Dagster's UI is at {address}. Ctrl-C stops it.", flush=True)

    with suppress(KeyboardInterrupt):
        Lake(lake).ui(port, read_only, announce)
