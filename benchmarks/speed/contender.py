"""A process that times one implementation of one method, on each input that it is sent.

A request is two lines: an input's folder, and a file for the answer. The process prints "@ready"
once it has loaded the input, and "@seconds N @" once it has answered. peers.R does likewise.
"""

import re
import select
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.speed.inputs import Data
from benchmarks.speed.ours import METHODS
from benchmarks.speed.peers import PEERS, Peer
from benchmarks.speed.session import Record

_LOADING_CAP = 120
_BATCH_SECONDS, _TOTAL_SECONDS = 0.05, 0.3


class OverTheCap(Exception):
    pass


class Contender:
    """Starts when first asked, and warms up on a tiny input: imports and kernels are not timed."""

    def __init__(self, method: str, peer: Peer | None, tiny: Path, environment: dict) -> None:
        self._command = [sys.executable, "-m", __name__, method, peer.name if peer else ""]
        if peer and not peer.run:
            self._command = ["Rscript", str(Path(__file__).with_name("peers.R")), method]
        self._tiny, self._environment = tiny, environment
        self._process: psutil.Popen | None = None

    def time(self, folder: Path, answer: Path, cap: float) -> Record:
        """CPU seconds and peak memory. If it is stopped at the cap, both are lower bounds."""
        try:
            if not self._process:
                self._start(answer)
            return self._ask(folder, answer, cap)
        except Exception:
            self.stop()
            raise

    def stop(self) -> None:
        if self._process:
            with self._process as process:
                if process.poll() is None:
                    process.kill()
        self._process = None

    def _start(self, answer: Path) -> None:
        self._process = psutil.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            env=self._environment,
        )
        self._printed = b""
        if self._ask(self._tiny, answer, _LOADING_CAP).get("is_capped"):
            raise OverTheCap("while warming up")

    def _ask(self, folder: Path, answer: Path, cap: float) -> Record:
        kernel = Path(f"/proc/{self._process.pid}")
        self._process.stdin.write(f"{folder}\n{answer}\n".encode())
        self._await(rb"@ready", _LOADING_CAP)
        (kernel / "clear_refs").write_text("5")  # starts the record of peak memory afresh
        try:
            record = {"seconds": float(self._await(rb"@seconds (\S+) @", cap)[1])}
        except OverTheCap:
            record = {"seconds": cap, "is_capped": True}
        peak = re.search(r"VmHWM:\s*(\d+)", (kernel / "status").read_text())[1]
        if record.get("is_capped"):
            self.stop()
        return record | {"peak_mb": int(peak) * 1024 / 1e6}

    def _await(self, pattern: bytes, cap: float) -> re.Match[bytes]:
        started = sum(self._process.cpu_times()[:2])
        while not (found := re.search(pattern, self._printed)):
            if select.select([self._process.stdout], [], [], 0.1)[0]:
                if not (more := self._process.stdout.read(65536)):
                    raise RuntimeError(self._printed.decode(errors="replace").strip()[-400:])
                self._printed += more
            if sum(self._process.cpu_times()[:2]) - started > cap + _TOTAL_SECONDS:
                raise OverTheCap
        self._printed = self._printed[found.end() :]
        return found


def serve(method: str, peer_name: str) -> None:
    peers = {peer.name: peer.run for peer in PEERS.get(method, [])}
    function = peers[peer_name] if peer_name else METHODS[method]
    while folder := sys.stdin.readline().strip():
        target, data = sys.stdin.readline().strip(), Data.load(folder)
        print("\n@ready", flush=True)
        times, spent = [], 0.0
        while spent < _TOTAL_SECONDS:
            calls, started = 0, time.process_time()
            while (took := time.process_time() - started) < _BATCH_SECONDS:
                answer = function(data)
                calls += 1
            times.append(took / calls)
            spent += took
        np.asarray(answer, np.float64).tofile(target)
        print(f"\n@seconds {min(times)} @", flush=True)
        del data


if __name__ == "__main__":
    serve(*sys.argv[1:])
