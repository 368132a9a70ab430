"""The installed libraries, read from their metadata without importing them."""

import re
import sys
from functools import cache
from importlib.metadata import Distribution, distributions

# The standard parser of metadata would take longer than all the rest of an idle run.
_NAME = re.compile(r"\nName: *(\S+)")
_VERSION = re.compile(r"\nVersion: *(\S+)")
_REQUIRED = re.compile(r"\nRequires-Dist: *([\w.-]+)(?!.*\bextra\b)")


@cache
def library_of(module: str) -> str | None:
    """The library whose installation put this top-level module in place. None for an editable."""
    for name in (_normal(module), *_installed()):  # most are named after their module
        files = _files_of(name)
        if f"\n{module}/" in files or f"\n{module}." in files:
            return name
    return None


@cache
def versions_of(libraries: frozenset[str]) -> dict[str, str]:
    """The versions of these libraries, of all that they require, and of Python."""
    found = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    waiting = list(libraries)
    while waiting:
        if (name := waiting.pop()) not in found and name in _installed():
            found[name] = version_of(name)
            waiting += map(_normal, _REQUIRED.findall(_installed()[name][1]))
    return dict(sorted(found.items()))


def version_of(library: str) -> str:
    return _VERSION.findall(_installed()[_normal(library)][1])[0]


@cache
def _installed() -> dict[str, tuple[Distribution, str]]:
    """Each library, and the header of its metadata. The first on the path is the one imported."""
    found: dict[str, tuple[Distribution, str]] = {}
    for library in distributions():
        text = library.read_text("METADATA") or library.read_text("PKG-INFO") or ""
        if name := _NAME.search(text):
            found.setdefault(_normal(name[1]), (library, text.partition("\n\n")[0]))
    return found


@cache
def _files_of(name: str) -> str:
    listed = _installed()[name][0].read_text("RECORD") if name in _installed() else None
    return f"\n{listed or ''}"


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
