"""What was computed with an erased patient, and gives them away when the others are subtracted.

A subtype's size, less the labels that remain, is the patient's subtype. So are a curve, a centroid,
and the others' centred values. All of it is emptied, but for the runs that a release locks and
those of format 1, whose figures stand in records that cannot change.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
import pyarrow as pa

from subtype_assets.audit.erasure.erased_tables import RedactedTables
from subtype_assets.audit.lineage import Lineage
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Artefact, Manifest, Stored, digest, owner_of

# These say who was used and what each was called, or hold nothing of patients.
_KEPT_TABLES = {
    *("labels", "assignments", "memberships", "votes"),
    *("patients", "samples_used", "validation_samples", "exclusions"),
    *("definition", "study_cohorts"),
}


@dataclass(frozen=True)
class Reach:
    """The committed artefacts, by what an erasure means for them.

    Attributes
    ----------
    apart
        Those on which the patient had no bearing.
    spared
        Those and the ones that must stay all the same.
    emptied
        The others of studies, each with its scope.
    runs
        The commits that lose their figures.
    releases
        Those on which the patient had a bearing.
    """

    apart: list[Artefact]
    spared: list[Artefact]
    emptied: list[tuple[str, Artefact]]
    runs: list[Manifest]
    releases: list[str]


def reach_of(ledger: Ledger, copies: RedactedTables) -> Reach:
    released = {name: Lineage.named(ledger, name).study for name in ledger.subjects("release")}
    locked = {commit.number for commit in released.values()}
    apart, spared, touched, numbers = [], [], [], set()
    for commit, keys in _bearings(ledger, copies):
        is_locked = commit.number in locked or not ledger.is_sealed(commit.number)
        numbers |= {commit.number} if keys else set()
        for key, made in commit.artefacts.items():
            apart += [made] * (key not in keys)
            spared += [made] * (is_locked or key not in keys)
            touched += [(commit, key, made)] * (key in keys and key.startswith("studies/"))
    staying = {identity_of(made.recipe, made.summary) for made in spared}
    going = [t for t in touched if identity_of(t[2].recipe, t[2].summary) not in staying]
    return Reach(
        apart,
        spared,
        [(owner_of(key), made) for _, key, made in touched],
        [commit for commit, key, _ in going if key == commit.head and not commit.is_erased],
        [name for name, commit in released.items() if commit.number in numbers],
    )


def identity_of(recipe: str, summary: dict[str, Any]) -> str:
    """A committing step reads the history too, so its recipe alone does not tell its figures."""
    return digest([recipe, summary])


def empty_tables(reach: Reach, staging: Objects) -> RedactedTables:
    """Write a copy without rows of each table that goes, and give their records."""
    staying = {table.hash for made in reach.spared for table in made.tables.values()}
    written: dict[str, dict[str, Any]] = {}
    copies: RedactedTables = {}
    for scope, made in reach.emptied:
        for name, table in made.tables.items() if not made.is_erased else []:
            if table.rows and name not in _KEPT_TABLES and table.hash not in staying:
                if table.hash not in written:
                    written[table.hash] = _emptied(name, table, staging)
                copies.setdefault(scope, {})[table.hash] = written[table.hash]
    return copies


def _bearings(ledger: Ledger, copies: RedactedTables) -> Iterator[tuple[Manifest, set[str]]]:
    """Each commit, with the keys of what held the patient or was made from such a thing."""
    for scope in ledger.subjects("commit"):
        follows_one, heads = False, set()
        for commit in ledger.history(scope):
            keys = {
                key
                for key, made in commit.artefacts.items()
                if any(t.hash in copies.get(owner_of(key), ()) for t in made.tables.values())
            }
            holds, head = bool(keys), commit.artefacts[commit.head]
            # A study's commit tells how it differs from the one before.
            if follows_one and scope.startswith("studies/"):
                heads.add(identity_of(head.recipe, head.summary))
            keys |= {commit.head} if identity_of(head.recipe, head.summary) in heads else set()
            inputs = {key: commit.edges[key].values() for key in commit.artefacts}
            for key in TopologicalSorter(inputs).static_order() if keys else []:
                keys |= {key} if keys.intersection(inputs.get(key, ())) else set()
            follows_one = holds
            yield commit, keys


def _emptied(name: str, stored: Stored, staging: Objects) -> dict[str, Any]:
    columns = stored.columns[:-1] if stored.is_matrix else stored.columns
    table = pa.schema([(column, pa.type_for_alias(kind)) for column, kind in columns]).empty_table()
    if name == "state":  # each model keeps a hash of its own, so that every attempt counts
        table = pa.table({"name": ["erased"], "json": [f'"{os.urandom(16).hex()}"']})
    values = np.empty((0, stored.width), np.float32) if stored.is_matrix else None
    content_hash, checksum = staging.write(table, values)
    return {"hash": content_hash, "checksum": checksum, "rows": table.num_rows}
