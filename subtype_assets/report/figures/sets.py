"""Gene sets by groups, as dots."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from subtype_assets.report.figures.grids import DIVERGING, name_columns, name_rows
from subtype_assets.report.palette import MUTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LARGEST_DOT = 110


def set_dots_size(sets: int, groups: int) -> tuple[float, float]:
    return min(7.0, 5.2 + 0.4 * groups), max(2.8, 0.6 + 0.2 * sets)


def draw_set_dots(
    figure: "Figure",
    dots: pd.DataFrame,
    colours: Mapping[str, str],
    value_name: str,
    count_name: str,
) -> None:
    """`dots` has gene_set, subtype, a signed `value`, a `count` for the area, and is_marked.

    Negative values lie left of their column's middle, so that a set can have one of each sign.
    """
    axes = figure.subplots()
    sets, limit = list(dict.fromkeys(dots["gene_set"])), dots["value"].abs().max() or 1
    x = dots["subtype"].map(list(colours).index) + 0.17 * np.sign(dots["value"])
    scale = _LARGEST_DOT / dots["count"].max()
    axes.hlines(range(len(sets)), -0.5, len(colours) - 0.5, "#EEF1F4", zorder=0)
    axes.vlines(np.arange(len(colours) - 1) + 0.5, -0.5, len(sets) - 0.5, "#EEF1F4", zorder=0)
    style: dict[str, Any] = {"cmap": DIVERGING, "vmin": -limit, "vmax": limit}
    style |= {"edgecolors": MUTED, "linewidths": 0.4}
    rows = dots["gene_set"].map(sets.index)
    marks = axes.scatter(x, rows, scale * dots["count"], dots["value"], **style)
    is_open = ~dots["is_marked"]
    holes = 0.45 * scale * dots["count"][is_open]
    axes.scatter(x[is_open], rows[is_open], holes, "white", linewidths=0)
    name_rows(axes, sets, 48, 7)
    name_columns(axes, colours)
    bar = figure.colorbar(marks, shrink=min(0.9, 12 / len(sets)), aspect=14, label=value_name)
    bar.solids.set_rasterized(False)  # type: ignore[union-attr]
    bar.solids.set_edgecolor("face")  # type: ignore[union-attr]
    counts = np.unique(np.linspace(dots["count"].min(), dots["count"].max(), 3).round())
    keys = [axes.scatter([], [], scale * n, MUTED, linewidths=0, label=f"{n:,.0f}") for n in counts]
    figure.legend(handles=keys, title=count_name, loc="outside lower right", ncols=3)
