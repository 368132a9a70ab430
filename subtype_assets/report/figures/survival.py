"""Kaplan-Meier curves with their numbers at risk, and forest plots."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.palette import INK, MUTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_STEPS = 2_000


def curves_size(groups: int) -> tuple[float, float]:
    return 7.0, 3.3 + 0.17 * groups


def draw_curves(
    figure: "Figure",
    curves: pd.DataFrame,
    colours: Mapping[str, str],
    title: str,
    endpoint: str,
    clock: str = "Months",
) -> None:
    """`curves` holds rows of kaplan_meier or of cumulative_incidence, which has an `estimate`.

    `colours` orders its `subtype` column.
    """
    from matplotlib.ticker import MaxNLocator

    axes = figure.subplots()
    is_narrow = figure.get_figure(root=True).get_figwidth() < 5.5
    end = max(float(curves["time_days"].max()), 1) / words.DAYS_PER_MONTH
    steps = [1, 1.2, 2.4, 3, 6, 10] if end > 8 else [1, 2, 5, 10]
    ticks = [
        t
        for t in MaxNLocator(4 if is_narrow else 8, steps=steps).tick_values(0, end)
        if 0 <= t <= end
    ]
    is_rising = "estimate" in curves and curves["estimate"].notna().any()
    height = "estimate" if is_rising else "survival"
    drawn = [name for name in colours if (curves["subtype"] == name).any()]

    def write(text: str, x: float, line: int, colour: str, align: str, shift: float = 0) -> None:
        axes.annotate(
            text,
            (x, 0),
            (shift, -42 - 11.5 * line),
            xycoords=axes.get_xaxis_transform(),
            textcoords="offset points",
            ha=align,
            color=colour,
            fontsize=8,
        )

    write("At risk", 0, 0, INK, "right", -20)
    for line, name in enumerate(drawn, 1):
        curve, colour = curves[curves["subtype"] == name], colours[name]
        months = curve["time_days"].to_numpy() / words.DAYS_PER_MONTH
        x, y, lower, upper = (
            np.append(start, values)
            for start, values in [
                (0, months),
                *((1 - is_rising, curve[c]) for c in (height, "lower", "upper")),
            ]
        )
        drops = np.flatnonzero(np.append(True, curve["events"] > 0) | (x == x[-1]))
        if len(drops) > _MOST_STEPS:  # the last of those that fall on one pixel
            pixels = np.ceil(x[drops] / end * _MOST_STEPS)
            drops = drops[(np.diff(pixels, append=np.inf) > 0) | (drops == 0)]
        band = x[drops], lower[drops], upper[drops]
        axes.fill_between(*band, step="post", color=colour, alpha=0.12, linewidth=0)
        label = f" {words.shorten(name)} ({curve['events'].sum():,} events)"
        axes.step(x[drops], y[drops], where="post", color=colour, linewidth=1.4, label=label)
        censored = np.flatnonzero(np.append(False, curve["censored"] > 0))
        censored = censored[:: 1 + len(censored) // 400]
        axes.plot(x[censored], y[censored], "|", color=colour, markersize=3, markeredgewidth=0.5)
        at_risk = np.append(curve["at_risk"], 0)[np.searchsorted(months, ticks)]
        write(words.shorten(name), 0, line, colour, "right", -20)
        for tick, count in zip(ticks, at_risk, strict=True):
            write(f"{count:,}", tick, line, colour, "center")
    axes.set(xlim=(0, end * 1.01), ylim=(0, 1.02), xticks=ticks, xlabel=clock, title=title)
    name = f"Cumulative incidence, {endpoint}" if is_rising else words.endpoint(endpoint)
    axes.set_ylabel(words.shorten(words.capital(name), 40))
    if is_narrow or any(len(name) > 14 for name in drawn):  # these take the left margin already
        axes.legend(loc="best", fontsize=7, handlelength=1, handletextpad=0.2)
    else:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def forest_size(rows: int) -> tuple[float, float]:
    return 7.0, 0.95 + 0.22 * rows


def draw_forest(figure: "Figure", rows: pd.DataFrame, axis_name: str, title: str = "") -> None:
    """`rows` has label, hr, lower and upper, and may have colour and a note for the right margin.

    A row whose `is_heading` is true is a line of text.
    """
    axes = figure.subplots()
    finite = rows[["lower", "upper"]].to_numpy(float)
    finite = finite[np.isfinite(finite) & (finite > 0)]
    low = max(min(finite.min(initial=1), 0.6) / 1.15, 1 / 64)
    high = min(max(finite.max(initial=1), 1.6) * 1.15, 64)
    margin = axes.get_yaxis_transform()
    for line, row in enumerate(rows.to_dict("records")):
        is_heading = row.get("is_heading") is True
        colour = row["colour"] if isinstance(row.get("colour"), str) else INK
        weight = "bold" if is_heading else "normal"
        label = words.shorten(row["label"], 60)
        axes.text(-0.02, line, label, transform=margin, ha="right", va="center", weight=weight)
        text = "" if is_heading else words.ratio_text(row["hr"], row["lower"], row["upper"])
        note = row["note"] if isinstance(row.get("note"), str) else ""
        axes.text(1.02, line, f"{text}  {note}".strip(), transform=margin, va="center", fontsize=8)
        if pd.notna(row["hr"]):
            axes.plot(np.log2([row["lower"], row["upper"]]), [line, line], color=colour)
            axes.plot(np.log2(row["hr"]), line, "s", color=colour, markersize=4.5)
    powers = np.arange(np.ceil(np.log2(low)), np.log2(high))
    finer = [tick for tick in (0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 3, 4) if low <= tick <= high]
    ticks = (
        2 ** powers[powers % (1 + len(powers) // 7) == 0] if len(powers) > 3 else np.array(finer)
    )
    axes.set_xticks(np.log2(ticks), [f"{tick:.3g}" for tick in ticks])
    axes.axvline(0, color=MUTED, linewidth=0.8, zorder=0)
    axes.set(xlim=np.log2([low, high]), ylim=(len(rows) - 0.4, -0.6), yticks=[], title=title)
    axes.set_xlabel(f"{axis_name} (95% interval, log scale)")
    axes.spines["left"].set_visible(False)
