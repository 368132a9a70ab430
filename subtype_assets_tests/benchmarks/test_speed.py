"""The speed suite's bookkeeping. Nothing here depends on how long anything takes."""

import json
import subprocess
import sys

import pytest

from benchmarks.speed import tables
from benchmarks.speed.session import ROOT, Session

MACHINE = {"machine": {"processor": "A processor", "cores": 2, "memory_gb": 8, "versions": {}}}


def row_with(word, results):
    return next(line for line in tables.render(MACHINE | results).splitlines() if word in line)


def test_the_command_times_a_method_beside_its_peer_and_fills_a_page(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"Above\n{tables.START}\nstale\n{tables.END}\nBelow\n")
    options = ["--inputs", "100", "--only", "/hierarchical/100/(ours|SciPy)", "--work", tmp_path]
    command = [sys.executable, "-m", "benchmarks", "methods", *options, "--write", page]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["methods/hierarchical/100/SciPy"]["ari"] == 1
    text = page.read_text()
    assert text.startswith("Above") and text.endswith("Below\n") and "stale" not in text
    assert "| SciPy |" in text


def test_a_failure_is_recorded_and_only_it_is_run_again(tmp_path):
    def session():
        return Session(tmp_path, tmp_path / "results.json")

    first = session()
    first.case("faulty", first.time, sys.executable, "-c", "raise SystemExit('no data')")
    first.case("sound", lambda: {"seconds": 1})
    assert "no data" in first.results["faulty"]["error"]
    assert session().wants("faulty") and not session().wants("sound")


@pytest.mark.parametrize(
    ("peer", "theirs", "verdict"),
    [
        ("scikit-learn", {"seconds": 19}, "2×: met"),
        ("scikit-learn", {"seconds": 3}, "2×: **missed**"),
        ("scikit-learn", {"seconds": 3, "is_capped": True}, "2×: open"),
        ("scikit-learn", {"seconds": 19, "recovery": 1}, "answers worse"),
        ("R kmeans", {"seconds": 9}, "2×: met"),
        ("R kmeans", {"seconds": 19}, "10×: **missed**"),
    ],
)
def test_a_method_is_judged_by_its_peer_s_kind_time_and_answer(peer, theirs, verdict):
    ours = {"methods/kmeans/100/ours": {"seconds": 2, "recovery": 0.9}}
    assert verdict in row_with(peer, ours | {f"methods/kmeans/100/{peer}": theirs})


@pytest.mark.parametrize(
    ("seconds", "peak_mb", "verdict"),
    [(29, 2900, "met"), (31, 2900, "missed"), (29, 3100, "missed")],
)
def test_a_study_must_meet_every_part_of_its_target(seconds, peak_mb, verdict):
    lung = {"seconds": seconds, "peak_mb": peak_mb}
    assert verdict in row_with("the floor", {"study/lung": lung, "study/floor": {"seconds": 3}})


def test_a_story_repeats_the_steps_that_lead_to_a_wanted_one(tmp_path):
    called = []
    steps = {name: lambda name=name: called.append(name) or {"seconds": 1} for name in "abc"}
    Session(tmp_path, tmp_path / "results.json", only="b").story(steps)
    assert called == ["a", "b"]


@pytest.mark.parametrize(("answer", "is_flagged"), [("same", False), ("other", True)])
def test_interfaces_that_answer_differently_are_flagged(answer, is_flagged):
    answers = {"python": "same", "command": "same", "dagster": answer}
    results = {
        f"features/weslr/1000/{way}": {"seconds": seconds, "peak_mb": 500, "answer": found}
        for seconds, (way, found) in enumerate(answers.items(), 7)
    }
    row = row_with("weslr", results)
    assert "7 / 8 / 9" in row and ("answers differ" in row) == is_flagged
