"""A short, seeded sequence. `python -m subtype_assets_tests.stateful` runs long ones."""

import os

from subtype_assets_tests.stateful.machine import Machine

OPENING = ("copy_patient", "release", "withdraw", "erase", "rename", "damage")


def test_a_lake_is_never_stale_and_never_loses_or_leaks(tmp_path):
    machine = Machine(tmp_path, int(os.environ.get("SUBTYPE_SEED", "0")))
    try:
        for action in [*OPENING, *[None] * int(os.environ.get("SUBTYPE_STEPS", "2"))]:
            machine.step(action)
    finally:
        print(*machine.log, sep="\n")
