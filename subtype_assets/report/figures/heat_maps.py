"""Figures with a column for each patient, ordered by group."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.figures.grids import name_above, name_rows
from subtype_assets.report.palette import DIVERGING, INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ABSENT = "#C9CED4"
_WILD_TYPE = "#F1F3F5"
_LIMIT = 2.5
_MOST_COLUMNS = 10_000  # five to a pixel, across a page at 300 dpi


def heat_map_size(rows: int) -> tuple[float, float]:
    return 7.0, max(2.0, 0.8 + 0.125 * rows)


def draw_heat_map(
    figure: "Figure", z: pd.DataFrame, sizes: Mapping[str, int], colours: Mapping[str, str]
) -> None:
    """`z` has a row for each (panel, feature); its columns fall into groups of `sizes`."""
    axes = figure.subplots()
    draw_z_scores(axes, z, sizes)
    name_groups(axes, sizes, colours)


def draw_z_scores(axes: "Axes", z: pd.DataFrame, sizes: Mapping[str, int]) -> None:
    axes.set_facecolor(_ABSENT)
    values = z.iloc[:, drawn_columns(z.shape[1])].to_numpy(float)
    image = draw_cells(axes, values, z.shape[1], cmap=DIVERGING, vmin=-_LIMIT, vmax=_LIMIT)
    name_rows(axes, list(z.index.get_level_values(1)), 70, 7)
    _part_groups(axes, sizes)
    panels = z.index.get_level_values(0).to_numpy()
    for panel in dict.fromkeys(panels) if len(set(panels)) > 1 else ():
        rows = np.flatnonzero(panels == panel)
        text, margin = words.shorten(panel, 14), axes.get_yaxis_transform()
        axes.text(1.01, rows.mean(), text, transform=margin, va="center", weight="bold", size=8)
        if rows[0]:
            axes.axhline(rows[0] - 0.5, color=INK, linewidth=0.9)
    shrink = min(1, 12 / len(z))
    bar = axes.figure.colorbar(image, ax=axes, label="Z-score", shrink=shrink, aspect=12, pad=0.02)
    bar.set_ticks([-2, 0, 2])


def draw_oncoprint(
    figure: "Figure", mutated: pd.DataFrame, sizes: Mapping[str, int], colours: Mapping[str, str]
) -> None:
    """`mutated` is genes by patients. A mutation, or a share of some, has the group's colour."""
    from matplotlib.colors import to_rgb

    axes = figure.subplots()
    group = np.repeat([to_rgb(colours[name]) for name in sizes], list(sizes.values()), axis=0)
    drawn = drawn_columns(len(group))
    weights = mutated.iloc[:, drawn].fillna(0).to_numpy(float)[..., None]
    draw_cells(axes, weights * group[drawn] + (1 - weights) * to_rgb(_WILD_TYPE), len(group))
    axes.hlines(np.arange(len(mutated)) - 0.5, 0, len(group), "white", linewidth=1.5)
    shares = mutated.mean(axis=1)
    name_rows(axes, [f"{gene} ({share:.0%})" for gene, share in shares.items()], 24, 7.5)
    name_groups(axes, sizes, colours)


def drawn_columns(patients: int) -> np.ndarray:
    """All, or evenly spaced ones if no page could show them all."""
    count = min(patients, _MOST_COLUMNS)
    return np.arange(count) * patients // max(count, 1)


def draw_cells(axes: "Axes", values: np.ndarray, patients: int, **style: Any) -> Any:
    """`values` has the `drawn_columns` of so many patients."""
    extent = (0, patients, len(values) - 0.5, -0.5)
    return axes.imshow(values, aspect="auto", interpolation="none", extent=extent, **style)


def name_groups(axes: "Axes", sizes: Mapping[str, int], colours: Mapping[str, str]) -> None:
    """Each group's name above its patients."""
    ends = np.cumsum(list(sizes.values()))
    middles = {name: end - size / 2 for (name, size), end in zip(sizes.items(), ends, strict=True)}
    _part_groups(axes, sizes)
    name_above(axes, middles, colours)


def _part_groups(axes: "Axes", sizes: Mapping[str, int]) -> None:
    *borders, end = np.cumsum(list(sizes.values()))
    for border in borders:
        axes.axvline(border, color=INK, linewidth=0.9)
    axes.set(xticks=[], xlim=(0, end), xlabel="Patients")
    axes.spines[:].set_visible(False)
