"""The Matplotlib figure on which everything is drawn, and a study's settings applied to it."""

import io
import os
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colorizer import ColorizingArtist
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.text import Annotation, Text
from PIL import Image

from subtype_assets.report.palette import DIVERGING, FITTED, INK, legible, text_on
from subtype_assets.specs.figures import Figures

FONT_SIZE = 8.5

_STYLE = {
    "font.size": FONT_SIZE,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": INK,
    "text.parse_math": False,  # a user's "$" stays a dollar sign
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.edgecolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "svg.fonttype": "none",
    "svg.hashsalt": "subtype",
    "pdf.fonttype": 42,
    "savefig.dpi": 300,
    "savefig.facecolor": "white",
}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_SCREEN_DPI = 110
_MOST_VECTOR_MARKS = 5_000  # in a panel; each takes 100 bytes of an SVG


def house_style(font: str | None = None) -> AbstractContextManager[None]:
    """A user's own Matplotlib settings would make a figure depend on where it was drawn."""
    style = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"}
    family = {"font.family": [font, "sans-serif"]} if font else {}
    return matplotlib.rc_context(style | _STYLE | family)  # type: ignore[arg-type]


class Canvas(Figure):
    """A Matplotlib figure that saves at its printed size, with text that stays text.

    Attributes
    ----------
    caption
        What it shows, for a manuscript.
    """

    caption = ""

    def savefig(self, fname: Any, **options: Any) -> None:
        """As Matplotlib's, at 300 dpi. A TIFF is compressed and has no alpha, as journals ask."""
        suffix = Path(fname).suffix[1:] if isinstance(fname, str | os.PathLike) else ""
        kind = (options.get("format") or suffix).lower()
        with house_style():
            if kind not in ("tif", "tiff"):
                options.setdefault("metadata", _NO_DATE.get(kind))
                if kind == "png":  # in half the default's time, and a fifth larger
                    options.setdefault("pil_kwargs", {"compress_level": 3})
                super().savefig(fname, **options)
                return
            options["format"] = "png"
            super().savefig(png := io.BytesIO(), **options)
        with Image.open(png) as image:
            dpi = [round(dots) for dots in image.info["dpi"]]
            image.convert("RGB").save(fname, "tiff", compression="tiff_lzw", dpi=dpi)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(png := io.BytesIO(), format="png", dpi=2 * _SCREEN_DPI)
        return png.getvalue(), {"width": round(_SCREEN_DPI * self.get_figwidth())}

    def finish(self, look: Figures) -> None:
        """Apply the settings to all that was drawn, so that no drawing function knows of them."""
        if look.labels:
            self._relabel(look.labels)
        scale = look.font_size / FONT_SIZE
        for text in dict.fromkeys(self.findobj(Text)):
            _make_legible(text)
            if text.get_label() != FITTED:
                text.set_fontsize(scale * float(text.get_fontsize()))
            if isinstance(text, Annotation) and text.anncoords == "offset points":
                text.xyann = (scale * text.xyann[0], scale * text.xyann[1])
        for axes in self.axes:
            _rasterise_crowd(axes)
        if look.colour_scale:
            colours = LinearSegmentedColormap.from_list("chosen", look.colour_scale)
            for artist in self.findobj(ColorizingArtist):
                if artist.get_cmap().name == DIVERGING:
                    artist.set_cmap(colours)

    def _relabel(self, labels: Mapping[str, str]) -> None:
        longest_first = map(re.escape, sorted(labels, key=len, reverse=True))
        phrases = re.compile(rf"(?<!\w)(?:{'|'.join(longest_first)})(?!\w)")

        def reworded(text: Text) -> str:
            return phrases.sub(lambda found: labels[found[0]], text.get_text())

        every_axis = [axis for axes in self.axes for axis in (axes.xaxis, axes.yaxis)]
        ticks = {
            axis: [(t.get_text(), reworded(t)) for t in axis.get_ticklabels()]
            for axis in every_axis
        }
        for text in dict.fromkeys(self.findobj(Text)):
            text.set_text(reworded(text))
        for axis, pairs in ticks.items():  # a tick's text is written anew at each drawing
            if any(old != new for old, new in pairs):
                axis.set_ticks(axis.get_ticklocs(), [new for _, new in pairs])


def _rasterise_crowd(axes: Axes) -> None:
    """A panel's points become an image, if they are many. Its text and lines stay as they are."""
    dots = {
        line: np.size(line.get_xdata()) for line in axes.lines if line.get_linestyle() == "None"
    }
    shaded = {
        c: np.shape(c.get_offsets())[0] for c in axes.collections if isinstance(c, PathCollection)
    }
    if sum(dots.values()) + sum(shaded.values()) > _MOST_VECTOR_MARKS:
        for marks in (*dots, *shaded):
            marks.set_rasterized(True)


def _make_legible(text: Text) -> None:
    """White text lies on something dark. Any other lies on its box, or on the page."""
    box, colour = text.get_bbox_patch(), to_hex(text.get_color())
    if box and colour == "#ffffff":
        text.set_color(text_on(to_hex(box.get_facecolor())))
    elif colour != "#ffffff":
        text.set_color(legible(colour))
