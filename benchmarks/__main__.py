"""Time whole jobs and each verb. docs/benchmarks.md gives the method."""

import argparse
import sys
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.speed import cases, jobs, tables, verbs

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
add = parser.add_argument
add("action", choices=["list", "prepare", "run", "tables"], help="`prepare` writes the inputs")
add("names", nargs="*", default=["*"], help="cases, such as lung, lung/r or 'verbs/*/command'")
add("--missing", action="store_true", help="leave out the cases that have a sound result")
add("--tiny", action="store_true", help="small inputs, to check the suite and compile the kernels")
add("--work", type=Path, default=Path("build/benchmarks"), help="holds inputs and results.json")
add("--write", type=Path, metavar="PAGE", help="replace the tables in this Markdown page")
options = parser.parse_intermixed_args()

work = options.work.resolve() / ("tiny" if options.tiny else "")
every, chosen = jobs.cases(options.tiny) | verbs.cases(options.tiny), {}
for pattern in options.names:
    if not (names := [name for name in every if fnmatch(f"{name}/", f"{pattern}/*")]):
        parser.error(f"no case matches {pattern}; `list` names them")
    chosen |= {name: every[name] for name in names}
if options.missing:
    done = cases.load(work)
    chosen = {name: case for name, case in chosen.items() if not cases.is_sound(done.get(name))}

unsound = []
for name, case in chosen.items():
    if options.action == "list":
        print(name)
    elif options.action == "prepare":
        cases.prepare(case, work)
    elif options.action == "run" and not cases.is_sound(cases.run(name, case, work)):
        unsound.append(name)
if options.write:
    tables.write(cases.load(work), options.write)
elif options.action == "tables":
    print(tables.render(cases.load(work)))
if unsound:
    sys.exit(f"These failed or compiled a kernel, and --missing repeats them: {' '.join(unsound)}")
