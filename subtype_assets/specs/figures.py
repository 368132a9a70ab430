"""The `figures` block: how a study's figures look. No result depends on it."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from subtype_assets.specs.base import Spec, listed

LEAST_MM, MOST_MM = 25, 600


def _hexadecimal(given: Any) -> str:
    from matplotlib.colors import is_color_like, to_hex

    if not (isinstance(given, str) and is_color_like(given)):
        raise ValueError('write a colour as a name, such as teal, or in quotes as "#0072B2"')
    return to_hex(given)


Colour = Annotated[str, BeforeValidator(_hexadecimal)]
Millimetres = Annotated[float, Field(ge=LEAST_MM, le=MOST_MM)]


class Figures(Spec):
    """Changing these draws the report again, and does nothing more."""

    colours: dict[str, Colour] = Field(
        {}, description="By a subtype's letter or name, or by a level of any column."
    )
    colour_scale: Annotated[list[Colour], Field(min_length=2, max_length=20)] | None = Field(
        None, description="The colours of heat maps, from low to high. Default: blue, white, red."
    )
    font: Annotated[str, Field(pattern=r"^\w[\w .-]{0,63}$")] | None = Field(
        None, description="An installed font. Default: DejaVu Sans."
    )
    font_size: float = Field(8.5, ge=4, le=24, description="In points; smaller text follows it.")
    max_width_mm: Millimetres = Field(178, description="No figure is wider, but by `sizes_mm`.")
    sizes_mm: dict[str, tuple[Millimetres, Millimetres]] = Field(
        {}, description="Width and height, by a figure's name."
    )
    labels: dict[Annotated[str, Field(min_length=1)], str] = Field(
        {}, description="Words in any figure, and what to write in their place."
    )
    tracks: Annotated[list[str], BeforeValidator(listed)] = Field(
        [], description="Above the heat map of all patients. Default: the columns the study names."
    )
