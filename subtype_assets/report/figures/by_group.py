"""Single measures and named gene sets, in each group."""

from collections.abc import Mapping
from math import ceil
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from subtype_assets.report.figures.grids import make_room, name_columns, name_rows
from subtype_assets.report.palette import DIVERGING, INK

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAGE = 7.0  # inches


def _panel_width(groups: int) -> float:
    return min(_PAGE, max(2.3, 0.7 + 0.62 * groups))


def boxes_size(panels: int, groups: int) -> tuple[float, float]:
    across = min(panels, int(_PAGE / _panel_width(groups)))
    return max(3.35, across * _panel_width(groups)), 2.6 * ceil(panels / across)


def draw_boxes(
    figure: "Figure",
    values: pd.DataFrame,
    units: Mapping[str, str],
    groups: pd.Series,
    colours: Mapping[str, str],
) -> None:
    """A panel for each column of `values`: every patient, under a box of the quartiles."""
    fit = max(1, int(figure.get_figwidth() / _panel_width(len(colours)) + 0.01))
    across = min(values.shape[1], fit)
    characters = int(17 * (figure.get_figwidth() / across - 0.6) / len(colours))
    spread = np.random.default_rng(0).uniform(-0.28, 0.28, len(values))
    size = 1.8 if len(values) > 400 else 3
    line = {"color": INK, "linewidth": 0.8}
    for number, (name, column) in enumerate(values.items(), 1):
        axes = figure.add_subplot(ceil(values.shape[1] / across), across, number)
        chosen = [(groups.eq(group) & column.notna()).to_numpy() for group in colours]
        for place, (rows, colour) in enumerate(zip(chosen, colours.values(), strict=True)):
            x, y = place + spread[rows], column[rows].to_numpy()
            axes.plot(x, y, "o", color=colour, ms=size, mew=0, alpha=0.6, zorder=1)
        axes.boxplot(
            [column[rows] for rows in chosen],
            positions=range(len(colours)),
            widths=0.64,
            showfliers=False,
            showcaps=False,
            boxprops=line,
            whiskerprops=line,
            medianprops=line | {"linewidth": 1.6},
        )
        is_tight = characters < max(len(word) for group in colours for word in group.split())
        names = [
            fill(f"{group} ({rows.sum():,})", 16, break_long_words=False)
            if is_tight
            else f"{fill(group, characters, break_long_words=False)}\n({rows.sum():,})"
            for group, rows in zip(colours, chosen, strict=True)
        ]
        slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_tight else {}
        axes.set_xticks(range(len(colours)), names, fontsize=7.5, **slant)
        make_room(axes, 0.4 * is_tight)
        axes.set(title=name, ylabel=units[name])


def set_grid_size(names: list[str], groups: int) -> tuple[float, float]:
    width = 1.3 + 0.068 * max(map(len, names)) + 0.6 * groups
    return min(_PAGE, max(3.35, width)), max(1.6, 0.6 + 0.2 * len(names))


def draw_set_grid(
    figure: "Figure", nes: pd.DataFrame, is_marked: pd.DataFrame, colours: Mapping[str, str]
) -> None:
    """Gene sets by groups: each score as a colour and a number, with a star where marked."""
    from matplotlib.ticker import MaxNLocator

    axes, scores = figure.subplots(), nes.to_numpy(float)
    limit = 1.7 * np.nanmax(np.abs(scores), initial=1)  # pale enough for the numbers to be read
    edges = np.arange(nes.shape[1] + 1) - 0.5, np.arange(len(nes) + 1) - 0.5
    mesh = axes.pcolormesh(
        *edges, scores, cmap=DIVERGING, vmin=-limit, vmax=limit, edgecolors="white", linewidth=1
    )
    for (row, column), score in np.ndenumerate(scores):
        star = "*" if is_marked.iat[row, column] else ""
        text = "–" if np.isnan(score) else f"{score:.1f}{star}".replace("-", "−")
        axes.text(column, row, text, ha="center", va="center", fontsize=7.5, color="black")
    name_rows(axes, list(nes.index), 90, 7.5)
    name_columns(axes, colours)
    bar = figure.colorbar(mesh, label="NES", shrink=min(1, 8 / len(nes)), aspect=12)
    bar.ax.set_ylim(-limit / 1.7, limit / 1.7)
    bar.set_ticks(MaxNLocator(4, integer=True, symmetric=True))
    bar.solids.set_rasterized(False)  # type: ignore[union-attr]
    bar.solids.set_edgecolor("face")  # type: ignore[union-attr]
