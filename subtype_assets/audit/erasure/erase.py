"""Purging a patient from all that the lake wrote, in an order that survives a kill.

Redacted copies are made aside and moved into the store. One ledger entry then makes every commit
read them. Only after that is anything deleted, and a second entry says when that is done.
"""

import json
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

from subtype_assets.audit.contents import may_hold
from subtype_assets.audit.erasure import erased_files
from subtype_assets.audit.erasure.changes import Changes
from subtype_assets.audit.erasure.erased_details import Blinder
from subtype_assets.audit.erasure.erased_figures import empty_tables, reach_of
from subtype_assets.audit.erasure.erased_tables import RedactedTables, redact_tables, scopes_of
from subtype_assets.audit.erasure.purge import CHANGES, STAGING, finish
from subtype_assets.audit.erasure.remains import remains
from subtype_assets.audit.lineage import Lineage
from subtype_assets.audit.people.aliases import identities, other_ids
from subtype_assets.audit.people.identity import Identity, id_rows
from subtype_assets.audit.people.removals import removed_from
from subtype_assets.audit.people.tokens import require_key
from subtype_assets.audit.people.withdrawal import NOT_FOUND
from subtype_assets.errors import InputError
from subtype_assets.folders import files_in
from subtype_assets.store.clean import unneeded_files
from subtype_assets.store.files import file_checksum, publish, sync_folder
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.sources import kept_files


@dataclass(frozen=True)
class Erasure:
    """What an erasure destroys, and what is beyond it.

    Attributes
    ----------
    tables
        How many stored tables give way to redacted copies, by cohort or study.
    runs
        Those that lose their figures and reports, as in "lung, run 3".
    redacted_sources, deleted_sources
        Kept sources, by their paths as written.
    uncommitted
        How many files of failed or abandoned runs are deleted, whomever they hold.
    other_files
        Downloads, reports, exports and the like that are deleted or redacted.
    releases
        Those that no longer replay. Their locked models are kept.
    own_files
        The user's own files that still hold the patient.
    locked_files
        Ledger entries and releases in which someone wrote the id. They cannot be changed.
    remains
        What else records that cannot change still reveal of the patient.
    copies
        A cohort for each other id under which it holds the patient's values. Those go too.
    entry
        The number of the ledger's entry; None if nothing was done.
    """

    tables: dict[str, int]
    runs: list[str]
    redacted_sources: list[str]
    deleted_sources: list[str]
    uncommitted: int
    other_files: list[str]
    releases: list[str]
    own_files: list[str]
    locked_files: list[str]
    remains: list[str]
    copies: list[str] = field(default_factory=list)
    entry: int | None = None

    def __add__(self, later: "Erasure") -> "Erasure":
        pairs = {name: (own, getattr(later, name)) for name, own in vars(self).items()}
        lists: Any = {n: sorted({*a, *b}) for n, (a, b) in pairs.items() if isinstance(a, list)}
        tables = dict(Counter(self.tables) + Counter(later.tables))
        uncommitted = max(self.uncommitted, later.uncommitted)
        return replace(later, tables=tables, uncommitted=uncommitted, **lists)


def erase(layout: Layout, cohort: str, patient: str, reason: str, dry_run: bool) -> Erasure:
    with layout.lock():
        ledger = Ledger(layout)
        ledger.require_intact()
        require_key(ledger)
        finish(layout, ledger)
        found = identities(ledger, cohort, patient)
        records = [identity.record(layout, reason) for identity in found]
        done = [_erase(ledger, *pair, dry_run) for pair in zip(found, records, strict=True)]
        return replace(reduce(add, done), copies=other_ids(found))


def _erase(ledger: Ledger, identity: Identity, record: dict[str, Any], dry_run: bool) -> Erasure:
    layout, cohort = ledger.layout, identity.cohort
    staging = Layout(layout.store / STAGING)
    staging.create()
    try:
        copies, sources, changes, blinder, found = _prepare(ledger, identity, staging)
        known = removed_from(ledger, cohort, identity.id_space).erased
        is_known = identity.found_in or set(record["patient"]) <= set(known)
        if not (copies or sources or is_known or found.other_files or found.own_files):
            raise InputError(NOT_FOUND)
        if dry_run:
            return found
        _move_in(layout, staging, copies, changes)
        facts = {"objects": blinder.copies(copies), "sources": sources, "releases": found.releases}
        facts["resealed"] = ledger.reseal(blinder.details)
        entry = ledger.append("erasure", f"cohorts/{cohort}", **record, **facts)
        return replace(found, entry=entry["number"])
    finally:
        finish(layout, ledger)


