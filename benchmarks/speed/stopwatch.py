"""What a command costs, with every process that it starts."""

import os
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import psutil

ROOT = Path(__file__).parents[2]

_SAMPLE_SECONDS = 0.025
_SETTINGS = ("SUBTYPE_SCHEDULER", "DAGSTER_HOME", "PYTHONDONTWRITEBYTECODE")


def measure(*command, **variables):
    """Clock seconds, CPU seconds, and the peak of the summed resident sizes, on every core."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.endswith("_NUM_THREADS") and name not in _SETTINGS
    }
    environment = inherited | {"PYTHONPATH": str(ROOT)} | variables
    kernels = _kernels()
    with TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=environment,
        )
        sampler = _Sampler(process.pid)
        sampler.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        sampler.ended.set()
        sampler.join()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"status {process.returncode}: {errors.read()[-1500:].strip()}")
    # The kernel's count lacks any child that was not waited for; the samples lack the last moments.
    cpu_seconds = max(usage.ru_utime + usage.ru_stime, sum(sampler.cpu_seconds.values()))
    costs = {"seconds": seconds, "cpu_seconds": cpu_seconds, "peak_gb": sampler.peak / 1e9}
    return costs | ({} if _kernels() == kernels else {"compiled": True})


def _kernels():
    return {path: path.stat().st_mtime for path in (ROOT / "subtype_assets").rglob("*.nbc")}


class _Sampler(threading.Thread):
    def __init__(self, pid):
        super().__init__(daemon=True)
        self.root, self.ended = psutil.Process(pid), threading.Event()
        self.peak, self.cpu_seconds = 0, {}

    def run(self):
        children, samples = [], 0
        while not self.ended.wait(_SAMPLE_SECONDS):
            # Children are counted a sample after they are seen: until a child has loaded its own
            # program, it reports its parent's memory.
            self.peak = max(self.peak, sum(map(self._sample, [self.root, *children])))
            if samples % 8 == 0:
                with suppress(psutil.Error):
                    children = self.root.children(recursive=True)
            samples += 1

    def _sample(self, process):
        with suppress(psutil.Error):
            self.cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
            return process.memory_info().rss
        return 0
