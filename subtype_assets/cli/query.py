"""Commands that read results."""

from pathlib import Path

import click

from subtype_assets.api import Lake
from subtype_assets.cli.common import (
    Commands,
    json_option,
    lake_option,
    print_frame,
    print_json,
    print_table,
)

app = Commands()


@app.command(epilog='Example: subtype sql "select subtype, count(*) from labels group by all"')
@click.argument("query", help='DuckDB SQL. "show tables" lists the views.')
@click.option("--at", metavar="RUN", help="As of a run's number, or a release.")
@lake_option
@json_option
def sql(query: str, at: str | None, lake: Path | None, as_json: bool) -> None:
    """Query the results; CSV when piped."""
    print_frame(Lake(lake).sql(query, at), as_json)


@app.command(epilog="Example: subtype diff nsclc 1 3")
@click.argument("name", help="A cohort or a study.")
@click.argument("old", required=False, help="A version, run or release.")
@click.argument("new", required=False, help="Default: the latest.")
@lake_option
@json_option
def diff(name: str, old: str | None, new: str | None, lake: Path | None, as_json: bool) -> None:
    """Show who came, left or changed between two versions."""
    found = Lake(lake).diff(name, old, new)
    if as_json:
        frames = {"summary": found.summary, "details": found.details}
        records = {
            k: f.astype(object).where(f.notna(), None).to_dict("records") for k, f in frames.items()
        }
        print_json({"title": found.title, **records})
        return
    print(f"{found.title}\n")
    if len(found.summary):
        print_table(found.summary)
    changed = found.details[found.details["change"] != "stayed"]
    print()
    if len(changed):
        print_frame(changed)
    else:
        print("No patient or value changed.")
