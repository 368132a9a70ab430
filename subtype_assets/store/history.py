"""Naming a point in a lake's history: a run, a release or a cohort's version."""

from math import inf
from typing import NamedTuple

from subtype_assets.errors import InputError, suggest
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.records import Manifest


class Released(NamedTuple):
    """A release's entry in the ledger, and the study's commit that it locked."""

    entry: Entry
    commit: Manifest

    @property
    def name(self) -> str:
        return self.entry["subject"]


def released(ledger: Ledger, name: str) -> Released:
    entry = find_release(ledger, name)
    return Released(entry, current(ledger, f"studies/{entry['study']}", entry["run"]))


def releases(ledger: Ledger, before: int | None = None) -> list[Released]:
    """Oldest first: all, or those that came before the entry of this number."""
    listed = (e for e in ledger.listing if e.kind == "release" and e.number < (before or inf))
    return [released(ledger, entry.subject) for entry in listed]


def find_release(ledger: Ledger, name: str) -> Entry:
    """The ledger's entry for STUDY@N. Its `run` is that of the study's commit that it locked."""
    if found := ledger.latest("release", name):
        return found
    raise InputError(f'There is no release "{name}". {suggest(name, ledger.subjects("release"))}')


def run_at(ledger: Ledger, at: int | str | None) -> int:
    """The number of a run, given as such or by a release of its results. Default: the last."""
    if at is None:
        return ledger.last_run
    if not str(at).isdigit():
        return find_release(ledger, str(at))["run"]
    if not 1 <= int(at) <= ledger.last_run:
        raise InputError(f"There is no run {at}: the lake has had {ledger.last_run}.")
    return int(at)


def current(ledger: Ledger, scope: str, at: int | str | None = None) -> Manifest:
    """A cohort's or study's results now, or as of a run or release."""
    if found := ledger.head(scope, None if at is None else run_at(ledger, at)):
        return found
    kind, name = scope.split("/")
    known = [s.split("/")[1] for s in ledger.subjects("commit") if s.startswith(f"{kind}/")]
    if name in known:
        raise InputError(f'"{name}" had no results at that point.')
    advice = suggest(name, known) if known else "Build them with `subtype run`."
    raise InputError(f'"{name}" has no results. {advice}')


def cohort_version(ledger: Ledger, name: str, version: int | str) -> Manifest:
    versions = {str(m.summary["version"]): m for m in ledger.history(f"cohorts/{name}")}
    if str(version) not in versions:
        there_are = f"Its versions: {', '.join(versions)}." if versions else "It has none yet."
        raise InputError(f'The cohort "{name}" has no version {version}. {there_are}')
    return versions[str(version)]
