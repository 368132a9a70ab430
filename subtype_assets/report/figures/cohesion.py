"""The consensus matrix, its distribution, and the silhouette plot."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from subtype_assets.methods.arrays import Floats
from subtype_assets.report.palette import INK, MUTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NEVER_TOGETHER = "#E8D9B5"


def draw_consensus_matrix(
    figure: "Figure", matrix: Floats, sizes: Mapping[str, int], colours: Mapping[str, str]
) -> None:
    """The rows and columns of `matrix` fall into groups of `sizes`."""
    axes, n = figure.subplots(), len(matrix)
    axes.set_facecolor(_NEVER_TOGETHER)
    image = axes.imshow(matrix, "Blues", vmin=0, vmax=1, interpolation="none", extent=(0, n, n, 0))
    start, band = 0, 0.025 * n
    for name, size in sizes.items():
        style: dict[str, Any] = {"color": colours[name], "align": "edge", "clip_on": False}
        axes.bar(start, -band, size, -band / 3, **style)
        axes.barh(start, -band, size, -band / 3, **style)
        axes.text(start + size / 2, -2 * band, name, ha="center", weight="bold", c=colours[name])
        start += size
    axes.set(xticks=[], yticks=[], xlim=(0, n), ylim=(n, 0), xlabel="Patients")
    axes.spines[:].set(visible=True, color=MUTED)
    figure.colorbar(image, label="Share of runs that join the pair", shrink=0.6)


def draw_consensus_cdf(figure: "Figure", grid: Floats, curves: Mapping[str, Floats]) -> None:
    """Each curve is the share of pairs at or below each value of `grid`. The first is of all."""
    axes = figure.subplots()
    axes.axvspan(0.1, 0.9, color=MUTED, alpha=0.12, linewidth=0)
    styles = [(INK, "-", 1.8), ("#0072B2", "--", 1.2), ("#D55E00", ":", 1.4)]
    for (name, curve), (colour, dashes, width) in zip(curves.items(), styles, strict=False):
        axes.step([0, *grid], [0, *curve], dashes, where="post", c=colour, lw=width, label=name)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel="Consensus")
    axes.set_ylabel("Cumulative share of pairs")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def draw_silhouettes(
    figure: "Figure", widths: Mapping[str, Floats], colours: Mapping[str, str]
) -> None:
    """Each group's widths, from the largest."""
    axes, everyone = figure.subplots(), np.concatenate(list(widths.values()))
    start, gap = 0.0, 0.04 * len(everyone)
    for name, own in widths.items():
        edges = start + np.arange(len(own) + 1)
        axes.stairs(own, edges, orientation="horizontal", fill=True, color=colours[name])
        text, margin = f"{name} ({len(own):,}): {own.mean():.2f}", axes.get_yaxis_transform()
        axes.text(1.01, edges.mean(), text, transform=margin, va="center", color=colours[name])
        start = edges[-1] + gap
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.axvline(everyone.mean(), color=INK, linewidth=0.8, linestyle="--")
    axes.set(yticks=[], ylim=(start, -gap), xlabel="Silhouette width", ylabel="Patients")
    axes.spines["left"].set_visible(False)
