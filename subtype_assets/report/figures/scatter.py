"""Patients in two dimensions, coloured by group."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.palette import MUTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKERS = "o^sDvP"


class Cloud(NamedTuple):
    """One panel. `points` has the columns x, y and group."""

    title: str
    points: pd.DataFrame
    colours: Mapping[str, str]


def draw_clouds(figure: "Figure", clouds: Sequence[Cloud], axis_names: tuple[str, str]) -> None:
    """Panels side by side. Groups differ in shape as well as in colour."""
    for axes, cloud in zip(figure.subplots(1, len(clouds), squeeze=False)[0], clouds, strict=True):
        size = 2.6 if len(cloud.points) > 400 else 3.6
        others = cloud.points[~cloud.points["group"].isin(list(cloud.colours))]
        parts = [("other or unknown", others, MUTED)] if len(others) else []
        parts += [
            (g, cloud.points[cloud.points["group"] == g], c) for g, c in cloud.colours.items()
        ]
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
            )
            axes.lines[-1].set_label(f" {words.shorten(name, 14)} ({len(part):,})")
        axes.set(title=words.shorten(cloud.title), xticks=[], yticks=[])
        axes.set(xlabel=axis_names[0], ylabel=axis_names[1])
        axes.legend(
            loc="upper left",
            bbox_to_anchor=(0, -0.08),
            ncols=2,
            markerscale=2,
            handletextpad=0,
            columnspacing=0.6,
            borderaxespad=0,
        )
