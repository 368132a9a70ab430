"""The tree of subtypes, and the held-out histograms of its splits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from subtype_assets.report.palette import INK, MUTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STROKES: dict[str, dict[str, Any]] = {
    "gap": {"color": INK, "linewidth": 1.8},
    "stratum": {"color": MUTED, "linewidth": 1.0, "linestyle": (0, (3, 1.5))},
    "forced": {"color": MUTED, "linewidth": 1.0, "linestyle": (0, (1, 2))},
}
_SET_ASIDE: dict[str, Any] = {"marker": "x", "color": "#B3261E", "linestyle": "", "zorder": 4}


@dataclass(frozen=True)
class Histogram:
    """One split: `bins` has side, lower, upper and patients; `colours` one for each side."""

    title: str
    note: str
    bins: pd.DataFrame
    colours: tuple[str, str]


def draw_tree(figure: "Figure", splits: pd.DataFrame, colours: Mapping[str, str]) -> None:
    """`splits` lists parents first. `colours` are those of the nodes that are the labels."""
    axes, is_aside = figure.subplots(), splits["verdict"].isin(["set_aside"])
    nodes = splits[~is_aside].set_index("node")
    children = nodes.groupby("parent").groups
    leaves = [name for name in nodes.index if name not in children]
    heights = {name: float(row) for row, name in enumerate(leaves)}
    for name in nodes.index[::-1].difference(leaves, sort=False):
        heights[name] = float(np.mean([heights[child] for child in children[name]]))
    for name, node in nodes.iterrows():
        x, y = node["depth"], heights[name]
        if x:
            stroke = _STROKES[node["verdict"]]
            axes.plot([x - 1, x - 1, x], [heights[node["parent"]], y, y], **stroke)
        size = f"{node['patients']:,}"
        _write(axes, size, (x - 0.55, y), (0, 2), ha="center", va="bottom")
        if name in colours:
            chip = {"boxstyle": "round,pad=0.25", "color": colours[name]}
            style: dict[str, Any] = {
                "color": "white",
                "weight": "bold",
                "fontsize": 8,
                "bbox": chip,
            }
            axes.text(x, y, name, ha="center", va="center", zorder=5, **style)
        elif name not in children:
            _write(axes, name, (x, y), (3, 0), va="center", color=MUTED)
    for name in splits.loc[is_aside, "parent"].unique():
        axes.plot(nodes["depth"][name] - 0.25, heights[name], **_SET_ASIDE)
    axes.plot([-1, 0], [heights[nodes.index[0]]] * 2, color=INK, linewidth=1.0)
    for verdict, stroke in _STROKES.items():
        if verdict in set(nodes["verdict"].dropna()):
            axes.plot([], [], label=verdict, **stroke)
    if is_aside.any():
        axes.plot([], [], label="a split set aside here", **_SET_ASIDE)
    figure.legend(loc="outside lower left", ncols=4)
    axes.set(xlim=(-1, nodes["depth"].max() + 0.3), ylim=(len(leaves) - 0.5, -0.9))
    axes.set_axis_off()


def _write(axes: Any, text: str, at: tuple, offset: tuple, **style: Any) -> None:
    axes.annotate(text, at, offset, textcoords="offset points", fontsize=7, **style)


def draw_histograms(
    figure: "Figure", histograms: Sequence[Histogram], columns: int, fontsize: float
) -> None:
    """Each fills a unit cell of one axes, which is drawn many times faster than an axes each."""
    axes = figure.subplots()
    for place, histogram in enumerate(histograms):
        row, left = divmod(place, columns)
        floor, bins = -row - 0.85, histogram.bins
        axes.text(left, -row - 0.02, histogram.title, va="top", weight="bold", fontsize=fontsize)
        axes.text(left, -row - 0.15, histogram.note, va="top", fontsize=fontsize - 0.5)
        axes.plot([left, left + 0.9], [floor, floor], color=INK, linewidth=0.6)
        if bins.empty:
            continue
        edges = np.unique([0, 1, *bins["lower"], *bins["upper"]])
        counts = np.zeros((2, len(edges) - 1))
        counts[bins["side"] - 1, np.searchsorted(edges, bins["lower"])] = bins["patients"]
        stacked = counts.cumsum(axis=0)
        tops, xs = floor + 0.54 * stacked / stacked.max(), (left, left + 0.9)
        across = np.interp(edges, edges[[0, -1]], xs)
        for top, base, colour in zip(tops, (floor, tops[0]), histogram.colours, strict=True):
            axes.stairs(top, across, baseline=base, fill=True, color=colour)
        for mean in (0, 1):
            x = np.interp(mean, edges[[0, -1]], xs)
            axes.text(x, floor - 0.02, str(mean), ha="center", va="top", fontsize=6, color=MUTED)
    axes.set(xlim=(0, columns), ylim=(-len(histograms) // columns, 0))
    axes.set_axis_off()
