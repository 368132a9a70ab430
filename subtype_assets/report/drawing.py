"""Turning a `Figure` block into a Matplotlib figure, and into images."""

import io
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING

import joblib

from subtype_assets.errors import InputError, suggest
from subtype_assets.report.blocks import Figure
from subtype_assets.specs.figures import LEAST_MM, MOST_MM, Figures
from subtype_assets.store.code import code_of
from subtype_assets.store.records import digest

if TYPE_CHECKING:
    from subtype_assets.report.canvas import Canvas

MM_PER_INCH = 25.4

_APPLIED = {"font", "font_size", "labels", "colour_scale"}  # the rest are in its size and data


def styled(figure: Figure, look: Figures) -> Figure:
    """The figure under a study's settings. Larger text needs taller rows."""
    growth = max(look.font_size / Figures().font_size, 1)
    width, height = (growth * inches for inches in figure.size)
    width = min(width, look.max_width_mm / MM_PER_INCH)
    if figure.name in look.sizes_mm:
        width, height = (mm / MM_PER_INCH for mm in look.sizes_mm[figure.name])
    return replace(figure, size=(width, height), look=look)


def for_print(
    figure: Figure, look: Figures, width_mm: float | None = None, height_mm: float | None = None
) -> Figure:
    """As `styled`, for a file: every patient is drawn, and no other font may stand in."""
    if problem := font_problem(look):
        raise InputError(problem)
    figure = styled(replace(figure, data=figure.unpooled or figure.data), look)
    asked = [mm for mm in (width_mm, height_mm) if mm is not None]
    if not all(LEAST_MM <= mm <= MOST_MM for mm in asked):
        raise InputError(f"A figure's width and height are from {LEAST_MM} to {MOST_MM} mm.")
    width = width_mm or MM_PER_INCH * figure.size[0]
    if height_mm:
        return styled(
            figure, look.model_copy(update={"sizes_mm": {figure.name: (width, height_mm)}})
        )
    return replace(figure, size=(width / MM_PER_INCH, figure.size[1]))


def font_problem(look: Figures) -> str | None:
    if not look.font:
        return None
    from matplotlib.font_manager import get_font_names

    if look.font.lower() in map(str.lower, get_font_names()):
        return None
    return f'The font "{look.font}" is not installed. {suggest(look.font, get_font_names())}'


def figure_key(figure: Figure) -> str:
    """Changes whenever the image would."""
    code = [code_of(figure.draw.__module__), code_of(__name__), figure.draw.__qualname__]
    look = [figure.look.model_dump(include=_APPLIED), figure.name in figure.look.sizes_mm]
    return digest([code, figure.size, look, joblib.hash(figure.data)])


def draw(figure: Figure) -> "Canvas":
    from subtype_assets.report.canvas import Canvas, house_style

    with house_style(figure.look.font):
        canvas = Canvas(figsize=figure.size, layout="constrained", dpi=72)
        canvas.caption = figure.caption
        figure.draw(canvas, **figure.data)
        canvas.finish(figure.look)
    if figure.name in figure.look.sizes_mm:  # A height that was asked for may not grow.
        canvas.set_size_inches(figure.size)
    return canvas


def render(figure: Figure, *formats: str) -> list[bytes]:
    """The figure in each format: "svg", "pdf", "png" or "tiff"."""
    from matplotlib.backends.backend_svg import FigureCanvasSVG

    from subtype_assets.report.canvas import house_style

    images = {}
    with house_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser supplies what the font lacks
        canvas = draw(figure)
        FigureCanvasSVG(canvas)
        canvas.get_layout_engine().execute(canvas)  # type: ignore[union-attr]
        canvas.set_layout_engine(None)  # or else every format would be drawn twice
        for kind in sorted(formats, key=lambda kind: kind == "pdf"):  # which changes the fonts
            if kind == "pdf" and not figure.look.font:
                from subtype_assets.report.latin_font import use_latin_font

                use_latin_font(canvas)
            canvas.savefig(image := io.BytesIO(), format=kind)
            images[kind] = image.getvalue()
    return [images[kind] for kind in formats]
