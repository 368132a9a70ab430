"""A short, seeded sequence. `python -m subtype_assets_tests.stateful` runs long ones."""

import os

import pytest

from subtype_assets_tests.ingest.remote.servers import Services
from subtype_assets_tests.stateful.machine import Machine

OPENING = [
    ("release", "copy_patient", "edit_file", "edit_source"),
    ("withdraw", "erase", "damage", "reformat", "rename"),
]


@pytest.fixture
def server():
    with Services() as services:
        yield services


def test_a_lake_is_never_stale_and_never_loses_or_leaks(tmp_path, server):
    machine = Machine(tmp_path, int(os.environ.get("SUBTYPE_SEED", "0")), server)
    try:
        for actions in OPENING:
            assert all(machine.do(*actions))
        for _ in range(int(os.environ.get("SUBTYPE_STEPS", "1"))):
            machine.step()
    finally:
        print(*machine.log, sep="\n")
