"""The Latin part of the default font, for writing many PDFs.

Matplotlib cuts the font down anew for each PDF. With the 6,000 glyphs of DejaVu Sans that took a
fifth of the time of `subtype export`. So the part that most text needs is kept in the user's cache.
"""

import io
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from fontTools import subset
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.text import Text
from platformdirs import user_cache_path

from subtype_assets.store.files import file_checksum, publish
from subtype_assets.store.records import digest

_LETTERS = "".join(map(chr, [*range(0x20, 0x7F), *range(0xA0, 0x100)])) + "\u2013\u2212≤≥→"
_COVERED = frozenset(f"{_LETTERS}\n")


def use_latin_font(figure: Figure) -> None:
    """In each text that needs no more. It looks the same."""
    for text in dict.fromkeys(figure.findobj(Text)):
        font = text.get_fontproperties()
        if not font.get_file() and _COVERED.issuperset(text.get_text()):
            latin = font.copy()  # the original is a key in Matplotlib's caches
            latin.set_file(_latin_part(Path(findfont(font))))
            text.set_fontproperties(latin)


@cache
def _latin_part(whole: Path) -> Path:
    """Or the whole, if the cache cannot be written. A copy's name ends in its checksum."""
    folder, stem = user_cache_path("subtype-assets"), digest([file_checksum(whole), _LETTERS])
    with suppress(OSError):
        for part in folder.glob(f"{stem}-*.ttf"):
            if part.stem.endswith(file_checksum(part)):
                return part
        cut = _cut(whole)
        publish(part := folder / f"{stem}-{sha256(cut).hexdigest()}.ttf", cut)
        return part
    return whole


def _cut(whole: Path) -> bytes:
    """With its names, kerning and ligatures."""
    options = subset.Options(glyph_names=True, notdef_outline=True, legacy_kern=True)
    options.set(layout_features=["*"], name_IDs=["*"], drop_tables=["FFTM"])
    cutter = subset.Subsetter(options)
    cutter.populate(text=_LETTERS)
    with subset.load_font(str(whole), options) as font:
        cutter.subset(font)
        font.save(cut := io.BytesIO())
    return cut.getvalue()
