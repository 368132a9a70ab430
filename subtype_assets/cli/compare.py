"""The command that sets a study's methods side by side."""

import sys
from typing import Annotated

import typer

from subtype_assets.api import Lake
from subtype_assets.cli.common import JsonOption, LakeOption, commands, print_frame

app = commands()


@app.command(epilog="Example: subtype compare demo")
def compare(
    study: Annotated[str, typer.Argument(help="A study that has been run.")],
    lake: LakeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show every learner and ensemble side by side; CSV when piped.

    The study's `profiles: {ensembles: [...]}` says which ensembles are compared.
    """
    table = Lake(lake).compare(study)
    if as_json or not sys.stdout.isatty():
        print_frame(table, as_json)
        return
    kinds = table["kind"].mask(table["is_used"], "used")
    narrow = table.assign(kind=kinds).drop(columns=["is_used", "patients", "smallest"])
    print_frame(narrow.rename(columns=lambda name: name.replace("_", " ")))
    if "exploratory_p" in table:
        print("\nThe p-values are exploratory: do not choose a method by them.")
