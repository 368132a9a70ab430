"""Time and memory of the quality_of_life preset: `python -m benchmarks.trials [SIZE...]`.

Each size is a cold `subtype run` on the demo's four simulated trials, held-out refit included.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.validity.suite import markdown
from subtype_assets import Lake
from subtype_assets.ingest.demo.quality_of_life import files

# How many times larger than the paper's the discovery trial is.
SIZES = {"paper": 1.0, "50000": 50_000 / 719}


def measure(scale):
    """Wall seconds, CPU seconds and peak gigabytes."""
    with TemporaryDirectory() as folder:
        for relative, text in files(discovery_scale=scale).items():
            path = Path(folder, relative)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        command = [Path(sys.executable).with_name("subtype"), "run", "--lake", folder]
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
        seconds = time.perf_counter() - start
        if status:
            raise SystemExit("The run failed.")
        slowest = "select asset, seconds from builds order by seconds desc limit 15"
        print(Lake(folder).sql(slowest).to_string(index=False), file=sys.stderr)
        return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.trials")
    parser.add_argument("sizes", nargs="*", default=[*SIZES], help=" or ".join(SIZES))
    rows = [
        [f"{round(719 * SIZES[size]):,}", *(f"{value:.1f}" for value in measure(SIZES[size]))]
        for size in parser.parse_args().sizes
    ]
    print(markdown(["Patients clustered", "Seconds", "CPU seconds", "Peak GB"], rows))
