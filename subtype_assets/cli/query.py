"""Commands that read results."""

from typing import Annotated

import typer

from subtype_assets.api import Lake
from subtype_assets.cli.common import (
    JsonOption,
    LakeOption,
    commands,
    print_frame,
    print_json,
    print_table,
)

app = commands()


@app.command(epilog='Example: subtype sql "select subtype, count(*) from labels group by all"')
def sql(
    query: Annotated[str, typer.Argument(help='DuckDB SQL. "show tables" lists the views.')],
    at: Annotated[
        str | None, typer.Option(metavar="RUN", help="As of a run's number, or a release.")
    ] = None,
    lake: LakeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Query the results; CSV when piped."""
    print_frame(Lake(lake).sql(query, at), as_json)


@app.command(epilog="Example: subtype diff nsclc 1 3")
def diff(
    name: Annotated[str, typer.Argument(help="A cohort or a study.")],
    old: Annotated[str | None, typer.Argument(help="A version, run or release.")] = None,
    new: Annotated[str | None, typer.Argument(help="Default: the latest.")] = None,
    lake: LakeOption = None,
    as_json: JsonOption = False,
) -> None:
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
