"""A signature's performance, ROC and calibration curves, nomogram and candidate genes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.figures.grids import name_rows
from subtype_assets.report.palette import COLOURS, INK, MUTED

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def draw_performance(figure: "Figure", points: pd.DataFrame, colours: Mapping[str, str]) -> None:
    """A panel for each `metric` and a row for each `source`, which may have several estimates."""
    metrics, sources = points.groupby("metric", sort=False), list(colours)
    panels = figure.subplots(1, len(metrics), squeeze=False)[0]
    least = min(0.35, points[["estimate", "lower"]].min(axis=None) - 0.03)
    for axes, (metric, own) in zip(panels, metrics, strict=True):
        axes.axvline(0.5, color=MUTED, linewidth=0.8)
        for source, part in own.groupby("source"):
            row, colour, is_one = sources.index(source), colours[source], len(part) == 1
            rows = np.full(len(part), row)
            axes.plot(part[["lower", "upper"]].iloc[0], [row, row], color=colour)
            axes.plot(part["estimate"], rows, "o" if is_one else "|", color=colour, markersize=5)
            mean = part["estimate"].mean()
            axes.text(mean, row - 0.22, f"{mean:.2f}", ha="center", fontsize=7.5)
        axes.set(xlim=(least, 1.02), ylim=(len(sources) - 0.5, -0.6), yticks=[], xlabel=metric)
        axes.set_xticks([tick for tick in (0, 0.25, 0.5, 0.75, 1) if tick >= least])
        axes.spines["left"].set_visible(False)
    name_rows(panels[0], sources)
    panels[0].set_ylim(len(sources) - 0.5, -0.6)


def squares_size(panels: int) -> tuple[float, float]:
    return min(7.0, 2.2 + 2.4 * panels), 2.7 if panels < 3 else 2.0


def draw_against_diagonal(
    figure: "Figure", lines: pd.DataFrame, colours: Mapping[str, str], axis_names: tuple[str, str]
) -> None:
    """A square for each `panel`, with a line of x and y for each `source`.

    With the columns lower and upper, each point gets a mark and its interval.
    """
    parts = lines.groupby("panel", sort=False)
    panels, drawn = figure.subplots(1, len(parts), squeeze=False)[0], {}
    for axes, (title, own) in zip(panels, parts, strict=True):
        axes.plot([0, 1], [0, 1], color="#D5DAE0", linewidth=0.8)
        for source, line in own.groupby("source", sort=False):
            colour, marker = colours[source], "o" if "lower" in line else ""
            dashes = "--" if source == "Apparent" else "-"
            x, y = line["x"].to_numpy(), line["y"].to_numpy()
            [drawn[f" {words.shorten(source, 28)}"]] = axes.plot(
                x, y, dashes, color=colour, marker=marker, markersize=3.5, linewidth=1.2
            )
            if marker:
                axes.vlines(x, line["lower"], line["upper"], colour, linewidth=0.7)
        axes.set(title=title, xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
        axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    panels[0].set_ylabel(axis_names[1])
    panels[0].set_xlabel(axis_names[0], loc="left")
    figure.legend(list(drawn.values()), list(drawn), loc="outside right upper")


def draw_nomogram(figure: "Figure", scales: pd.DataFrame, survival: pd.DataFrame) -> None:
    """`scales` has term, label and points; `survival` has axis, survival and total_points."""
    axes = figure.subplots()
    total = scales.groupby("term")["points"].max().sum()
    step = 20 * int(np.ceil(total / 200))
    totals = np.arange(0, total + step, step)
    rulers = [("Points", np.arange(0, 101, 10), np.arange(0, 101, 10))]
    rulers += [(t, own["points"], own["label"]) for t, own in scales.groupby("term", sort=False)]
    rulers += [("Total points", 100 * totals / totals[-1], totals.astype(int))]
    rulers += [
        (name, 100 * own["total_points"] / totals[-1], own["survival"].map("{:.0%}".format))
        for name, own in survival.groupby("axis", sort=False)
    ]
    for row, (_, places, labels) in enumerate(rulers):
        _draw_ruler(axes, row, sorted(zip(places, map(str, labels), strict=True)))
    name_rows(axes, [name for name, _, _ in rulers])
    axes.set(xlim=(-5, 105), xticks=[])
    axes.spines[:].set_visible(False)


def _draw_ruler(axes: "Axes", row: int, ticks: list[tuple[float, str]]) -> None:
    """A label that would touch the one before goes below the line, or else is left out."""
    axes.plot([at for at, _ in ticks], [row] * len(ticks), "-|", color=INK, linewidth=0.7, ms=5)
    free_from = {-0.24: -np.inf, 0.28: -np.inf}
    for at, label in ticks:
        text = words.shorten(label, 14)
        half = 0.9 * len(text) + 0.3
        if side := next((side for side, free in free_from.items() if at - half >= free), None):
            axes.text(at, row + side, text, ha="center", va="center", fontsize=7.5)
            free_from[side] = at + half


def draw_ranked_scores(
    figure: "Figure", points: pd.DataFrame, cut_off: float, colours: Mapping[str, str]
) -> None:
    """`points` has score, subtype, time_days and is_event, and each patient's rank as its index."""
    above, below = figure.subplots(2, sharex=True)
    for name, colour in colours.items():
        own = points.loc[points["subtype"] == name, "score"]
        above.plot(own.index + 1, own, "o", color=colour, ms=2.5, mew=0, label=f" {name}")
    for is_event, name, colour in ((False, "No event", MUTED), (True, "Event", INK)):
        months = points.loc[points["is_event"] == is_event, "time_days"] / words.DAYS_PER_MONTH
        face = colour if is_event else "none"
        below.plot(months.index + 1, months, "o", c=colour, mfc=face, ms=3, mew=0.6, label=name)
    above.axhline(cut_off, color=MUTED, linestyle="--", linewidth=0.8)
    border = points.index[points["score"] <= cut_off].max() + 1.5
    for axes in (above, below):
        axes.axvline(border, color=MUTED, linestyle="--", linewidth=0.8)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1, markerscale=1.5)
    above.set_ylabel("Risk score")
    below.set(ylabel="Months", xlabel="Patients, by risk score")


def draw_volcano(figure: "Figure", genes: pd.DataFrame) -> None:
    """`genes` has log2_fold_change, fdr and is_candidate."""
    axes = figure.subplots()
    for is_candidate, part in genes.groupby("is_candidate"):
        height = -np.log10(np.maximum(part["fdr"], 1e-300))
        colour = COLOURS[6] if is_candidate else "#C3C9D0"
        axes.plot(part["log2_fold_change"], height, "o", color=colour, ms=2.5, mew=0)
    axes.set(xlabel="log2 fold change, tumour over reference", ylabel="−log10 FDR")
