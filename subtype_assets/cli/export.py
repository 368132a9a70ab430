"""The command that turns results into files for a paper."""

from pathlib import Path

import click

from subtype_assets.api import Lake
from subtype_assets.cli.common import PATH, Commands, lake_option, spinner

app = Commands()


@app.command(epilog="Example: subtype export nsclc --out paper")
@click.argument("study", help="A study that has been run.")
@click.option("--out", type=PATH, metavar="DIR", help="Default: exports/STUDY in the lake.")
@click.option("--at", metavar="RUN", help="As of a run's number, or a release.")
@lake_option
def export(study: str, out: Path | None, at: str | None, lake: Path | None) -> None:
    """Write a study's figures, tables and labels as files."""
    with spinner() as progress:
        progress("drawing and writing")
        folder = Lake(lake).export(study, out, at)
    print(f"Wrote figures/, tables/, tables.xlsx, tables.docx, labels.h5ad and adam/ in {folder}")
