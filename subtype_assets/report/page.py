"""A study's report: one HTML file that loads nothing from anywhere else."""

import base64
import gzip
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import pandas as pd
from jinja2 import Environment

from subtype_assets.methods.transfer.model import LEAST_LOCKED
from subtype_assets.report import words
from subtype_assets.report.blocks import POOLED, Figure, Listing, Section, Tabs, figures_in
from subtype_assets.report.drawing import figure_key, font_problem, styled
from subtype_assets.report.findings.record import lines_of
from subtype_assets.report.lookup import lookup_json
from subtype_assets.report.methods_text import methods_of
from subtype_assets.report.palette import text_on
from subtype_assets.report.parallel import render_all
from subtype_assets.report.results import Results
from subtype_assets.report.spreadsheets import as_text
from subtype_assets.report.unused import unused_colours, unused_sizes
from subtype_assets.templating import templates_of

# Each takes `Results` and gives a `Section`, or None if the study has nothing for it.
SECTIONS = (
    "subtype_assets.report.sections.warnings:section",
    "subtype_assets.report.sections.classes:section",
    "subtype_assets.report.sections.tree:section",
    "subtype_assets.report.sections.structure:section",
    "subtype_assets.report.sections.signature:section",
    "subtype_assets.report.sections.risk_score:section",
    "subtype_assets.report.sections.survival:section",
    "subtype_assets.report.sections.trial:section",
    "subtype_assets.report.sections.quality_of_life:section",
    "subtype_assets.report.sections.validation:section",
    "subtype_assets.report.sections.published:section",
    "subtype_assets.report.sections.clinical:section",
    "subtype_assets.report.sections.mutations:section",
    "subtype_assets.report.sections.genome:section",
    "subtype_assets.report.sections.markers:section",
    "subtype_assets.report.sections.enrichment:section",
    "subtype_assets.report.sections.pathways:section",
    "subtype_assets.report.sections.immune:section",
    "subtype_assets.report.sections.drugs:section",
    "subtype_assets.report.sections.network:section",
    "subtype_assets.report.sections.consensus:section",
    "subtype_assets.report.sections.cohesion:section",
    "subtype_assets.report.sections.comparison:section",
    "subtype_assets.report.sections.reruns:section",
    "subtype_assets.report.sections.flow:section",
    "subtype_assets.report.sections.data:section",
    "subtype_assets.report.sections.sample_checks:section",
    "subtype_assets.report.sections.changes:section",
    "subtype_assets.report.sections.checklist:section",
)

_PROFILES = tuple(
    f".{name}:section"
    for name in (
        "clinical",
        "mutations",
        "genome",
        "markers",
        "pathways",
        "immune",
        "drugs",
        "network",
    )
)

MOST_ROWS = 400
_PRINTED_LETTERS = 104  # across A4, in tables
_LONG_WORD = 24  # letters; a longer one may be broken anywhere


@dataclass(frozen=True)
class Page:
    """The HTML, and its figures as rows of name, key, svg and is_key.

    `sections` gives the title, anchor and figures of each, and the tables that it was drawn from.
    `warnings` name the settings that had no effect.
    """

    html: str
    figures: list[dict[str, Any]]
    sections: list[dict[str, Any]]
    warnings: list[str]


def sections_of(results: Results, withheld: tuple[str, ...] = ()) -> Iterator[Section]:
    shown = (name for name in SECTIONS if not name.endswith(withheld))
    for name in shown:
        results.read.clear()
        if section := resolve_name(name)(results):
            yield section


def figures_of(
    results: Results, shown_rows: Callable[[pd.DataFrame], pd.DataFrame]
) -> Iterator[Figure]:
    """The report's figures, with only the patients that `shown_rows` gives.

    The flow diagram draws no patient, and has to add up to the counts in the tables.
    """
    narrowed = results.narrowed(shown_rows)
    for name in SECTIONS:
        if section := resolve_name(name)(results if name.endswith(".flow:section") else narrowed):
            yield from figures_in(section.blocks)


