"""Patients in two dimensions, coloured by group."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from subtype_assets.report import words

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.transforms import Transform

_MARKERS = "o^sDvP"
_UNKNOWN = "#B6BCC4"


class Cloud(NamedTuple):
    """One panel. `points` has the columns x, y and group; with no `colours`, an amount."""

    title: str
    points: pd.DataFrame
    colours: Mapping[str, str]


def clouds_size(clouds: Sequence[Cloud]) -> tuple[float, float]:
    across = _across(len(clouds), 7.0)
    width = 3.5 if across < 3 else 7 / 3
    lines = max(ceil((len(cloud.colours) + 1) / _key_columns(cloud, width)) for cloud in clouds)
    return across * width, ceil(len(clouds) / across) * (0.85 * width + 0.16 * max(lines, 3))


def draw_clouds(figure: "Figure", clouds: Sequence[Cloud], axis_names: tuple[str, str]) -> None:
    """Panels side by side, in rows of up to three."""
    across = _across(len(clouds), figure.get_figwidth())
    for number, cloud in enumerate(clouds, 1):
        axes = figure.add_subplot(ceil(len(clouds) / across), across, number)
        axes.set(title=words.shorten(cloud.title), xticks=[], yticks=[])
        axes.set(xlabel=axis_names[0], ylabel=axis_names[1])
        size = 2.6 if len(cloud.points) > 400 else 3.6
        if cloud.colours or cloud.points["group"].dtype.kind != "f":
            _draw_groups(axes, cloud, size, _key_columns(cloud, figure.get_figwidth() / across))
        else:
            _draw_amounts(axes, cloud.points, size)


def _across(panels: int, width: float) -> int:
    return max(1, min(2 if panels == 4 else panels, int(width / 2.3)))


def _key_columns(cloud: Cloud, width: float) -> int:
    longest = max((len(words.shorten(name)) for name in cloud.colours), default=0)
    return 2 if 2 * 0.066 * (max(longest, 7) + 9) < width else 1


def _draw_groups(axes: "Axes", cloud: Cloud, size: float, columns: int) -> None:
    """Groups differ in shape as well as in colour."""
    others = cloud.points[~cloud.points["group"].isin(list(cloud.colours))]
    rest = "other or unknown" if others["group"].count() else "unknown"
    parts = [(rest, others, _UNKNOWN)] if len(others) else []
    parts += [(g, cloud.points[cloud.points["group"] == g], c) for g, c in cloud.colours.items()]
    for index, (name, part, colour) in enumerate(parts):
        axes.plot(
            part["x"].to_numpy(),
            part["y"].to_numpy(),
            linestyle="",
            marker=_MARKERS[index % len(_MARKERS)],
            markersize=size,
            markeredgewidth=0,
            alpha=0.75,
            color=colour,
            label=f" {words.shorten(name)} ({len(part):,})",
        )
    axes.legend(
        loc="upper left",
        ncols=columns,
        markerscale=2,
        handletextpad=0,
        columnspacing=0.6,
        borderaxespad=0,
        borderpad=0,
    ).set_bbox_to_anchor((0, 0), _below(axes))


def _draw_amounts(axes: "Axes", points: pd.DataFrame, size: float) -> None:
    known = points["group"].notna()
    axes.plot(
        points["x"][~known], points["y"][~known], "o", color=_UNKNOWN, ms=size, mew=0, zorder=0
    )
    points = points[known]
    marks = axes.scatter(
        points["x"], points["y"], (1.15 * size) ** 2, points["group"], linewidths=0
    )
    scale = axes.inset_axes((0.1, -0.05, 0.8, 0.04), transform=_below(axes))
    axes.figure.colorbar(marks, scale, orientation="horizontal").solids.set(  # type: ignore[union-attr]
        rasterized=False, edgecolor="face"
    )


def _below(axes: "Axes") -> "Transform":
    """The axes' own coordinates, moved down past the name of the x axis."""
    from matplotlib.transforms import offset_copy

    return offset_copy(axes.transAxes, axes.get_figure(root=True), 0, -20, "points")
