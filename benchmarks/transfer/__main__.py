"""Print the tables of docs/methods/transfer.md: `python -m benchmarks.transfer [TABLE...]`.

They need the real cohorts, in SUBTYPE_DATA.
"""

import argparse

from benchmarks.transfer.confidence import confidence_table
from benchmarks.transfer.kappa import kappa_table, lung_table
from benchmarks.transfer.views import views_table

TABLES = {
    "lung": lung_table,
    "kappa": kappa_table,
    "confidence": confidence_table,
    "views": views_table,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.transfer", description=__doc__)
parser.add_argument("tables", nargs="*", default=[*TABLES], help=str([*TABLES]))
parser.add_argument("--seed", type=int, default=1)
arguments = parser.parse_args()
if unknown := set(arguments.tables) - set(TABLES):
    parser.error(f"unknown table {min(unknown)}; choose from {', '.join(TABLES)}")
for name in arguments.tables:
    print(TABLES[name](arguments.seed), end="\n\n", flush=True)
