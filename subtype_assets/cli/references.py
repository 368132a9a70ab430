"""The command that installs named gene sets."""

import sys
from pathlib import Path

import click

from subtype_assets.api import Lake
from subtype_assets.cli.common import Commands, json_option, lake_option, print_frame

app = Commands()


@app.command(epilog="Example: subtype references hallmark --from h.all.v2024.1.Hs.symbols.gmt")
@click.argument("names", nargs=-1, help="Such as hallmark or reactome. With none, only list them.")
@click.option("--from", "source", metavar="PATH", help="A GMT file, or a folder of MSigDB's files.")
@lake_option
@json_option
def references(
    names: tuple[str, ...], source: str | None, lake: Path | None, as_json: bool
) -> None:
    """Install the gene sets that a study can name, and list them.

    A run downloads those that it needs, so this is for preparing a machine that is offline.
    """
    table = Lake(lake).references(*names, source=source)
    if as_json or not sys.stdout.isatty():
        print_frame(table, as_json)
        return
    for row in table.itertuples():
        held = (
            f"installed: {row.installed}, SHA-256 {row.sha256[:12]}" if row.installed else row.url
        )
        print(f"{row.name:13}{held}")
