"""What a case is, where it works, and how its results are kept."""

import json
import os
import platform
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil

from subtype_assets.store.files import publish

SUBTYPE = Path(sys.executable).with_name("subtype")

_PACKAGES = ("subtype-assets", "numpy", "scikit-learn", "lifelines", "gseapy", "scanpy", "igraph")


@dataclass(frozen=True)
class Case:
    """One side of a job, or one lake taken through the verbs.

    Attributes
    ----------
    run
        Takes an empty folder and the input's folder. Yields each step's name and record.
    source
        A function that writes the input into a folder, then its other arguments.
    """

    run: Callable[[Path, Path | None], Iterator[tuple[str, dict]]]
    source: tuple = ()


def prepare(case, work):
    """The folder of the case's input, which is written the first time."""
    if not case.source:
        return None
    write, *arguments = case.source
    folder = work / "inputs" / "_".join([write.__name__, *map(str, arguments)])
    if not folder.exists():
        partial = _emptied(folder.with_suffix(".partial"))
        write(partial, *arguments)
        partial.rename(folder)
    return folder


def run(name, case, work):
    """Replace the case's results, saving each step as it ends. A failure is recorded."""
    steps, folder = {}, _emptied(work / "running" / name)
    try:
        source = prepare(case, work)
        os.sync()
        for step, record in case.run(folder, source):
            steps[step] = record
            _save(work, name, steps, step)
    except Exception as error:
        steps["failure"] = {"error": f"{type(error).__name__}: {error}"}
        _save(work, name, steps, "failure")
    if is_sound(steps):
        shutil.rmtree(folder)
    return steps


def is_sound(steps):
    """Whether every step ended well, and none spent time on compiling a kernel."""
    return bool(steps) and not any({"error", "compiled"} & set(own) for own in steps.values())


def load(work):
    path = work / "results.json"
    return json.loads(path.read_text()) if path.exists() else {}


def _save(work, name, steps, step):
    results = load(work) | {name: steps, "machine": _machine()}
    publish(work / "results.json", json.dumps(results, indent=1).encode())
    brief = {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in steps[step].items()}
    print(name, step, json.dumps(brief), file=sys.stderr, flush=True)


def _emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = [f"Python {platform.python_version()}"]
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions.append(f"{package} {version(package)}")
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB. {', '.join(versions)}."
    )
