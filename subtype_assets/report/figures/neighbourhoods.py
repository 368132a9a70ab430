"""A few genes and their network neighbours, on a circle so that no name hides another."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from subtype_assets.report import words
from subtype_assets.report.palette import INK, MUTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REACH = 1.85  # of the picture, in radii


def draw_neighbourhoods(
    figure: "Figure",
    genes: Sequence[str],
    drivers: Sequence[str],
    edges: Sequence[tuple[str, str, bool]],
) -> None:
    """`genes` go round the circle in order. An edge is its two ends and whether it is directed."""
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    axes = figure.add_axes((0, 0, 1, 1), aspect="equal")
    figure.set_layout_engine("none")
    axes.set(xlim=(-_REACH, _REACH), ylim=(-_REACH, _REACH))
    axes.set_axis_off()
    angles = np.pi / 2 - 2 * np.pi * (np.arange(len(genes)) + 0.5) / len(genes)
    places = dict(zip(genes, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    for gene, other, is_directed in edges:
        start, end = 0.96 * places[gene], 0.96 * places[other]
        curve = Path([start, 0.25 * (start + end), end], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        colour = INK if gene in drivers or other in drivers else MUTED
        style = "-|>" if is_directed else "-"
        axes.add_artist(
            FancyArrowPatch(path=curve, arrowstyle=style, mutation_scale=7, color=colour, lw=0.6)
        )
    for gene, angle in zip(genes, np.degrees(angles), strict=True):
        is_driver, is_left = gene in drivers, places[gene][0] < 0
        axes.plot(*places[gene], "o", color=INK if is_driver else MUTED, ms=7 if is_driver else 4)
        axes.text(
            1.07 * places[gene][0],
            1.07 * places[gene][1],
            words.shorten(gene.partition("|")[0], 16),
            rotation=angle + 180 * is_left,
            rotation_mode="anchor",
            ha="right" if is_left else "left",
            va="center",
            size=7,
            weight="bold" if is_driver else "normal",
        )
