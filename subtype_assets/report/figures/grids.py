"""Figures with a row for each item and a column for each group."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import ceil
from textwrap import wrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.palette import DIVERGING, INK, MUTED

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ROWS_PER_PANEL = 20
_LETTER, _BOLD_LETTER, _LINE, _KEY = 0.068, 0.075, 0.14, 0.75  # inches


def name_rows(axes: "Axes", names: Sequence[str], width: int = 60, size: float = 8) -> None:
    """Names beside rows 0, 1, ... from the top. Plain text draws far faster than tick labels."""
    from matplotlib.transforms import offset_copy

    margin = offset_copy(axes.get_yaxis_transform(), axes.get_figure(root=True), -4, 0, "points")
    for row, name in enumerate(names):
        text = words.shorten(str(name), width)
        axes.text(0, row, text, transform=margin, ha="right", va="center", fontsize=size)
    axes.set(yticks=[], ylim=(len(names) - 0.5, -0.5))


def name_columns(axes: "Axes", colours: Mapping[str, str]) -> None:
    """The groups' names, in their colours, above columns 0, 1, ..."""
    axes.set(xticks=[], xlim=(-0.5, len(colours) - 0.5))
    axes.spines[:].set_visible(False)
    name_above(axes, {name: column for column, name in enumerate(colours)}, colours)


def name_above(axes: "Axes", places: Mapping[str, float], colours: Mapping[str, str]) -> None:
    """Names in their colours along the top: broken into lines, or else slanted, not to touch."""
    panels = axes.get_gridspec().ncols  # type: ignore[union-attr]
    margin = _LETTER * max((len(text.get_text()) for text in axes.texts), default=0)
    width = (axes.get_figure(root=True).get_figwidth() - _KEY) / panels - margin  # type: ignore[union-attr]
    letters = width / np.ptp(axes.get_xlim()) / _BOLD_LETTER  # in a unit of x
    style: dict[str, Any] = {"ha": "center", "va": "bottom", "weight": "bold"}
    for most in (99, 16, 12, 1):
        lines = {name: wrap(name, most, break_long_words=False) or [""] for name in places}
        widths = {name: max(map(len, own)) for name, own in lines.items()}
        needs = {(a, b): (widths[a] + widths[b]) / 2 + 1 for a, b in pairwise(places)}
        if all(n <= max(3, letters * (places[b] - places[a])) for (a, b), n in needs.items()):
            make_room(axes, _LINE * (max(map(len, lines.values())) - 1))
            break
    else:
        lines = {name: [name] for name in places}
        style |= {"ha": "left", "rotation": 45, "rotation_mode": "anchor", "size": 7.5}
        make_room(axes, 0.6 * _BOLD_LETTER * max(map(len, places)))
    top = axes.get_xaxis_transform()
    for name, x in places.items():
        axes.text(x, 1.005, "\n".join(lines[name]), transform=top, color=colours[name], **style)


def make_room(axes: "Axes", inches: float) -> None:
    """Heighten the figure for labels that its size did not foresee, once for a row of panels."""
    figure, place = axes.get_figure(root=True), axes.get_subplotspec()
    if figure and place and place.is_first_col():
        figure.set_figheight(figure.get_figheight() + inches)


def _panel_rows(rows: int) -> int:
    return ceil(rows / ceil(rows / _ROWS_PER_PANEL))


def z_grid_size(rows: int) -> tuple[float, float]:
    return (7.0 if rows > _ROWS_PER_PANEL else 4.2), 1.0 + 0.16 * _panel_rows(rows)


def draw_z_grid(
    figure: "Figure", z: pd.DataFrame, is_marked: pd.DataFrame, colours: Mapping[str, str]
) -> None:
    """A heat map of Z-scores, items by groups, in panels side by side; a dot where marked."""
    height = _panel_rows(len(z))
    starts = range(0, len(z), height)
    panels = figure.subplots(1, len(starts), squeeze=False)[0]
    for axes, start in zip(panels, starts, strict=True):
        part = z.iloc[start : start + height]
        edges = np.arange(part.shape[1] + 1) - 0.5, np.arange(len(part) + 1) - 0.5
        mesh = axes.pcolormesh(*edges, part.to_numpy(float), cmap=DIVERGING, vmin=-8, vmax=8)
        rows, columns = np.nonzero(is_marked.iloc[start : start + height].to_numpy())
        axes.plot(columns, rows, "o", markersize=3, color="white", markeredgecolor=INK, mew=0.5)
        name_rows(axes, list(part.index), 16, 7.5)
        name_columns(axes, colours)
        axes.set_ylim(height - 0.5, -0.5)
    bar = figure.colorbar(mesh, ax=panels, label="Z-score", shrink=0.7, ticks=[-8, -4, 0, 4, 8])
    bar.solids.set_rasterized(False)  # type: ignore[union-attr]
    bar.solids.set_edgecolor("face")  # type: ignore[union-attr]


