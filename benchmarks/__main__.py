"""The speed suite: `python -m benchmarks [GROUP...]`. docs/benchmarks.md gives the method."""

import argparse
import os
from pathlib import Path

from benchmarks.speed import features, methods, refresh, scale, study, tables
from benchmarks.speed.session import Session

GROUPS = {
    "study": study.run,
    "refresh": refresh.run,
    "features": features.run,
    "methods": methods.run,
    "scale": scale.run,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
add = parser.add_argument
add("groups", nargs="*", default=[*GROUPS], help=f"{', '.join(GROUPS)}; or tables, to run nothing")
add("--only", default="", metavar="REGEX", help="run the cases whose names match")
add(
    "--inputs",
    nargs="+",
    default=methods.INPUTS,
    choices=methods.INPUTS,
    help="of `methods` and `features`",
)
add("--cap", type=float, default=150, help="CPU seconds after which a peer is stopped")
add("--cores", type=int, default=len(os.sched_getaffinity(0)))
add("--work", type=Path, default=Path("build/benchmarks"), help="holds inputs, lakes and results")
add("--results", type=Path, help="the JSON file to extend (default: results.json under --work)")
add("--again", action="store_true", help="also run the cases that have a result")
add("--write", type=Path, metavar="PAGE", help="replace the tables in this Markdown page")
options = parser.parse_args()
if unknown := set(options.groups) - {*GROUPS, "tables"}:
    parser.error(f"unknown group {min(unknown)}; choose from {', '.join(GROUPS)}, tables")

work = options.work.resolve()
session = Session(
    work,
    options.results or work / "results.json",
    options.only,
    options.again,
    options.cores,
    options.inputs,
    options.cap,
)
for group in options.groups:
    if group in GROUPS:
        GROUPS[group](session)
if options.write:
    tables.write(session.results, options.write)
else:
    print(tables.render(session.results))
