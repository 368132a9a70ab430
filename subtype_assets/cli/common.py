"""The options and the printing that commands share."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

PATH = click.Path(path_type=Path, readable=False)

lake_option = click.option(
    "--lake", type=PATH, metavar="DIR", help="The lake. Default: SUBTYPE_LAKE, or ./data_lake."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
reason_option = click.option("--reason", help="Why; recorded in the ledger. Name no patient.")

_MOST_ROWS = 200


class Commands(click.Group):
    """Its help lists commands in the order of their adding, and Ctrl-C exits as shells expect."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(130)


def print_json(value: Any) -> None:
    def plain(item: Any) -> Any:
        return asdict(item) if is_dataclass(item) and not isinstance(item, type) else str(item)

    print(json.dumps(value, indent=2, default=plain))


def print_frame(frame: "pd.DataFrame", as_json: bool = False) -> None:
    """A table on a terminal, and CSV when piped."""
    if as_json:
        print(frame.to_json(orient="records", indent=2, double_precision=15, date_format="iso"))
    elif sys.stdout.isatty():
        print_table(frame)
    else:
        from subtype_assets.report.spreadsheets import as_text

        as_text(frame).to_csv(sys.stdout, index=False, lineterminator="\n")


def print_table(frame: "pd.DataFrame") -> None:
    """Aligned columns, for people to read."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from subtype_assets.report.words import number

    columns = [
        Column(Text(str(name)), justify="right" if kind.kind in "iuf" else "left", overflow="fold")
        for name, kind in frame.dtypes.items()
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in frame.head(_MOST_ROWS).astype(object).to_numpy().tolist():
        table.add_row(*(Text(number(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else 160).print(table)
    if len(frame) > _MOST_ROWS:
        print(
            f"The first {_MOST_ROWS} of {len(frame):,} rows. Pipe the output or use --json for all."
        )


def fail_if(problems: list[str]) -> None:
    for problem in problems:
        print(f"Error: {problem}", file=sys.stderr)
    if problems:
        sys.exit(1)


@contextmanager
def spinner() -> Iterator[Callable[[str], None]]:
    """Shows the step in hand and the time so far, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("planning")
        yield lambda step: progress.update(task, description=step)