def make_page(results: Results, drawn: Mapping[str, str]) -> Page:
    """`drawn` holds the SVG of earlier figures by key; those that still fit are not redrawn."""
    sections: list[Section] = []
    figures: list[dict[str, Any]] = []
    widths: dict[str, float] = {}
    contents: list[dict[str, Any]] = []
    sizes = results.table("subtypes")["patients"]
    withheld = _PROFILES if sizes.between(1, LEAST_LOCKED - 1).any() else ()

    def undrawn() -> Iterator[Figure]:
        for section in sections_of(results, withheld):
            sections.append(section)
            contents.extend([_contents(section, results.read)] if section.blocks else [])
            for figure in figures_in(section.blocks):
                figure = styled(figure, results.look)
                key, widths[figure.name] = figure_key(figure), round(figure.size[0], 3)
                figures.append({"name": figure.name, "key": key, "is_key": figure.is_key})
                if key not in drawn:
                    yield figure

    new = render_all(undrawn(), "svg")
    for row in figures:
        row["svg"] = drawn[row["key"]] if row["key"] in drawn else next(new)[0].decode()
    skipped = {row["analysis"]: row["needs"] for row in results.table("skipped").to_dict("records")}
    if problem := font_problem(results.look):
        skipped["The figures' font"] = problem
    warnings = list(unused_colours(results, results.look.colours))
    warnings += [] if withheld else unused_sizes(results, widths)  # exports have more figures
    if warnings:
        skipped["Some settings of the figures"] = " ".join(warnings)
    if withheld:
        skipped["Profiles of the groups"] = (
            f"A group has under {LEAST_LOCKED} patients, whose own values they would show. Raise "
            "`min_subtype_size`, or see `subtype export`."
        )
    methods, citations = methods_of(sections)
    html = (
        templates()
        .get_template("study.html")
        .render(
            title=results.settings["title"] or results.study,
            results=results,
            answers=lines_of(results.table("findings")),
            sections=[section for section in sections if section.blocks],
            images={
                row["name"]: {"svg": _base64(row["svg"].encode()), "inches": widths[row["name"]]}
                for row in figures
            },
            lookup=None if withheld else lookup_json(results),
            methods=methods,
            citations=citations,
            skipped=skipped | {what: why for s in sections for what, why in s.skipped.items()},
        )
    )
    return Page(html, figures, contents, warnings)


def _contents(section: Section, read: set[str]) -> dict[str, Any]:
    listed = {"figures": [f.name for f in figures_in(section.blocks)], "tables": sorted(read)}
    return {"title": section.title, "anchor": _anchor(section.title)} | listed


def templates() -> Environment:
    environment = templates_of("subtype_assets.report")
    environment.tests.update(
        long=lambda text: any(len(word) > _LONG_WORD for word in text.split()),
        wide=_is_wide,
        figure=lambda block: isinstance(block, Figure),
        listing=lambda block: isinstance(block, Listing),
        tabs=lambda block: isinstance(block, Tabs),
    )
    environment.filters.update(
        anchor=_anchor,
        cells=_cells,
        csv=lambda frame: as_text(frame).to_csv(index=False, float_format="%.6g"),
        packed=lambda text: _base64(gzip.compress(text.encode(), 6, mtime=0)),
        text_on=text_on,
    )
    environment.globals.update(
        most_rows=MOST_ROWS, pooled=POOLED, no_rows=Listing("", pd.DataFrame())
    )
    return environment


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _anchor(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")


def _cells(frame: pd.DataFrame) -> list[list[tuple[str, float | None]]]:
    """Each cell's text and, for a number, the value by which it sorts."""
    rows = frame.head(MOST_ROWS).astype(object).to_numpy().tolist()
    return [[(words.number(value), _sort_value(value)) for value in row] for row in rows]


def _is_wide(frame: pd.DataFrame) -> bool:
    """Whether its longest words, side by side, would pass the edge of a printed page."""
    columns = zip(
        map(str, frame), *([text for text, _ in row] for row in _cells(frame)), strict=True
    )
    longest = (max(map(len, " ".join(column).split()), default=0) for column in columns)
    return sum(min(letters, _LONG_WORD) + 2 for letters in longest) > _PRINTED_LETTERS


def _sort_value(value: Any) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and value == value
    return float(f"{value:.6g}") if is_number else None
