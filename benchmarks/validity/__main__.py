"""Print the validity tables: `python -m benchmarks.validity [TABLE...] [--runs N]`."""

import argparse

from benchmarks.validity.arms import arms_table, timing_table
from benchmarks.validity.artefacts import artefacts_table
from benchmarks.validity.case_mix import case_mix_table
from benchmarks.validity.claims import claims_table, gap_width_table
from benchmarks.validity.dip_table import dip_table
from benchmarks.validity.endpoints import endpoints_table
from benchmarks.validity.leaks import disguises_table, leaks_table
from benchmarks.validity.outcomes import outcomes_table
from benchmarks.validity.suite import null_table, planted_table, power_table

TABLES = {
    "null": (null_table, 200),
    "planted": (planted_table, 7),
    "power": (power_table, 10),
    "outcomes": (outcomes_table, 200),
    "endpoints": (endpoints_table, 200),
    "artefacts": (artefacts_table, 200),
    "case_mix": (case_mix_table, 200),
    "leaks": (leaks_table, 200),
    "disguises": (disguises_table, 200),
    "claims": (claims_table, 200),
    "arms": (arms_table, 200),
    "timing": (timing_table, 200),
    "gap_width": (gap_width_table, 20),
    "dip_table": (dip_table, 100_000),
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.validity")
parser.add_argument(
    "tables", nargs="*", default=["null", "planted", "power", "outcomes"], help=str([*TABLES])
)
parser.add_argument("--runs", type=int, help="simulated cohorts per cell")
arguments = parser.parse_args()
if unknown := set(arguments.tables) - set(TABLES):
    parser.error(f"unknown table {min(unknown)}; choose from {', '.join(TABLES)}")
for name in arguments.tables:
    table, runs = TABLES[name]
    print(table(arguments.runs or runs), end="\n\n", flush=True)
