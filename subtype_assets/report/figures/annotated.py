"""A heat map with a column for each patient, under tracks of what else is known of them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from subtype_assets.report import words
from subtype_assets.report.figures.grids import name_rows
from subtype_assets.report.figures.heat_maps import (
    draw_cells,
    draw_z_scores,
    drawn_columns,
    name_groups,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RAMPS = ("Purples", "Greens", "Greys", "YlOrBr", "GnBu", "RdPu")

_ROW, _TRACK, _KEY_LINE, _KEY_COLUMN = 0.115, 0.14, 0.135, 1.3  # inches


class Track(NamedTuple):
    """A colour for each patient, and the `key` that says what the colours mean."""

    name: str
    colours: Sequence[str]
    key: Mapping[str, str]


def shades(ramp: str, shares: ArrayLike) -> list[str]:
    """From light at 0 to dark at 1, short of white, which means unknown."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    colours = colormaps[ramp]
    palette = np.array([to_hex(rgba) for rgba in colours(np.arange(colours.N))])
    places = colours.N * (0.25 + 0.7 * np.asarray(shares, float))
    return palette[places.astype(int)].tolist()


def annotated_size(rows: int, tracks: Sequence[Track]) -> tuple[float, float]:
    lines = max(map(len, _key_columns(tracks[1:], 7.0)), default=0)
    return 7.0, 0.65 + _map_height(rows) + _TRACK * len(tracks) + _KEY_LINE * lines


def draw_annotated(
    figure: "Figure",
    z: pd.DataFrame,
    tracks: Sequence[Track],
    sizes: Mapping[str, int],
    colours: Mapping[str, str],
) -> None:
    """`z` is as for `draw_heat_map`. The first track is the groups, which are named above it."""
    from matplotlib.colors import to_rgba_array
    from matplotlib.patches import Patch

    heights = [_TRACK * len(tracks), _map_height(len(z))]
    above, axes = figure.subplots(2, height_ratios=heights, gridspec_kw={"hspace": 0})
    drawn = np.array([np.array(track.colours)[drawn_columns(z.shape[1])] for track in tracks])
    palette, codes = np.unique(drawn, return_inverse=True)
    draw_cells(above, to_rgba_array(palette.tolist())[codes.reshape(drawn.shape)], z.shape[1])
    above.hlines(np.arange(1, len(tracks)) - 0.5, 0, z.shape[1], "white", linewidth=1.2)
    name_rows(above, [track.name for track in tracks], size=7.5)
    name_groups(above, sizes, colours)
    draw_z_scores(axes, z, sizes)
    above.set_xlabel("")
    axes.set_xlabel(f"{z.shape[1]:,} patients")
    if not (columns := _key_columns(tracks[1:], figure.get_figwidth())):
        return
    height = max(map(len, columns))
    lines = [line for column in columns for line in [*column, *[("", None)] * height][:height]]
    legend = figure.legend(
        [
            Patch(
                facecolor=colour or "none", edgecolor="#B6BCC4" if colour else "none", linewidth=0.4
            )
            for _, colour in lines
        ],
        [f" {words.shorten(text, 30)}" for text, _ in lines],
        loc="outside lower center",
        ncols=len(columns),
        fontsize=7,
        handlelength=0.9,
        handletextpad=0.2,
        labelspacing=0.3,
        columnspacing=1.2,
    )
    for text, (_, colour) in zip(legend.get_texts(), lines, strict=True):
        text.set_fontweight("normal" if colour else "bold")


def _map_height(rows: int) -> float:
    return max(0.8, _ROW * rows)


def _key_columns(tracks: Sequence[Track], width: float) -> list[list[tuple[str, Any]]]:
    """Lines of text and colour. Each track goes, under its name, into the shortest column."""
    count = min(len(tracks), max(1, int(width / _KEY_COLUMN)))
    columns: list[list[tuple[str, Any]]] = [[] for _ in range(count)]
    for track in tracks:
        min(columns, key=len).extend([(track.name, None), *track.key.items()])
    return columns
