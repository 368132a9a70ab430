"""The speed suite's bookkeeping. Nothing here depends on how long anything takes."""

import sys

import pandas as pd
import psutil
import pytest

from benchmarks.speed import cases, tables
from benchmarks.speed.jobs import recovery
from benchmarks.speed.stopwatch import measure

FOUND = {"k": 4, "ari": 0.96, "recall": 0.9, "precision": 0.9}
COSTS = {"seconds": 10, "peak_gb": 1.9}


def row_with(words, results):
    return next(line for line in tables.render(results).splitlines() if words in line)


def test_memory_is_summed_over_a_command_and_its_child(tmp_path, monkeypatch):
    script, sampled = tmp_path / "hold.py", tmp_path / "sampled"
    script.write_text(
        "import os, subprocess, sys, time\n"
        "held = b'x' * 100_000_000\n"
        "if len(sys.argv) == 1: subprocess.run([sys.executable, __file__, 'child'])\n"
        f"for _ in range(3000): os.path.exists({str(sampled)!r}) or time.sleep(0.01)\n"
    )
    memory_info, large = psutil.Process.memory_info, set()

    def end_once_both_are_seen(process):
        info = memory_info(process)
        large.update([process.pid] * (info.rss > 1e8))
        if len(large) == 2:
            sampled.touch()
        return info

    monkeypatch.setattr(psutil.Process, "memory_info", end_once_both_are_seen)
    assert 0.2 < measure(sys.executable, script)["peak_gb"] < 0.3


def test_a_failure_is_recorded_beside_the_steps_before_it(tmp_path):
    def steps(folder, source):
        yield "first", {"seconds": 1}
        yield "second", measure(sys.executable, "-c", "raise SystemExit('no data')")

    cases.run("faulty", cases.Case(steps), tmp_path)
    cases.run("sound", cases.Case(lambda *_: [("job", {"seconds": 1})]), tmp_path)
    results = cases.load(tmp_path)
    assert results["faulty"]["first"] == {"seconds": 1}
    assert "no data" in results["faulty"]["failure"]["error"]
    assert cases.is_sound(results["sound"]) and not cases.is_sound(results["faulty"])


@pytest.mark.parametrize(
    ("ours", "theirs", "result"),
    [
        (FOUND, FOUND, "met"),
        (FOUND | {"seconds": 10.1}, FOUND, "**missed**"),
        (FOUND | {"ari": 0.94}, FOUND, "**missed**"),
        (FOUND | {"recall": 0.7}, FOUND, "**missed**"),
        (FOUND | {"precision": 0.1}, FOUND, "**missed**"),
        ({}, FOUND, "**missed**"),
        (FOUND, {}, "**missed**"),
    ],
)
def test_a_target_needs_the_time_and_both_answers(ours, theirs, result):
    results = {"rare/ours": {"job": COSTS | ours}, "rare/scanpy": {"job": {"seconds": 20} | theirs}}
    assert row_with("against scanpy", results).endswith(f"| {result} |")


@pytest.mark.parametrize(("peak_gb", "result"), [(3.9, "met"), (4.1, "**missed**")])
def test_a_target_of_scale_bounds_memory(peak_gb, result):
    whole = FOUND | {"seconds": 119, "peak_gb": peak_gb}
    results = {"tall/whole": {"job": whole}, "tall/tenth": {"job": COSTS | FOUND}}
    assert row_with("300, against a tenth", results).endswith(f"| {result} |")


def test_without_results_the_page_meets_no_target(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"Above\n{tables.START}\nstale\n{tables.END}\nBelow\n")
    tables.write({}, page)
    text = page.read_text()
    assert text.startswith("Above") and text.endswith("Below\n") and "stale" not in text
    assert text.count("**missed**") == 8 and "| met |" not in text


@pytest.mark.parametrize("labels", ["same", "other"])
def test_interfaces_that_label_differently_are_flagged(labels):
    results = {
        f"verbs/1000/{way}": {"cold": {"seconds": seconds, "labels": own}}
        for way, seconds, own in [
            ("python", 7, "same"),
            ("command", 8, "same"),
            ("dagster", 9, labels),
        ]
    }
    row = row_with("`run`, cold", results)
    assert "7.0 / 8.0 / 9.0" in row and ("labels differ" in row) == (labels == "other")


def test_the_rare_subtype_is_scored_in_its_best_group_and_unlabelled_patients_count():
    planted = pd.Series([0] * 16 + [1] * 4).rename(index=str)
    labels = pd.Series(["A"] * 15 + ["B"] * 3 + ["A"]).rename(index=str)
    found = recovery(planted, labels)
    assert (found["k"], found["recall"], found["precision"]) == (2, 2 / 4, 2 / 3)
