"""The command that sets a study's methods side by side."""

import sys
from pathlib import Path

import click

from subtype_assets.api import Lake
from subtype_assets.cli.common import Commands, json_option, lake_option, print_frame

app = Commands()


@app.command(epilog="Example: subtype compare demo")
@click.argument("study", help="A study that has been run.")
@lake_option
@json_option
def compare(study: str, lake: Path | None, as_json: bool) -> None:
    """Show every learner and ensemble side by side; CSV when piped.

    The study's `profiles: {ensembles: [...]}` says which ensembles are compared.
    """
    table = Lake(lake).compare(study)
    if as_json or not sys.stdout.isatty():
        print_frame(table, as_json)
        return
    kinds = table["kind"].mask(table["is_used"], "used")
    hidden = ["is_used", "patients", "smallest", "davies_bouldin", "calinski_harabasz"]
    narrow = table.assign(kind=kinds).drop(columns=hidden, errors="ignore")
    print_frame(narrow.rename(columns=lambda name: name.replace("_", " ")))
    if "exploratory_p" in table:
        print("\nThe p-values are exploratory: do not choose a method by them.")
