"""Commands that build results, or say what needs building."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import click

from subtype_assets.api import Lake
from subtype_assets.api.building import RunResult
from subtype_assets.cli.common import (
    Commands,
    fail_if,
    json_option,
    lake_option,
    print_json,
    reason_option,
    spinner,
)
from subtype_assets.store.records import scope_of

app = Commands()

_studies = click.argument(
    "studies", nargs=-1, metavar="[STUDY]...", help="Default: the whole lake."
)


@app.command(epilog="Example: subtype demo quality-of-life")
@click.argument(
    "name", default="tree", help="tree, consensus, quality-of-life, gene-pairs or network."
)
@lake_option
@json_option
def demo(name: str, lake: Path | None, as_json: bool) -> None:
    """Fill the lake with simulated cohorts, and run a study."""
    with _building() as progress:
        result = Lake(lake).demo(name, progress, check=False)
    _print_run(result, as_json)


@app.command(epilog='Example: subtype run nsclc --reason "March follow-up"')
@_studies
@lake_option
@click.option("--fetch", is_flag=True, help="Download remote sources again.")
@reason_option
@click.option("--scheduler", metavar="ADDRESS", help="A Dask cluster for the resampling.")
@json_option
def run(
    studies: tuple[str, ...],
    lake: Path | None,
    fetch: bool,
    reason: str | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Build what is out of date, and print the findings."""
    with _building() as progress:
        result = Lake(lake).run(
            *studies,
            fetch=fetch,
            reason=reason,
            scheduler=scheduler,
            progress=progress,
            check=False,
        )
    _print_run(result, as_json)


@app.command(epilog="Example: subtype status --json")
@_studies
@lake_option
@json_option
def status(studies: tuple[str, ...], lake: Path | None, as_json: bool) -> None:
    """Say what is out of date, and why."""
    found = Lake(lake).status(*studies)
    if as_json:
        print_json(found)
    elif not (found.stale or found.removed or found.problems):
        print("Everything is up to date.")
    for scope in [] if as_json else found.removed:
        print(f"{scope} has no YAML file any more: a run will retire it")
    for scope, group in groupby([] if as_json else found.stale, lambda e: scope_of(e.asset)):
        entries = list(group)
        if all(entry.reason == "new" for entry in entries):
            print(f"{scope} is out of date: it has never been built")
            continue
        print(f"{scope} is out of date")
        names = {entry.asset: entry.asset.removeprefix(f"{scope}/") for entry in entries}
        for entry in entries:
            if entry.action != "wait":
                reuse = "; an earlier result fits" if entry.action == "reuse" else ""
                print(f"  {names[entry.asset]}: {entry.reason}{reuse}")
        if waiting := [names[entry.asset] for entry in entries if entry.action == "wait"]:
            _print_wrapped(f"only if an input comes out different: {', '.join(waiting)}")
    fail_if(found.problems)


@app.command(epilog="Example: subtype clean")
@lake_option
def clean(lake: Path | None) -> None:
    """Free what no version or release needs."""
    files, size = Lake(lake).clean()
    print(f"Removed {files:,} files, {size / 1e6:,.1f} MB.")


@contextmanager
def _building() -> Iterator[Callable[[str], None]]:
    try:
        with spinner() as progress:
            yield progress
    except KeyboardInterrupt:
        print("Stopped. Finished steps are kept; run again to go on.", file=sys.stderr)
        raise SystemExit(130) from None


def _print_run(result: RunResult, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        if result.number:
            built, reused = len(result.built), len(result.reused)
            print(f"Run {result.number} built {built} assets and reused {reused}.")
        elif not result.problems:
            print("Everything is up to date.")
        for doubt in result.accepted:
            print(f"{doubt} Check that its files are whole.")
        for scope in result.retired:
            print(f"{scope} is retired. `subtype sql --at` still shows its results.")
        for study in result.studies:
            print(f"\nStudy {study.name}")
            for question, lines in study.findings.items():
                print(question)
                for line in lines:
                    _print_wrapped(line)
            print(f"Report: {study.report}")
        for warning in result.warnings:
            print(f"Warning: {warning}", file=sys.stderr)
    fail_if(result.problems)


def _print_wrapped(text: str) -> None:
    width = min(100, shutil.get_terminal_size((100, 24)).columns)
    print(
        textwrap.fill(
            text, width, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
        )
    )
