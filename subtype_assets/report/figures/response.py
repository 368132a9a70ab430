"""Response rates with their intervals."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from subtype_assets.report import words

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def rates_size(groups: int) -> tuple[float, float]:
    return 7.0, 1.0 + 0.3 * groups


def draw_rates(
    figure: "Figure", rates: pd.DataFrame, colours: Mapping[str, str], title: str, endpoint: str
) -> None:
    """`rates` holds rows of response_rates; `colours` orders its `subtype` column."""
    axes, rows = figure.subplots(), rates.set_index("subtype").loc[list(colours)]
    margin = axes.get_yaxis_transform()
    for line, row in enumerate(rows.itertuples()):
        colour = colours[row.Index]
        axes.plot([100 * row.lower, 100 * row.upper], [line, line], color=colour)
        axes.plot(100 * row.rate, line, "s", color=colour, markersize=5, clip_on=False)
        text = f"{row.responders:,} of {row.patients:,}: {row.rate:.0%}"
        axes.text(1.02, line, text, transform=margin, va="center", fontsize=8)
    axes.set_yticks(range(len(rows)), [words.shorten(name) for name in rows.index])
    axes.set(xlim=(0, 100), ylim=(len(rows) - 0.4, -0.6), title=title)
    axes.set_xlabel(f"{words.shorten(words.capital(words.endpoint(endpoint)))}, % (95% interval)")
