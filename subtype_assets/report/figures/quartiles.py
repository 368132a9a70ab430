"""Medians and quartiles of several measures, by group."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.figures.grids import name_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def quartiles_size(measures: int, groups: int) -> tuple[float, float]:
    return 6.4, 0.9 + measures * (0.1 + 0.075 * groups)


def draw_quartiles(
    figure: "Figure", rows: pd.DataFrame, colours: Mapping[str, str], axis_name: str
) -> None:
    """`rows` has name, subtype, the three quartiles and is_marked, which fills the dot."""
    axes = figure.subplots()
    names = list(dict.fromkeys(rows["name"]))
    for index, (group, colour) in enumerate(colours.items()):
        part = rows[rows["subtype"] == group]
        y = part["name"].map(names.index) + 0.7 * ((index + 0.5) / len(colours) - 0.5)
        label = f" {words.shorten(group)}"
        axes.hlines(y, part["lower_quartile"], part["upper_quartile"], colour, label=label)
        for chosen, face in ((part["is_marked"], colour), (~part["is_marked"], "white")):
            axes.plot(part["median"][chosen], y[chosen], "o", color=colour, mfc=face, ms=4)
    name_rows(axes, names)
    axes.set_xlabel(axis_name)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)