def _prepare(
    ledger: Ledger, identity: Identity, staging: Layout
) -> tuple[RedactedTables, dict[str, str | None], Changes, Blinder, Erasure]:
    layout, whole, scopes = ledger.layout, identity.whole, scopes_of(ledger, identity)
    copies = redact_tables(ledger, identity, Objects(staging))
    reads = erased_files.sources_read(ledger, scopes, copies)
    sources = erased_files.redact_sources(ledger, reads, scopes, whole, staging.sources)
    changes = erased_files.side_changes(ledger, scopes, copies, whole, staging.root)
    frames = erased_files.added_changes(layout, reads, scopes, staging.root)
    changes.copies |= frames
    own = [f for f in erased_files.own_files(layout, reads, scopes) if Path(f) not in frames]
    names = {p.name: r.written for r in reads if (p := kept_files(layout, r.source).get(""))}
    locked = [*files_in(layout.ledger), *ledger.details_files(), *files_in(layout.releases)]
    reach = reach_of(ledger, copies)
    emptied = empty_tables(reach, Objects(staging))
    every = {scope: copies.get(scope, {}) | emptied.get(scope, {}) for scope in copies | emptied}
    blinder = Blinder(ledger, reach, every)
    changes.delete(erased_files.figure_files(ledger, reach.runs, blinder.telling))
    found = Erasure(
        tables={scope: len(changed) for scope, changed in sorted(copies.items())},
        runs=[f"{commit.name}, run {commit.run}" for commit in reach.runs],
        redacted_sources=sorted({names[old] for old, new in sources.items() if new}),
        deleted_sources=sorted({names[old] for old, new in sources.items() if not new}),
        uncommitted=len(unneeded_files(layout, ledger)),
        other_files=sorted(_within(layout, path) for path in changes.copies),
        releases=[
            name
            for name in ledger.subjects("release")
            if any(
                _is_lost(member, layout, identity, copies, sources)
                for member in Lineage.named(ledger, name).chain
            )
        ],
        own_files=list(dict.fromkeys(own + erased_files.own_outputs(ledger, whole))),
        locked_files=[_within(layout, path) for path in locked if may_hold(path, whole)],
        remains=remains(ledger, identity, copies, reach.releases),
    )
    return every, sources, changes, blinder, found


def _is_lost(
    lineage: Lineage,
    layout: Layout,
    identity: Identity,
    copies: RedactedTables,
    sources: dict[str, str | None],
) -> bool:
    """Whether a release loses a row or a source. A namesake in a shared file loses theirs too."""
    for commit in lineage.commits:
        artefacts = commit.own.values()
        if copies.get(commit.scope, {}).keys() & {
            t.hash for m in artefacts for t in m.tables.values()
        }:
            return True
        kept = (kept_files(layout, s).get("") for made in artefacts for s in made.sources.values())
        changed = [sources[path.name] for path in kept if path and path.name in sources]
        if None in changed:
            return True
        if changed and commit.scope.startswith("cohorts/"):
            patients = id_rows(commit, Objects(layout))["patient"]
            if patients.isin(identity.whole.patients).any():
                return True
    return False


def _move_in(layout: Layout, staging: Layout, copies: RedactedTables, changes: Changes) -> None:
    for aside, folder in ((staging.objects, layout.objects), (staging.sources, layout.sources)):
        for path in files_in(aside):
            if not (folder / path.name).exists():
                path.replace(folder / path.name)
        sync_folder(folder)
    for copy in (copy for changed in copies.values() for copy in changed.values()):
        copy["checksum"] = file_checksum(Objects(layout).path(copy["hash"]))
    # A path may hold the id, so this list stays out of the ledger.
    paths = {
        _within(layout, p): copy and _within(layout, copy) for p, copy in changes.copies.items()
    }
    publish(staging.root / CHANGES, json.dumps(paths).encode())


def _within(layout: Layout, path: Path) -> str:
    return path.relative_to(layout.root).as_posix()
