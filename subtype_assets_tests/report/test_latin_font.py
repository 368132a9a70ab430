"""A figure looks the same in the Latin part of its font."""

import io
from pathlib import Path

import pytest

from subtype_assets.report import latin_font
from subtype_assets.report.blocks import Figure
from subtype_assets.report.drawing import draw, render


def titled(figure):
    axes = figure.subplots()
    axes.set(title="AVATAR difficulté ≤ 5", xlabel="TGF-β", xlim=(-1, 1))
    axes.set_ylabel("To Wave", weight="bold")


FIGURE = Figure("", "", titled, {})


def pixels(canvas):
    canvas.savefig(image := io.BytesIO(), format="rgba", dpi=100)
    return image.getvalue()


@pytest.fixture
def cache_in(monkeypatch):
    def use(folder):
        monkeypatch.setattr(latin_font, "user_cache_path", lambda _: folder)
        latin_font._latin_part.cache_clear()

    yield use
    latin_font._latin_part.cache_clear()


def test_only_text_that_it_covers_gets_it_and_no_pixel_changes(tmp_path, cache_in):
    cache_in(tmp_path)
    canvas = draw(FIGURE)
    latin_font.use_latin_font(canvas)
    [axes] = canvas.axes
    plain, bold, greek = (
        text.get_fontproperties().get_file()
        for text in (axes.yaxis.get_ticklabels()[0], axes.yaxis.label, axes.xaxis.label)
    )
    assert {Path(plain), Path(bold)} == set(tmp_path.iterdir()) and plain != bold and not greek
    assert pixels(canvas) == pixels(draw(FIGURE))


@pytest.mark.parametrize("folder", ["cache", "file/cache"])
def test_a_pdf_embeds_the_font_by_name_even_with_no_cache(tmp_path, cache_in, folder):
    (tmp_path / "file").touch()
    cache_in(tmp_path / folder)
    pdf, svg = render(FIGURE, "pdf", "svg")
    assert b"+DejaVuSans-Bold" in pdf and b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert [svg] == render(FIGURE, "svg")


def test_a_damaged_copy_is_made_again(tmp_path, cache_in):
    cache_in(tmp_path)
    render(FIGURE, "pdf")
    sound = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path, content in sound.items():
        path.unlink()  # Matplotlib has it open
        path.write_bytes(content[:1000])
    cache_in(tmp_path)
    render(FIGURE, "pdf")
    assert sound and sound == {path: path.read_bytes() for path in tmp_path.iterdir()}
