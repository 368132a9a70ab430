"""A hash of the code behind a step, found by reading the source and importing none of it.

A module counts by its source, its package's data files and all that it imports in turn. An
installed library counts by its version, and by those of the libraries that it requires.
"""

import hashlib
import re
import sys
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

from subtype_assets.errors import InputError
from subtype_assets.folders import files_in
from subtype_assets.store.libraries import library_of, versions_of
from subtype_assets.store.records import digest

_FROM = re.compile(r"\n *from ([\w.]+) import (\([^)]*\)|.*)")
_IMPORT = re.compile(r"\n *import ([\w., ]+)")
_NEVER_RUN = re.compile(r"\nif TYPE_CHECKING:(\n .*|\n(?=\n))*")
_REFERENCE = re.compile(r"\"(\w+(?:\.\w+)+):\w*[\"{]")  # "module:name", as in a registry


@cache
def code_of(*references: str) -> tuple[str, dict[str, str]]:
    """The hash of every module that some "module:name" reach, and their libraries' versions.

    The packages of the references themselves count by their source, even if they are installed.
    """
    waiting = [reference.partition(":")[0] for reference in references]
    for module in waiting:
        if not _source_of(module):
            raise InputError(f"The source of {module} cannot be found. Install it again.")
    own = {module.partition(".")[0] for module in waiting}
    hashes: dict[str, str] = {}
    libraries: set[str] = set()
    seen: set[str] = set()
    while waiting:
        module = waiting.pop()
        top = module.partition(".")[0]
        if module in seen or not top or top in sys.stdlib_module_names:
            continue
        seen.add(module)
        if top not in own and (library := library_of(top)):
            libraries.add(library)
        elif path := _source_of(module):
            hashes[module], mentioned = _scan(module, path)
            waiting += mentioned
    return digest(hashes), dict(versions_of(frozenset(libraries)))


@cache
def _source_of(module: str) -> Path | None:
    top, *inner = module.split(".")
    spec = find_spec(top)
    if not spec or not inner:
        return Path(spec.origin) if spec and spec.origin else None
    for folder in spec.submodule_search_locations or []:
        place = Path(folder, *inner)
        for path in (place.with_suffix(".py"), place / "__init__.py"):
            if path.is_file():
                return path
    return None


@cache
def _scan(module: str, path: Path) -> tuple[str, list[str]]:
    """A module's hash, and the names of all that it may import, its own package included."""
    source = _portable(path)
    text = _NEVER_RUN.sub("", "\n" + source.decode(errors="replace").expandtabs())
    is_package = path.name == "__init__.py"
    parent = module.rpartition(".")[0]
    mentioned = [parent, *_REFERENCE.findall(text)]
    for names in _IMPORT.findall(text):
        mentioned += re.findall(r"(?:^|,) *([\w.]+)", names)
    for name, members in _FROM.findall(text):
        name = resolve_name(name, module if is_package else parent)
        mentioned.append(name)
        if name.partition(".")[0] == module.partition(".")[0] and not _is_package(name):
            continue
        mentioned += [f"{name}.{member}" for member in re.findall(r"\w+", members)]
    hashed = hashlib.sha256(source)
    for file in _data_in(path.parent) if is_package else []:
        hashed.update(file.relative_to(path.parent).as_posix().encode() + b"\0" + _portable(file))
    return hashed.hexdigest(), mentioned


def _is_package(module: str) -> bool:
    path = _source_of(module)
    return not path or path.name == "__init__.py"


def _data_in(package: Path) -> list[Path]:
    """Templates, tables, compiled code: all that is not a module, a package, a cache or a lake."""
    found = []
    for path in sorted(package.glob("[!.]*")):
        if path.is_file():
            found += [path] if path.suffix != ".py" else []
        elif path.name != "__pycache__" and not any(
            (path / sign).exists() for sign in ("__init__.py", "cohorts", "store")
        ):
            found += [file for file in files_in(path) if file.suffix != ".pyc"]
    return found


def _portable(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")
