"""Many methods at once: their survival curves, and their agreement with the study."""

from collections.abc import Mapping
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.figures.grids import name_rows
from subtype_assets.report.palette import COLOURS, INK, MUTED, colours_in_order

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ACROSS = 4


def curve_grid_size(panels: int) -> tuple[float, float]:
    return 0.6 + 1.6 * max(2, min(panels, _ACROSS)), 0.6 + 1.5 * ceil(panels / _ACROSS)


def draw_curve_grid(
    figure: "Figure", curves: pd.DataFrame, notes: Mapping[str, str], endpoint: str
) -> None:
    """A panel for each method of `notes`. `curves` has method, cluster, time_days and survival."""
    across = min(len(notes), _ACROSS)
    grid = figure.subplots(ceil(len(notes) / across), across, sharey=True, squeeze=False).ravel()
    colours = colours_in_order([str(number) for number in range(1, curves["cluster"].max() + 1)])
    end = max(curves["time_days"].max(), 1) / words.DAYS_PER_MONTH
    for axes, (method, note) in zip(grid, notes.items(), strict=False):
        for cluster, steps in curves[curves["method"] == method].groupby("cluster"):
            x = np.append(0, steps["time_days"] / words.DAYS_PER_MONTH)
            y = np.append(1, steps["survival"])
            axes.step(x, y, where="post", color=colours[str(cluster)], linewidth=1)
        axes.set_title(f"{words.shorten(method, 27)}\n{note}", fontsize=7.5)
        axes.set(xlim=(0, end), ylim=(0, 1.02), yticks=[0, 0.5, 1])
        axes.locator_params(axis="x", nbins=4)
    for axes in grid[len(notes) :]:
        axes.remove()
    figure.supxlabel("Months", fontsize="medium")
    figure.supylabel(words.shorten(words.capital(words.endpoint(endpoint)), 32), fontsize="medium")


def agreement_size(rows: int) -> tuple[float, float]:
    return 7.0, 1.1 + 0.19 * rows


def draw_agreement(figure: "Figure", scores: pd.DataFrame) -> None:
    """Adjusted Rand indices, with a row for each partition and a column for each comparator."""
    axes = figure.subplots()
    rows = np.arange(len(scores))
    axes.hlines(rows, min(0, scores.min(axis=None)), 1, "#E3E7EB", linewidth=0.8, zorder=0)
    for index, name in enumerate(scores):
        colour = COLOURS[(index + 6) % len(COLOURS)] if index else INK
        style: dict[str, Any] = {"color": colour, "ms": 4.5, "mfc": "none" if index else colour}
        axes.plot(scores[name], rows, "osD^v"[index % 5], label=f" {name}", **style)
    axes.axvline(0, color=MUTED, linewidth=0.8, zorder=0)
    name_rows(axes, list(scores.index), 44)
    axes.set_xlabel("Adjusted Rand index")
    axes.spines["left"].set_visible(False)
    figure.legend(loc="outside upper right", ncols=3)
