"""One colour for each subtype, the same in every figure and from version to version."""

from collections.abc import Sequence

# Okabe and Ito's colours, then Paul Tol's: both sets stay apart for colour-blind readers.
COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#332288",
    "#882255",
    "#999933",
    "#44AA99",
    "#661100",
    "#888888",
)
INK = "#22272E"
MUTED = "#8A929C"
DIVERGING = "RdBu_r"
FITTED = "fitted"  # the label of text whose size follows its box, and not `font_size`

_CONTRAST = 4.5  # what WCAG 2 AA asks of text

_RISK = {"low": 0, "high": 1}


def colours_for(names: Sequence[str]) -> dict[str, str]:
    """A letter has the colour of its place in the alphabet, or the next that is free."""
    colours: dict[str, str] = {}
    for name in names:
        place = _RISK.get(name, ord(name[-1]) - ord("A")) % len(COLOURS)
        preferred = COLOURS[place:] + COLOURS[:place]
        colours[name] = next((c for c in preferred if c not in colours.values()), preferred[0])
    return colours


def colours_in_order(levels: Sequence[str]) -> dict[str, str]:
    """Colours for groupings other than subtypes, taken from the far end of the palette."""
    order = (6, 8, 7, 9, 10, 11, 5, 4, 3, 2, 1, 0)
    return {level: COLOURS[order[index % len(order)]] for index, level in enumerate(levels)}


def contrast(one: str, other: str) -> float:
    """WCAG's ratio of two colours, each as #RRGGBB."""
    dark, light = sorted(map(_luminance, (one, other)))
    return (light + 0.05) / (dark + 0.05)


def text_on(background: str) -> str:
    """White, or else black: one of the two has enough contrast on any colour."""
    return "#ffffff" if contrast(background, "#ffffff") >= _CONTRAST else "#000000"


def legible(colour: str) -> str:
    """The colour, darkened if text in it could not be read on white."""
    while contrast(colour, "#ffffff") < _CONTRAST:
        colour = "#" + bytes(int(0.96 * channel) for channel in bytes.fromhex(colour[1:])).hex()
    return colour


def _luminance(colour: str) -> float:
    channels = (channel / 255 for channel in bytes.fromhex(colour[1:]))
    red, green, blue = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
