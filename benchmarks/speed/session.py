"""One run of the suite: its options, its results so far, and how it times a command."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import psutil

from subtype_assets.store.files import publish

Record = dict[str, Any]

ROOT = Path(__file__).parents[2]
SUBTYPE = Path(sys.executable).with_name("subtype")

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
_PACKAGES = (
    "subtype-assets", "numpy", "scipy", "pandas", "numba", "dagster", "distributed",
    "scikit-learn", "minisom", "gseapy", "lifelines", "causal-learn", "networkx",
)  # fmt: skip


@dataclass
class Session:
    """`results` has a record for each case's name. Each is saved as soon as it is measured."""

    work: Path
    file: Path
    only: str = ""
    again: bool = False
    cores: int = 1
    inputs: Sequence[str] = ()
    cap: float = 150

    def __post_init__(self) -> None:
        self.work.mkdir(parents=True, exist_ok=True)
        self.results: dict[str, Record] = (
            json.loads(self.file.read_text()) if self.file.exists() else {}
        )
        self._saving = threading.Lock()

    def wants(self, name: str) -> bool:
        is_done = name in self.results and "error" not in self.results[name]
        return bool(re.search(self.only, name)) and (self.again or not is_done)

    def case(self, name: str, measure: Callable[..., Record], *arguments: Any) -> None:
        """Measure a case unless it is done. A failure is recorded, and stops nothing else."""
        if self.wants(name):
            self._measure(name, measure, arguments)

    def story(self, cases: dict[str, Callable[..., Record]], *arguments: Any) -> None:
        """Cases that each go on from the one before, so a wanted one brings the earlier ones."""
        last = max((place for place, name in enumerate(cases) if self.wants(name)), default=-1)
        for name, measure in list(cases.items())[: last + 1]:
            self._measure(name, measure, arguments)

    def _measure(self, name: str, measure: Callable[..., Record], arguments: Sequence) -> None:
        try:
            record = measure(*arguments)
        except Exception as error:
            record = {"error": f"{type(error).__name__}: {error}"}
        self.save(name, record)

    def save(self, name: str, record: Record) -> None:
        with self._saving:
            self.results |= {name: record, "machine": self._machine()}
            publish(self.file, json.dumps(self.results, indent=1, sort_keys=True).encode())
            brief = {key: value for key, value in record.items() if not isinstance(value, dict)}
            print(name, json.dumps(brief), file=sys.stderr, flush=True)

    def environment(self, threads: int | None = None) -> dict[str, str]:
        inherited = {name: text for name, text in os.environ.items() if name != "SUBTYPE_SCHEDULER"}
        limits = dict.fromkeys(_THREAD_VARIABLES, str(threads or self.cores))
        return inherited | limits | {"PYTHONPATH": str(ROOT)}

    def time(self, *command: str | Path, repeats: int = 1, **variables: str) -> Record:
        """The fastest of some runs of a command, each in a fresh process."""
        runs = [self._run(command, variables)[0] for _ in range(repeats)]
        return min(runs, key=lambda run: run["seconds"])

    def time_import(self, module: str) -> Record:
        return self.time(sys.executable, "-c", f"import {module}", repeats=5)

    def call(self, function: Callable[..., Any], *arguments: str | Path | int) -> Record:
        """Time a function in a fresh process. What it returns replaces or adds to the record."""
        script = (
            f"import json; from {function.__module__} import {function.__name__} as function; "
            f"print(json.dumps(function(*{json.dumps(arguments, default=str)})))"
        )
        record, printed = self._run([sys.executable, "-c", script], {})
        return record | (json.loads(printed.splitlines()[-1]) or {})

    def fresh_folder(self, name: str) -> Path:
        folder = self.work / "lakes" / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def prepared(self, name: str, write: Callable[..., None], *arguments: str | int) -> Path:
        """An input folder, which `write(folder, *arguments)` fills the first time."""
        folder = self.work / "inputs" / name
        if not folder.exists():
            partial = self.fresh_folder(f"writing_{name}")
            self.call(write, partial, *arguments)
            folder.parent.mkdir(exist_ok=True)
            partial.rename(folder)
        return folder

    def _run(self, command: Sequence[str | Path], variables: dict[str, str]) -> tuple[Record, str]:
        with tempfile.NamedTemporaryFile("r") as costs:
            timed = [sys.executable, "-I", Path(__file__).with_name("stopwatch.py"), costs.name]
            environment = self.environment() | variables
            done = subprocess.run(
                [*timed, *command], capture_output=True, text=True, env=environment
            )
            if done.returncode:
                raise RuntimeError(done.stderr.strip()[-500:] or "it was stopped")
            return json.load(costs), done.stdout

    def _machine(self) -> Record:
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        versions = {"Python": platform.python_version()}
        for package in _PACKAGES:
            with suppress(PackageNotFoundError):
                versions[package] = _version(package)
        return {
            "processor": model[1] if model else platform.machine(),
            "cores": self.cores,
            "memory_gb": round(psutil.virtual_memory().total / 1e9),
            "versions": versions,
        }


_version = cache(version)


def real_data() -> Path:
    if not os.environ.get("SUBTYPE_DATA"):
        raise FileNotFoundError("SUBTYPE_DATA is not set")
    return Path(os.environ["SUBTYPE_DATA"])
