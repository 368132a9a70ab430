"""Every preset, refresh and verb, through each interface and at each size."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.interfaces import INTERFACES, time_verb
from benchmarks.speed.lakes import STUDIES, summarise, write_lake
from benchmarks.speed.methods import SIZES
from benchmarks.speed.refresh import extend_follow_up
from benchmarks.speed.session import Record, Session
from benchmarks.speed.targets import figure

_REFRESHES: dict[str, Callable[[Path], object]] = {
    "nothing_changed": lambda lake: None,
    "new_follow_up": lambda lake: extend_follow_up(lake / "data/demo/first.clinical.tsv", "pfi"),
    "new_validation_cohort": lambda lake: shutil.copy(
        lake / "later/elsewhere.yaml", lake / "cohorts"
    ),
}
_COUNTS, _PATIENT = "{lake}/data/demo/elsewhere.counts.tsv", "first-00001"
# In the order in which they are called, on the lake of the consensus study.
_VERBS: dict[str, tuple[list[str], dict]] = {
    "status": ([], {}),
    "sql": (["select subtype, count(*) from labels group by all"], {}),
    "diff": (["study"], {}),
    "compare": (["study"], {}),
    "export": (["study"], {}),
    "release": (["study"], {}),
    "classify": (["study@1", _COUNTS], {"like": "elsewhere"}),
    "verify": ([], {}),
    "explain": (["study"], {"patient": _PATIENT}),
    "export_bundle": (["study@1"], {"with_data": True}),
    "replay": (["study@1"], {}),
    "withdraw": (["first", _PATIENT], {"reason": "Benchmark"}),
    "erase": (["first", _PATIENT], {"reason": "Benchmark"}),
    "clean": ([], {}),
    "add": (["added", _COUNTS], {}),
}
_TITLES = {name: f"Preset `{name}`, cold" for name in STUDIES}
_TITLES |= {name: name.replace("_", " ").capitalize() for name in _REFRESHES}
_TITLES["other_learners"] = "`nmf`, `subtype_gan` and `clustomics`, cold"
HEADER = [
    "Seconds by Python / command / Dagster",
    *(f"{int(size):,} patients" for size in SIZES),
    "Peak GB",
    "Planted, ARI",
]


def run(session: Session) -> None:
    for size in (size for size in SIZES if size in session.inputs):
        for study in STUDIES:
            for interface in INTERFACES:
                steps = {study: partial(_cold, study, size)}
                if study == "consensus":
                    steps |= {name: partial(_refresh, edit) for name, edit in _REFRESHES.items()}
                    steps |= {
                        verb: partial(_verb, verb) for verb in _VERBS if interface != "dagster"
                    }
                named = {_name(feature, size, interface): step for feature, step in steps.items()}
                session.story(named, session, interface, session.work / "lakes/features")


def rows(results: dict[str, Record]) -> Iterator[list[str]]:
    """A cell holds the seconds through each interface, and says if their answers differ."""
    for feature in (*STUDIES, *_REFRESHES, *_VERBS):
        cells, peaks, recoveries = [], [], []
        for size in SIZES:
            found = (results.get(_name(feature, size, way), {}) for way in INTERFACES)
            timed = [record for record in found if "seconds" in record]
            differs = len({record.get("answer") for record in timed}) > 1
            seconds = " / ".join(figure(record["seconds"]) for record in timed)
            cells.append(seconds + ", **answers differ**" * differs)
            peaks += [record["peak_mb"] / 1000 for record in timed]
            recoveries += [f"{r['recovery']:.2f}" for r in timed[:1] if "recovery" in r]
        if peaks:
            title = _TITLES.get(feature, f"`{feature}`")
            yield [title, *cells, figure(max(peaks)), ", ".join(recoveries)]


def _name(feature: str, size: str, interface: str) -> str:
    return f"features/{feature}/{size}/{interface}"


def _cold(study: str, size: str, session: Session, interface: str, lake: Path) -> Record:
    source = session.prepared(f"{study}_{size}", write_lake, study, int(size))
    shutil.copytree(source, session.fresh_folder(lake.name), dirs_exist_ok=True)
    record = time_verb(session, interface, lake, "run")
    return session.call(summarise, lake) | record


def _refresh(
    edit: Callable[[Path], object], session: Session, interface: str, lake: Path
) -> Record:
    edit(lake)
    return time_verb(session, interface, lake, "run")


def _verb(verb: str, session: Session, interface: str, lake: Path) -> Record:
    arguments, options = _VERBS[verb]
    given = [argument.format(lake=lake) for argument in arguments]
    return time_verb(session, interface, lake, verb, *given, **options)
