"""Helpers draw what this process would, and never outlive it."""

import os
import subprocess
import sys

import matplotlib
import psutil
import pytest

from subtype_assets.report.blocks import Figure
from subtype_assets.report.drawers import drawing_helpers, render_all
from subtype_assets.report.drawing import render
from subtype_assets_tests.report.sketches import line, process_id

FIGURES = [Figure(f"line {n}", "", line, {"heights": [0, n, 1]}) for n in range(5)]


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


def helpers_of(process):
    alive = [child for child in process.children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in alive if "subtype_assets.report.drawers" in child.cmdline()]


def test_helpers_give_the_same_bytes_in_order_and_then_go():
    with drawing_helpers():
        *images, (signed, _) = render_all([*FIGURES, Figure("", "", process_id, {})], "svg", "pdf")
        helpers = helpers_of(psutil.Process())
    assert images == [render(figure, "svg", "pdf") for figure in FIGURES]
    assert any(f"process {helper.pid}<".encode() in signed for helper in helpers)
    assert not helpers_of(psutil.Process())


def test_a_faulty_figure_raises_its_own_error_and_lost_helpers_lose_no_figure():
    with drawing_helpers():
        with pytest.raises(TypeError, match="heights"):
            list(render_all([Figure("", "", line, {})], "svg"))
        for helper in helpers_of(psutil.Process()):
            helper.kill()
        assert [*render_all(FIGURES, "svg")] == [render(figure, "svg") for figure in FIGURES]


def test_helpers_cope_with_a_talkative_start_and_an_odd_search_path(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('Loading modules', end='', flush=True)")
    monkeypatch.setattr(sys, "path", [str(tmp_path), tmp_path, *sys.path])
    with drawing_helpers():
        [[signed]] = render_all([Figure("", "", process_id, {})], "svg")
    assert b"process " in signed and f"process {os.getpid()}<".encode() not in signed


def test_helpers_end_when_the_run_is_killed():
    script = (
        "from subtype_assets.report.drawers import drawing_helpers\n"
        "with drawing_helpers(): input('started\\n')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with psutil.Popen([sys.executable, "-c", script], env=os.environ, **pipes) as run:
        run.stdout.readline()
        helpers = helpers_of(run)
        run.kill()
    _, left = psutil.wait_procs(helpers, timeout=20)
    assert len(helpers) == 2
    assert all(helper.status() == psutil.STATUS_ZOMBIE for helper in left)


def test_a_user_s_matplotlib_settings_do_not_reach_the_figures():
    plain = render(FIGURES[0], "svg")
    with matplotlib.rc_context({"lines.linewidth": 9, "axes.facecolor": "red"}):
        assert render(FIGURES[0], "svg") == plain
