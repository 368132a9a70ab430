"""How the patients of one labeling flow into another's."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from subtype_assets.report import words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BAR, _GAP = 0.05, 0.045  # as shares of the width, and of the patients


def alluvial_size(counts: pd.DataFrame) -> tuple[float, float]:
    return 5.0, max(3.0, 0.3 * max(counts.shape))


def draw_alluvial(
    figure: "Figure", counts: pd.DataFrame, colours: tuple[Mapping[str, str], Mapping[str, str]]
) -> None:
    """`counts` has a row for each class on the left, and a column for each on the right."""
    axes, shares = figure.subplots(), counts / counts.to_numpy().sum()
    gap = _GAP * max(1, max(counts.shape) / 10) ** 0.5
    tops = []
    for x, side, table in ((0, -1, counts), (1, 1, counts.T)):
        sizes = table.sum(axis=1)
        heights = sizes / sizes.sum()
        top = heights.cumsum() - heights + gap * (np.arange(len(sizes)) - (len(sizes) - 1) / 2)
        tops.append(top)
        faces = [colours[x][name] for name in sizes.index]
        axes.bar(x + side * _BAR / 2, heights, _BAR, top, color=faces)
        for name, size in sizes.items():
            axes.text(
                x + side * 1.4 * _BAR,
                top[name] + heights[name] / 2,
                f"{words.shorten(name)} ({size:,})",
                ha="left" if x else "right",
                va="center",
                fontsize=8,
            )
        title, margin = words.shorten(table.index.name), axes.get_xaxis_transform()
        axes.text(x + side * _BAR / 2, 1.01, title, transform=margin, ha="center", weight="bold")
    starts = (shares.cumsum(axis=1) - shares).add(tops[0], axis=0)
    ends = (shares.cumsum(axis=0) - shares).add(tops[1], axis=1)
    across = np.linspace(0, 1, 40)
    eased = (1 - np.cos(np.pi * across)) / 2
    for row, column in zip(*np.nonzero(counts.to_numpy()), strict=True):
        edge = (1 - eased) * starts.iat[row, column] + eased * ends.iat[row, column]
        colour = colours[0][counts.index[row]]
        axes.fill_between(
            across, edge, edge + shares.iat[row, column], color=colour, alpha=0.45, lw=0
        )
    reach = gap * (max(counts.shape) - 1) / 2 + 0.02
    axes.set(xlim=(-_BAR, 1 + _BAR), ylim=(1 + reach, -reach))
    axes.set_axis_off()
