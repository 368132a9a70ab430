"""Kills, Ctrl-C, a full disk and two runs at once lose nothing and corrupt nothing."""

import multiprocessing
import random
import re
import signal
from collections import Counter

import pytest

from subtype_assets.audit.verification import verify
from subtype_assets.orchestration.instance import open_instance
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.lakes import build
from subtype_assets_tests.orchestration import mishaps
from subtype_assets_tests.orchestration.edits import contents, copy_of, deliver, follow_up

SIZES = """
    select (select count(*) from labels), (select sum(patients) from subtypes),
        (select count(distinct patient) from base_partitions)
"""


def check_sound(lake):
    """The chain is whole, every recorded table is intact, and no finished step was done twice."""
    assert verify(lake.layout).breaks == []
    builds = Ledger(lake.layout).entries("build")
    steps = Counter(
        e["recipe"] for e in builds if not e["asset"].endswith(("publish", "report", "version"))
    )
    assert max(steps.values()) == 1
    assert lake.sql(SIZES).iloc[0].nunique() == 1
    if (report := lake.layout.reports / "small.html").exists():
        assert report.read_text().rstrip().endswith("</html>")
    else:  # stopped between publishing and drawing
        assert "studies/small/report" in [entry.asset for entry in lake.status().stale]


def expected_after(lake, tmp_path):
    scratch = copy_of(lake, tmp_path, "store", "reports")
    build(scratch, draws=False)
    return contents(scratch, "studies")


def unfinished_runs(lake):
    with open_instance(lake.layout) as instance:
        return [run for run in instance.get_runs() if not run.is_finished]


def test_twenty_kills_at_random_moments(lake, tmp_path):
    chance, kills = random.Random(0), 0
    for size in range(71, 100):
        old = contents(lake, "studies")
        deliver(lake, range(size))
        follow_up(lake)
        new = expected_after(lake, tmp_path / str(size))
        assets = [entry.asset for entry in lake.status().stale]
        chosen = chance.sample(assets[:-1], 5)
        for asset in [None, *(a for a in assets if a in chosen), assets[-1]]:
            delay = chance.uniform(0, 0.5 if asset == assets[-1] else 0.15)
            child = mishaps.start(mishaps.run_until_signal, lake, signal.SIGKILL, asset, delay)
            assert mishaps.exit_code(child) in (0, -signal.SIGKILL)
            kills += child.exitcode != 0
            assert contents(lake, "studies") in (old, new)
            check_sound(lake)
        lake.run()
        assert contents(lake, "studies") == new
        assert not lake.status().stale
        if kills >= 20:
            break
    assert kills >= 20
    deliver(lake, reversed(range(size)))
    lake.run()
    check_sound(lake)
    assert not unfinished_runs(lake)


def test_two_runs_at_once_share_the_work(lake, tmp_path):
    deliver(lake, range(90))
    children = [mishaps.start(lake.run) for _ in range(2)]
    assert [mishaps.exit_code(child) for child in children] == [0, 0]
    check_sound(lake)
    assert len(Ledger(lake.layout).history("studies/small")) == 2
    assert contents(lake, "studies") == expected_after(lake, tmp_path / "scratch")


def test_ctrl_c_stops_the_run_and_records_no_failure(lake):
    old = contents(lake, "studies")
    deliver(lake, range(90))
    asset = "studies/small/structure"
    child = mishaps.start(mishaps.run_until_signal, lake, signal.SIGINT, asset, 0.01)
    assert mishaps.exit_code(child) == 130
    assert contents(lake, "studies") == old
    assert not lake.status().problems
    assert not unfinished_runs(lake)
    assert "studies/small/labels" not in lake.run().built


@pytest.mark.parametrize("is_launched", [False, True], ids=["by the command", "by Dagster"])
def test_an_interrupt_that_python_drops_still_stops_the_run(lake, is_launched):
    follow_up(lake)
    child = mishaps.start(mishaps.run_until_signal_in_a_finaliser, lake, is_launched)
    assert mishaps.exit_code(child) == 0


@pytest.mark.parametrize("most_bytes", [1_000, 700_000, 2_000_000])
def test_a_full_disk_ends_in_a_message_and_the_next_run_finishes(lake, most_bytes):
    old = contents(lake, "studies")
    deliver(lake, range(90))
    reading, writing = multiprocessing.Pipe(duplex=False)
    child = mishaps.start(mishaps.run_on_a_full_disk, lake, most_bytes, writing)
    writing.close()
    with open(reading.fileno(), closefd=False) as errors:
        message = errors.read()
    assert re.fullmatch("Error: .*run again.*", message.splitlines()[-1])
    assert "Traceback" not in message
    assert mishaps.exit_code(child) == 1
    stopped = contents(lake, "studies")
    check_sound(lake)
    lake.run()
    assert len(lake.sql("from labels")) == 90
    assert stopped in (old, contents(lake, "studies"))  # the report is written after the tables
