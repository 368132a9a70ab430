"""A figure's file does not grow with the number of patients."""

import numpy as np
import pandas as pd

from subtype_assets.report.blocks import Figure
from subtype_assets.report.drawing import draw, render
from subtype_assets.report.figures.heat_maps import draw_oncoprint
from subtype_assets.report.figures.scatter import Cloud, draw_clouds
from subtype_assets.report.figures.survival import draw_curves

COLOURS = {"A": "#ff0000", "B": "#0000ff"}


def cloud(patients):
    x, y = np.random.default_rng(0).normal(size=(2, patients))
    points = pd.DataFrame({"x": x, "y": y, "group": np.where(x > 0, "A", "B")})
    data = {"clouds": [Cloud("Title", points, COLOURS)], "axis_names": ("PC1", "PC2")}
    return render(Figure("", "", draw_clouds, data, (3, 3)), "svg")[0]


def test_many_points_become_an_image_beside_text_that_stays_text():
    few, many = cloud(500), cloud(30_000)
    assert b"<image" not in few and few.count(b"<use") > 500
    assert b"<image" in many and many.count(b"<use") < 10 and b">Title<" in many


def test_a_wide_heat_map_keeps_each_group_in_its_place():
    mutated = pd.DataFrame(np.ones((1, 40_000)), ["TP53"])
    data = {"mutated": mutated, "sizes": {"A": 30_000, "B": 10_000}, "colours": COLOURS}
    [image] = draw(Figure("", "", draw_oncoprint, data)).axes[0].images
    assert image.get_extent()[:2] == [0, 40_000]
    assert image.get_array()[0, :, 0].tolist() == [1] * 7_500 + [0] * 2_500


def test_a_curve_of_many_steps_is_drawn_with_few_and_within_a_pixel():
    days = np.linspace(0, 3_000, 50_000)
    survival = 0.99 * np.exp(-days / 1_000)
    columns = dict.fromkeys(["survival", "lower", "upper"], survival) | {"time_days": days}
    curves = pd.DataFrame(columns).assign(subtype="A", events=1, censored=0, at_risk=1)
    data = {"curves": curves, "colours": COLOURS, "title": "", "endpoint": "os"}
    months, heights = draw(Figure("", "", draw_curves, data)).axes[0].lines[0].get_data()
    assert len(months) <= 2_002 and (heights[0], heights[-1]) == (1, survival[-1])
    drawn = heights[np.searchsorted(months / months[-1], days / days[-1], "right") - 1]
    assert np.abs(drawn - survival).max() < 0.002
