"""Other processes draw what this one would."""

import os

import matplotlib
import pytest

from subtype_assets.report.blocks import Figure
from subtype_assets.report.drawing import render
from subtype_assets.report.parallel import render_all
from subtype_assets_tests.report.sketches import line, process_id

FIGURES = [Figure(f"line {n}", "", line, {"heights": [0, n, 1]}) for n in range(12)]


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


def test_other_processes_give_the_same_bytes_in_order():
    *images, (signed, _) = render_all([*FIGURES, Figure("", "", process_id, {})], "svg", "pdf")
    assert images == [render(figure, "svg", "pdf") for figure in FIGURES]
    assert b"process " in signed and f"process {os.getpid()}<".encode() not in signed


def test_a_faulty_figure_raises_its_own_error():
    with pytest.raises(TypeError, match="heights"):
        list(render_all([*FIGURES, Figure("", "", line, {})], "svg", "pdf"))


def test_a_user_s_matplotlib_settings_do_not_reach_the_figures():
    plain = render(FIGURES[0], "svg")
    with matplotlib.rc_context({"lines.linewidth": 9, "axes.facecolor": "red"}):
        assert render(FIGURES[0], "svg") == plain
