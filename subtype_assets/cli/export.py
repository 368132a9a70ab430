"""Commands that turn results into files for a paper."""

from pathlib import Path
from typing import Any

import click

from subtype_assets.api import Lake
from subtype_assets.cli.common import PATH, Commands, lake_option, print_frame, spinner
from subtype_assets.errors import InputError
from subtype_assets.store.files import publishing

app = Commands()

_study = click.argument("study", help="A study that has been run.")
_at = click.option("--at", metavar="RUN", help="As of a run's number, or a release.")


@app.command(epilog="Example: subtype export nsclc --out paper")
@_study
@click.option("--out", type=PATH, metavar="DIR", help="Default: exports/STUDY in the lake.")
@_at
@lake_option
def export(study: str, out: Path | None, at: str | None, lake: Path | None) -> None:
    """Write a study's figures, tables and labels as files."""
    with spinner() as progress:
        progress("drawing and writing")
        folder = Lake(lake).export(study, out, at)
    print(f"Wrote figures/, tables/, tables.xlsx, tables.docx, labels.h5ad and adam/ in {folder}")


@app.command(epilog="Example: subtype figure nsclc feature SOX2 TP63 --out figure_2.pdf")
@_study
@click.argument("name", required=False, help="Leave it out to list the study's figures.")
@click.argument("items", nargs=-1, help="The genes, columns, pathways or labelings to show.")
@click.option("--out", type=PATH, metavar="FILE", help="PDF, SVG, PNG or TIFF. Default: NAME.pdf.")
@click.option("--track", "tracks", multiple=True, metavar="COLUMN", help="Above the heat map.")
@click.option("--view", help="Where to find the features. Default: expression first.")
@click.option("--cohort", help="Whose patients to draw. Default: those of discovery.")
@click.option("--width-mm", type=float, metavar="MM", help="The printed width.")
@click.option("--height-mm", type=float, metavar="MM", help="The printed height.")
@click.option("--font", help="An installed font.")
@click.option("--font-size", type=float, metavar="POINTS", help="Default: 8.5.")
@click.option("--colour", "colours", multiple=True, metavar="GROUP=COLOUR", help="Such as A=teal.")
@click.option("--label", "labels", multiple=True, metavar="OLD=NEW", help="Replace these words.")
@click.option("--dpi", type=click.IntRange(50, 1200), default=300, help="Of a PNG or TIFF.")
@_at
@lake_option
def figure(
    study: str,
    name: str | None,
    items: tuple[str, ...],
    out: Path | None,
    dpi: int,
    at: str | None,
    lake: Path | None,
    **options: Any,
) -> None:
    """Save one figure at its printed size, and print its caption."""
    results = Lake(lake).results(study, at)
    if not name:
        _print_names(results.figures)
        return
    _require_suffix(out, ".pdf", ".svg", ".png", ".tiff", ".tif")
    given = {key: value for key, value in options.items() if value not in (None, ())}
    given |= {key: _pairs(given[key]) for key in ("colours", "labels") if key in given}
    drawn = results.figure(name, *items, **given)
    out = out or Path(f"{name}.pdf")
    with publishing(out, is_private=True) as partial:
        drawn.savefig(partial, format=out.suffix[1:].lower(), dpi=dpi)
    width, height = 25.4 * drawn.get_size_inches()
    print(f"Wrote {out}, {width:.0f} by {height:.0f} mm.\n{drawn.caption}")


@app.command(epilog="Example: subtype table nsclc table_1 --out table_1.xlsx")
@_study
@click.argument("name", required=False, help="Leave it out to list the study's tables.")
@click.option("--out", type=PATH, metavar="FILE", help="CSV or XLSX. Default: print it.")
@_at
@lake_option
def table(
    study: str, name: str | None, out: Path | None, at: str | None, lake: Path | None
) -> None:
    """Print or save one of a study's tables."""
    from subtype_assets.report.spreadsheets import as_text, write_workbook

    results = Lake(lake).results(study, at)
    if not name:
        _print_names(results.tables)
        return
    _require_suffix(out, ".csv", ".xlsx")
    frame = results.table(name)
    if not out:
        print_frame(frame)
        return
    with publishing(out, is_private=True) as partial:
        if out.suffix.lower() == ".csv":
            as_text(frame).to_csv(partial, index=False)
        else:
            write_workbook(partial, {name: frame}, results.tables)
    print(f"Wrote {out}")


def _print_names(about: dict[str, str]) -> None:
    for name, text in about.items():
        print(f"{name}: {text}")


def _require_suffix(out: Path | None, *suffixes: str) -> None:
    if out and out.suffix.lower() not in suffixes:
        raise InputError(f"End the name of {out} with one of {', '.join(suffixes)}.")


def _pairs(written: tuple[str, ...]) -> dict[str, str]:
    for text in (text for text in written if "=" not in text):
        raise InputError(f'"{text}" has no "=". Write --colour A=teal, or --label "OLD=NEW".')
    return dict(text.rsplit("=", 1) for text in written)
