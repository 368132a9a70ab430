"""The command that serves Dagster's UI."""

import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import click

from subtype_assets.api import Lake
from subtype_assets.cli.common import Commands, lake_option

app = Commands()


@app.command(epilog="Example: subtype ui --port 3001")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=3000,
    show_default=True,
    help="0 takes any that is free.",
)
@click.option(
    "--report-port",
    type=click.IntRange(0, 65535),
    default=0,
    help="Where the UI's links find the reports. Default: any that is free.",
)
@click.option("--read-only", is_flag=True, help="For auditors: nothing can be launched or changed.")
@click.option(
    "--open/--no-open",
    "opens",
    default=lambda: sys.stdout.isatty(),
    help="Show the findings in a browser. Default: when run in a terminal.",
)
@lake_option
def ui(port: int, report_port: int, read_only: bool, opens: bool, lake: Path | None) -> None:
    """Serve Dagster's UI on this machine, and refresh the lake as its files change."""

    served = Lake(lake)

    def announce(address: str) -> None:
        start = address + served.start_page()
        print(f"Start with the findings: {start}")
        print(f"Dagster's UI is at {address}. Ctrl-C stops it.", flush=True)
        if opens:  # some browsers return only once they are closed
            Thread(target=webbrowser.open, args=[start], daemon=True).start()

    with suppress(KeyboardInterrupt):
        served.ui(port, read_only, announce, report_port)