def draw_abundance(figure: "Figure", cells: pd.DataFrame, colours: Mapping[str, str]) -> None:
    """Observed against expected shares: `cells` has label, subtype, observed, expected, margin."""
    axes = figure.subplots()
    labels = list(dict.fromkeys(cells["label"]))
    for column, (name, colour) in enumerate(colours.items()):
        part = cells[cells["subtype"] == name]
        rows = part["label"].map(labels.index).to_numpy()
        observed, expected, margin = (
            part[c].to_numpy() for c in ("observed", "expected", "margin")
        )

        def place(share: np.ndarray, column: int = column) -> np.ndarray:
            return column - 0.42 + 0.84 * np.clip(share, 0, 1)

        axes.hlines(rows, column - 0.42, column + 0.42, color="#E3E7EB", linewidth=0.8)
        axes.hlines(rows, place(expected - margin), place(expected + margin), MUTED, linewidth=3.5)
        for chosen, face in ((part["is_marked"], colour), (~part["is_marked"], "white")):
            chosen = chosen.to_numpy()
            axes.plot(place(observed[chosen]), rows[chosen], "o", color=colour, mfc=face, ms=5)
    name_rows(axes, labels)
    name_columns(axes, colours)
    labelled = range(0, len(colours), 1 + len(colours) // 5)  # or neighbours' ends would touch
    ends = [column + side for column in labelled for side in (-0.42, 0.42)]
    axes.set_xticks(ends, ["0", "100"] * len(labelled), fontsize=7)
    axes.set_xlabel("Share of the group's patients (%)")


def draw_category_dots(figure: "Figure", dots: pd.DataFrame, colours: Mapping[str, str]) -> None:
    """`dots` holds rows of the enriched_categories table."""
    axes = figure.subplots()
    categories = sorted(set(dots["category"]))
    strength = -np.log10(np.maximum(dots["fdr"], 1e-4)) * np.sign(dots["nes"])
    columns = dots["subtype"].map(list(colours).index) + 0.16 * np.sign(dots["nes"])
    rows = dots["category"].map(categories.index)
    axes.hlines(range(len(categories)), -0.5, len(colours) - 0.5, "#EEF1F4", zorder=0)
    style = {"cmap": DIVERGING, "vmin": -4, "vmax": 4, "edgecolors": MUTED, "linewidths": 0.4}
    marks = axes.scatter(columns, rows, 14 + 0.4 * dots["size"], strength, **style)  # type: ignore[arg-type]
    name_rows(axes, categories)
    name_columns(axes, colours)
    bar = figure.colorbar(marks, shrink=0.8, ticks=[-4, -2, 0, 2, 4], label="FDR")
    bar.set_ticklabels(["≤0.0001, down", "0.01", "1", "0.01", "≤0.0001, up"])
    bar.solids.set_rasterized(False)  # type: ignore[union-attr]
    bar.solids.set_edgecolor("face")  # type: ignore[union-attr]


def draw_votes(figure: "Figure", runs: pd.DataFrame, colours: Mapping[str, str]) -> None:
    """Bands of votes: `runs` has a row of voter, subtype, start and length for each stretch."""
    axes = figure.subplots()
    voters = list(dict.fromkeys(runs["voter"]))
    for name, colour in colours.items():
        part = runs[runs["subtype"] == name]
        bands = [
            [(start, row + side) for side in (-0.42, 0.42)]
            + [(end, row + side) for side in (0.42, -0.42)]
            for row, start, end in zip(
                part["voter"].map(voters.index),
                part["start"],
                part["start"] + part["length"],
                strict=True,
            )
        ]
        outline = np.array([[*band, (np.nan, np.nan)] for band in bands]).reshape(-1, 2)
        axes.fill(*outline.T, color=colour, linewidth=0, label=name)
    name_rows(axes, voters)
    axes.set(xlim=(0, (runs["start"] + runs["length"]).max()))
    axes.set_xlabel("Patients, ordered by consensus")
    axes.spines[:].set_visible(False)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)


def draw_shares(figure: "Figure", shares: pd.DataFrame, axis_name: str) -> None:
    """Horizontal bars in percent: a row of `shares` for each item, a column for each series."""
    axes = figure.subplots()
    height = 0.8 / shares.shape[1]
    for index, name in enumerate(shares):
        rows = np.arange(len(shares)) - 0.4 + height * (index + 0.5)
        percent = 100 * shares[name].fillna(0)
        colour = (MUTED, INK)[index == shares.shape[1] - 1]
        axes.barh(rows, percent, height * 0.92, color=colour, label=name)
        for row, value in zip(rows, percent, strict=True):
            axes.annotate(f"{value:.1f}", (value, row), (3, -2.5), textcoords="offset points")
    name_rows(axes, list(shares.index))
    axes.set(xlabel=f"{axis_name} (%)", xlim=(0, 112 * shares.max(axis=None) or 1))
    if shares.shape[1] > 1:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
