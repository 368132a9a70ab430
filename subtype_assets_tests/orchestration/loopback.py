"""A Dask scheduler and one-thread workers, as processes on this machine."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Self

_START_SECONDS = 120
_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_ROOT = str(Path(__file__).parents[2])


class LoopbackCluster(ExitStack):
    """Its processes work in `folder`, which holds no lake, and end with the `with` block."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self.workers: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        from distributed import Client

        super().__enter__()
        announced = self._folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", announced)
        deadline = time.monotonic() + _START_SECONDS
        while not (announced.exists() and announced.read_text().endswith("}")):
            if self.scheduler.poll() is not None or time.monotonic() > deadline:
                self.close()
                raise RuntimeError("Dask's scheduler did not start.")
            time.sleep(0.05)
        self.address: str = json.loads(announced.read_text())["address"]
        self.client = self.enter_context(Client(self.address, set_as_default=False))
        return self

    def add_workers(self, count: int, code: str = _ROOT) -> None:
        """Start workers that import the package from the folder `code`, and wait for them."""
        wanted = len(self.client.nthreads()) + count
        options = ("--nthreads", "1", "--no-nanny", "--local-directory", self._folder)
        self.workers += [
            self._start("worker", self.address, *options, code=code) for _ in range(count)
        ]
        self.client.wait_for_workers(wanted, _START_SECONDS)

    def _start(self, role: str, *options: str | Path, code: str = _ROOT) -> subprocess.Popen[bytes]:
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        process = subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.dask_{role}", *options, *_LOOPBACK],
            cwd=self._folder,
            env=os.environ | threads | {"PYTHONPATH": code},
            stderr=subprocess.DEVNULL,
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process
