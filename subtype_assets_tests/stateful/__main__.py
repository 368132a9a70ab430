"""Long random sequences: one seed after another until the time is up, past any failure."""

import argparse
import time
import traceback
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.study import StudySpec
from subtype_assets_tests.ingest.remote.servers import Services
from subtype_assets_tests.stateful import choices
from subtype_assets_tests.stateful.machine import Machine

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--minutes", type=float, default=60)
parser.add_argument("--seed", type=int, default=1, help="The first.")
parser.add_argument("--steps", type=int, default=25, help="For each seed.")
options = parser.parse_args()

edited = {*choices.COHORT, *choices.STUDY, *choices.OTHERS}
if spared := {*CohortSpec.model_fields, *StudySpec.model_fields} - edited:
    print(f"No edit touches {', '.join(sorted(spared))}. Add values to choices.py.")
end, steps, failures = time.monotonic() + 60 * options.minutes, 0, 0
server = Services().__enter__()  # it ends with the process
for seed in count(options.seed):
    if time.monotonic() > end:
        break
    machine = Machine(Path(mkdtemp(prefix=f"subtype-seed-{seed}-")), seed, server)
    try:
        for _ in range(options.steps):
            if time.monotonic() < end:
                steps += 1
                machine.step()
    except Exception:
        failures += 1
        print(f"Seed {seed} failed in {machine.lake.layout.root}:", *machine.log, sep="\n")
        print(traceback.format_exc())
    else:
        machine.close()
    print(f"After seed {seed}: {steps} steps, {failures} failures.", flush=True)
raise SystemExit(bool(failures))
