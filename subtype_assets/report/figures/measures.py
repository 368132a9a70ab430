"""Numbers as boxes of their quartiles, with a panel for each number."""

from collections.abc import Mapping
from math import ceil
from typing import TYPE_CHECKING

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.palette import INK

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDTH = 7.0
_BOXES_ACROSS = 44
_LETTERS_PER_INCH = 13


def _across(boxes: pd.DataFrame) -> int:
    """Panels in a row: as many as leave room for the boxes, spread evenly over the rows."""
    panels = boxes.groupby("panel")
    most = max(1, min(4, _BOXES_ACROSS // int(panels.size().max())))
    return ceil(len(panels) / ceil(len(panels) / most))


def boxes_size(boxes: pd.DataFrame) -> tuple[float, float]:
    across = _across(boxes)
    each = max(2.2, 0.6 + 0.16 * boxes.groupby("panel").size().max())
    return min(_WIDTH, max(3.4, each * across)), 0.4 + 1.8 * ceil(boxes["panel"].nunique() / across)


def draw_boxes(
    figure: "Figure", boxes: pd.DataFrame, colours: Mapping[str, str], axis_name: str = ""
) -> None:
    """`boxes` has panel, place (along the x axis), series (a key of `colours`) and quartiles.

    With an `axis_name`, all panels show that one quantity, on one scale.
    """
    from matplotlib.patches import Patch

    panels, across = boxes.groupby("panel", sort=False), _across(boxes)
    grid = figure.subplots(
        ceil(len(panels) / across), across, sharey=bool(axis_name), squeeze=False
    ).ravel()
    room = int(_LETTERS_PER_INCH * figure.get_figwidth() / across)
    series = [name for name in colours if (boxes["series"] == name).any()]
    for axes, (panel, own) in zip(grid, panels, strict=False):
        places, step = list(dict.fromkeys(own["place"])), 0.8 / len(series)
        x = own["place"].map(places.index) + step * (own["series"].map(series.index) + 0.5) - 0.4
        bottom, height = own["lower_quartile"], own["upper_quartile"] - own["lower_quartile"]
        fills = own["series"].map(colours).tolist()
        axes.use_sticky_edges = False
        axes.bar(x, height, 0.8 * step, bottom, color=fills, edgecolor=fills, linewidth=0.6)
        inks = own["series"].map(colours).where(height == 0, INK).tolist()  # a flat box is its line
        axes.hlines(own["median"], x - 0.4 * step, x + 0.4 * step, inks, linewidth=1.5)
        names = [words.shorten(place, 18) for place in places]
        is_tight = len(names) * (max(map(len, names)) + 1) > room - 2
        slant = (
            {"rotation": 30 if len(names) < 5 else 60, "ha": "right", "rotation_mode": "anchor"}
            if is_tight
            else {}
        )
        axes.set_xticks(range(len(places)), names, fontsize=7.5, **slant)
        axes.tick_params(axis="x", length=0)
        axes.locator_params(axis="y", nbins=4)
        lines = [words.shorten(line, room) for line in str(panel).splitlines()]
        axes.set(title="\n".join(lines), xlim=(-0.55, len(places) - 0.45))
    for axes in grid[len(panels) :]:
        axes.remove()
    if axis_name:
        figure.supylabel(axis_name, fontsize="medium")
    if len(series) > 1:
        keys = [Patch(color=colours[name], label=f" {words.shorten(name)}") for name in series]
        columns = int(room * across / (max(len(key.get_label()) for key in keys) + 5))  # type: ignore[arg-type]
        figure.legend(
            handles=keys, loc="outside lower center", ncols=max(1, columns), handlelength=1
        )
