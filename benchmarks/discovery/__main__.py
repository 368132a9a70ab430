"""Print the tables of docs/methods/tree.md. Needs SUBTYPE_DATA."""

import argparse
from pathlib import Path

from benchmarks.discovery import examples, known_classes, simulated

TABLES = {
    "known": lambda o: "\n\n".join(known_classes.tables(o.work / "known", o.only, o.with_columns)),
    "multiomics": lambda o: examples.multiomics_table(o.work),
    "lung": lambda o: examples.lung_table(o.work, o.runs or 3),
    "null": lambda o: simulated.null_table(o.runs or 200, o.patients),
    "planted": lambda o: simulated.planted_table(o.runs or 10),
    "large": lambda o: simulated.large_table(o.runs or 1),
    "trough": lambda o: simulated.trough_table(o.runs or 10_000),
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.discovery", description=__doc__)
add = parser.add_argument
add("tables", nargs="*", default=[*TABLES], help=", ".join(TABLES))
add("--runs", type=int, help="cohorts for each cell")
add("--patients", type=int, nargs="+", default=simulated.SIZES, help="of `null`")
add("--only", default=".", metavar="REGEX", help="of `known`: the cohorts whose names match")
add("--with-columns", action="store_true", help="of `known`: give sex, batch and site too")
add("--work", type=Path, default=Path("build/discovery"), help="holds the lakes")
options = parser.parse_args()
if unknown := set(options.tables) - set(TABLES):
    parser.error(f"unknown table {min(unknown)}; choose from {', '.join(TABLES)}")
for name in options.tables:
    print(TABLES[name](options), end="\n\n", flush=True)
