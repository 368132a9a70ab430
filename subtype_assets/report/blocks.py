"""What a section is made of. Sections return these; the page and the export lay them out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.specs.figures import Figures

_POOLED, _FEWEST = 5, 3

POOLED = "Neighbouring patients are averaged in fives; `subtype export` draws each."


@dataclass(frozen=True)
class Figure:
    """`draw(figure, **data)` fills a Matplotlib figure of `size` inches.

    It is drawn again only when its data or code change, so `data` is all that it may depend on.
    `name` is unique within a study and names the exported files. A key figure also shows in
    Dagster's UI. One that pools patients, as reports must, gives the `unpooled` data for exports.
    `look` is filled in from the study's settings when it is drawn.
    """

    name: str
    caption: str
    draw: Callable[..., None]
    data: dict[str, Any]
    size: tuple[float, float] = (7.0, 3.2)
    is_key: bool = False
    unpooled: dict[str, Any] | None = None
    look: Figures = field(default_factory=Figures)


@dataclass(frozen=True)
class Listing:
    """A sortable, searchable table. Column names are its headings; it holds no patient's id.

    One with a `name` is a table for a paper, which can be asked for by that name.
    """

    caption: str
    frame: pd.DataFrame
    name: str | None = None


@dataclass(frozen=True)
class Tabs:
    """Alternatives that the reader flips between. All of them print."""

    panels: dict[str, list["Block"]]
    selected: str | None = None


Block = str | Figure | Listing | Tabs


@dataclass
class Section:
    """One part of the report.

    Attributes
    ----------
    methods
        Sentences for the methods paragraph, written from the settings that were used.
    citations
        The works that those sentences cite by author and year.
    skipped
        What could not be done with these data, and what it needs.
    """

    title: str
    blocks: list[Block] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    citations: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)


def listing(
    caption: str, frame: pd.DataFrame, headings: dict[str, str], name: str | None = None
) -> Listing:
    """The columns of `frame` that `headings` names, under those headings."""
    return Listing(caption, frame[list(headings)].rename(columns=headings), name)


def alternatives(panels: dict[str, list[Block]]) -> list[Block]:
    """Tabs of the panels that hold something, or the blocks of the only one."""
    filled = {label: blocks for label, blocks in panels.items() if blocks}
    return [Tabs(filled)] if len(filled) > 1 else next(iter(filled.values()), [])


def in_fives(sizes: Iterable[int]) -> np.ndarray:
    """For patients in groups of these sizes, a number that each shares with a few neighbours."""
    runs = np.zeros(0, int)
    for size in sizes:
        last = max(size // _POOLED - 1, 0)
        runs = np.append(runs, len(runs) + np.minimum(np.arange(size) // _POOLED, last))
    return runs


def pooled(figure: Figure, name: str) -> Figure:
    """A figure whose data `name` has a column for each patient, with the mean of a few in each."""
    columns = figure.data[name].T.astype(float).groupby(in_fives(figure.data["sizes"].values()))
    means = columns.transform("mean").where(columns.transform("count") >= _FEWEST).T
    return replace(figure, data=figure.data | {name: means}, unpooled=figure.data)


def figures_in(blocks: list[Block]) -> list[Figure]:
    return [block for block in _flat(blocks) if isinstance(block, Figure)]


def named_listings(blocks: list[Block]) -> list[Listing]:
    return [block for block in _flat(blocks) if isinstance(block, Listing) and block.name]


def _flat(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Tabs):
            for panel in block.panels.values():
                yield from _flat(panel)
        else:
            yield block
