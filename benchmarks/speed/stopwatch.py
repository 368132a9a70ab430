"""`python stopwatch.py FILE COMMAND...` runs a command, and writes what it cost to the file.

A child's peak memory counts from its parent's size, so the parent has to be this small.
"""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

_LIMIT_SECONDS = 900

if __name__ == "__main__":
    started = time.perf_counter()
    process = subprocess.Popen(sys.argv[2:])
    limit = threading.Timer(_LIMIT_SECONDS, process.kill)
    limit.start()
    _, process.returncode, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    limit.cancel()
    cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    Path(sys.argv[1]).write_text(json.dumps({"seconds": seconds, "cpu": cpu, "peak_mb": peak}))
    sys.exit(bool(process.returncode))
