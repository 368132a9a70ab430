"""The three ways to ask for the same work: Python, the command line and a Dagster job."""

import json
import sys
from pathlib import Path

from benchmarks.speed.session import SUBTYPE, Record, Session

INTERFACES = ("python", "command", "dagster")

_CALL = (
    "import json, sys; from subtype_assets import Lake; "
    "lake, verb, arguments, options = json.loads(sys.argv[1]); "
    "getattr(Lake(lake), verb)(*arguments, **options)"
)
_AUDIT = {"verify": "verify", "explain": "explain", "export_bundle": "export", "replay": "replay"}


def time_verb(
    session: Session, interface: str, lake: Path, verb: str, *arguments: str, **options: str | bool
) -> Record:
    """One of `Lake`'s verbs in a fresh process. Dagster has only `run`, as the job `refresh`."""
    if interface == "python":
        call = json.dumps([str(lake), verb, arguments, options])
        return session.time(sys.executable, "-c", _CALL, call)
    if interface == "dagster":
        variables = {"SUBTYPE_LAKE": str(lake), "DAGSTER_HOME": str(lake / "store/dagster")}
        session.time(sys.executable, "-m", "subtype_assets.orchestration.instance", **variables)
        job = ("job", "execute", "-m", "subtype_assets.definitions", "-j", "refresh")
        return session.time(SUBTYPE.with_name("dagster"), *job, **variables)
    words = ["audit", _AUDIT[verb]] if verb in _AUDIT else [verb]
    for name, value in (options | ({"yes": True} if verb == "erase" else {})).items():
        words.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return session.time(SUBTYPE, *words, *arguments, "--lake", lake)
