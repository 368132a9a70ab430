"""Survival and quality of life by arm within each subtype, and the patient-flow diagram."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import TYPE_CHECKING

import pandas as pd

from subtype_assets.report.figures.survival import draw_curves
from subtype_assets.report.palette import FITTED, INK, MUTED
from subtype_assets.report.words import DAYS_PER_MONTH, shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FLOW_CHARACTERS = (22, 38, 29, 27)  # that fit on a line of each box

_ACROSS = 3
_FLOW_WIDTH = 8.0
_LINE, _PADDING, _GAP, _ARROW = 0.145, 0.07, 0.14, 0.22  # inches


def draw_arms(
    figure: "Figure",
    curves: pd.DataFrame,
    colours: Mapping[str, str],
    titles: Mapping[str, str],
    endpoint: str,
) -> None:
    """A panel for each subtype of `titles`. `curves` holds rows of the treatment_curves table."""
    panels = figure.subfigures(len(titles), squeeze=False)[:, 0]
    for panel, (subtype, title) in zip(panels, titles.items(), strict=True):
        own = curves[curves["subtype"] == subtype]
        draw_curves(panel, own.assign(subtype=own["arm"]), colours, title, endpoint)


def changes_size(panels: int) -> tuple[float, float]:
    return 7.0, 0.7 + 1.9 * ceil(panels / _ACROSS)


def draw_changes(
    figure: "Figure", rows: pd.DataFrame, colours: Mapping[str, str], titles: Mapping[str, str]
) -> None:
    """A panel for each `group` of `titles`. `rows` are those of qol_change for one scale."""
    across = min(len(titles), _ACROSS)
    grid = figure.subplots(ceil(len(titles) / across), across, sharey=True, squeeze=False)
    months, lines = rows["time_days"] / DAYS_PER_MONTH, {}
    for axes, (group, title) in zip(grid.flat, titles.items(), strict=False):
        axes.axhline(0, color=MUTED, linewidth=0.8, zorder=0)
        for place, (arm, colour) in enumerate(colours.items()):
            own = rows[(rows["group"] == group) & (rows["arm"] == arm)]
            x = months[own.index] + 0.012 * months.max() * place
            axes.vlines(x, own["lower"], own["upper"], color=colour, linewidth=0.8)
            [lines[arm]] = axes.plot([0, *x], [0, *own["change"]], "o-", color=colour, markersize=3)
        axes.set(title=shorten(title, 28), xlabel="Months")
    for axes in grid.flat[len(titles) :]:
        axes.remove()
    for axes in grid[:, 0]:
        axes.set_ylabel("Mean change, points")
    names = [f" {shorten(arm, 28)}" for arm in lines]
    figure.legend(lines.values(), names, loc="outside upper center", ncols=_ACROSS)


def flow_size(cohorts: Sequence[Sequence[Sequence[str]]]) -> tuple[float, float]:
    return _FLOW_WIDTH, sum(_height(boxes) + _GAP for boxes in cohorts)


def draw_flow(figure: "Figure", cohorts: Sequence[Sequence[Sequence[str]]]) -> None:
    """A row of four boxes for each cohort. A box is lines of text, of which the first is bold."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import Rectangle
    from matplotlib.transforms import Affine2D

    figure.set_layout_engine("none")
    planned = flow_size(cohorts)  # the whole diagram is scaled from this to the figure's size
    inches = Affine2D().scale(1 / planned[0], 1 / planned[1]) + figure.transFigure
    size, top = 7.5 * min(figure.get_size_inches() / planned), planned[1] - _GAP / 2
    unit = (_FLOW_WIDTH - 3 * _ARROW - 8 * _PADDING - 0.04) / sum(FLOW_CHARACTERS)
    for boxes in cohorts:
        left, height = 0.02, _height(boxes)
        for place, (lines, characters) in enumerate(zip(boxes, FLOW_CHARACTERS, strict=True)):
            width = unit * characters + 2 * _PADDING
            frame = Rectangle((left, top - height), width, height, fill=False, color=MUTED, lw=0.7)
            figure.add_artist(frame).set_transform(inches)
            for number, line in enumerate(lines):
                y, weight = top - _PADDING - _LINE * (number + 0.75), "normal" if number else "bold"
                text = figure.text(left + _PADDING, y, line, size=size, weight=weight)
                text.set(transform=inches, label=FITTED)
            if place:
                x, y = [left - _ARROW, left - 0.04], top - height / 2
                arrow = Line2D(x, [y, y], color=INK, lw=0.8, marker=">", ms=4, markevery=[1])
                figure.add_artist(arrow).set_transform(inches)
            left += width + _ARROW
        top -= height + _GAP


def _height(boxes: Sequence[Sequence[str]]) -> float:
    return _LINE * max(map(len, boxes)) + 2 * _PADDING
