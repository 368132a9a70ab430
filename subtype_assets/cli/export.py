"""The command that turns results into files for a paper."""

from pathlib import Path
from typing import Annotated

import typer

from subtype_assets.api import Lake
from subtype_assets.cli.common import LakeOption, commands, spinner

app = commands()


@app.command(epilog="Example: subtype export nsclc --out paper")
def export(
    study: str,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: exports/STUDY in the lake.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="RUN", help="As of a run's number, or a release.")
    ] = None,
    lake: LakeOption = None,
) -> None:
    """Write a study's figures, tables and labels as files."""
    with spinner() as progress:
        progress("drawing and writing")
        folder = Lake(lake).export(study, out, at)
    print(f"Wrote figures/, tables/, tables.xlsx and labels.h5ad in {folder}")
