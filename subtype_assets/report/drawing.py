"""Turning a `Figure` block into an image, in one style."""

import io
import warnings

import joblib

from subtype_assets.report.blocks import Figure
from subtype_assets.report.palette import INK
from subtype_assets.store.code import code_of
from subtype_assets.store.records import digest

_STYLE = {
    "font.size": 8.5,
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


def figure_key(figure: Figure) -> str:
    """Changes whenever the image would."""
    code = [code_of(figure.draw.__module__), code_of(__name__), figure.draw.__qualname__]
    return digest([code, figure.size, joblib.hash(figure.data)])


def render(figure: Figure, *formats: str) -> list[bytes]:
    """The figure in each format: "svg", "pdf" or "png"."""
    import matplotlib
    import matplotlib.figure
    from matplotlib.backends.backend_svg import FigureCanvasSVG

    # A user's own Matplotlib settings would make a report depend on where it was drawn.
    style = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"}
    images = []
    with matplotlib.rc_context(style | _STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # the browser supplies what the font lacks
        canvas = matplotlib.figure.Figure(figsize=figure.size, layout="constrained", dpi=72)
        FigureCanvasSVG(canvas)
        figure.draw(canvas, **figure.data)
        canvas.get_layout_engine().execute(canvas)  # type: ignore[union-attr]
        canvas.set_layout_engine(None)  # or else every format would be drawn twice
        for kind in formats:
            image = io.BytesIO()
            canvas.savefig(image, format=kind, metadata=_NO_DATE.get(kind))
            images.append(image.getvalue())
    return images
