"""A hash of the code behind a step, found by reading the source and importing none of it."""

import hashlib
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from subtype_assets.store.records import digest

_ROOT = Path(__file__).parents[2]

# Matches imports, and the "module:name" texts of registries.
_OWN_MODULE = re.compile(rb"(subtype_assets(?:\.\w+)+)(?: import (\([^)]*\)|[^\n]*))?")
_IMPORT = re.compile(rb"(?:import|from) (\w+)")

# The libraries whose version can change a result, by the name under which they are imported.
_LIBRARIES = {
    "anndata": "anndata",
    "duckdb": "duckdb",
    "matplotlib": "matplotlib",
    "minisom": "minisom",
    "networkx": "networkx",
    "numba": "numba",
    "numpy": "numpy",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "pyreadstat": "pyreadstat",
    "python_calamine": "python-calamine",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
}


@cache
def code_of(step: str) -> tuple[str, dict[str, str]]:
    """The hash of every module that a "module:function" reaches, and its libraries' versions."""
    hashes: dict[str, str] = {}
    libraries: set[str] = set()
    waiting = [step.partition(":")[0]]
    while waiting:
        module = waiting.pop()
        if module not in hashes and (scanned := _scan(module)):
            hashes[module], mentioned, imported = scanned
            waiting += mentioned
            libraries |= imported
    return digest(hashes), {name: _version(name) for name in sorted(libraries)}


@cache
def _scan(module: str) -> tuple[str, list[str], set[str]] | None:
    """A module's hash, the modules that it may use, and its libraries. None if it is no module."""
    path = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    if not path.is_file():
        return None
    source = path.read_bytes()
    mentioned = []
    for name, members in _OWN_MODULE.findall(source):
        mentioned.append(name.decode())
        if _is_package(name.decode()):
            mentioned += [f"{name.decode()}.{m}" for m in re.findall(r"\w+", members.decode())]
    if b"templates_of(" in source:
        source += b"".join(t.read_bytes() for t in sorted(path.parent.glob("templates/*")))
    imported = {name.decode() for name in _IMPORT.findall(source)} & _LIBRARIES.keys()
    portable = source.replace(b"\r\n", b"\n")
    return hashlib.sha256(portable).hexdigest(), mentioned, {_LIBRARIES[name] for name in imported}


@cache
def _is_package(module: str) -> bool:
    return _ROOT.joinpath(*module.split(".")).is_dir()


_version = cache(version)
