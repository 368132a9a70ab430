"""Redacted copies of the stored tables that hold one patient."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from subtype_assets.audit.people.identity import Identity, id_rows
from subtype_assets.audit.people.person import Person
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest, Stored, owner_of

RedactedTables = dict[str, dict[str, dict[str, Any]]]

_SEVERAL_COHORTS = ("discovery", "pooled")


@dataclass(frozen=True)
class _Use:
    """A table, and what stands for the patient in its id columns other than `patient`."""

    stored: Stored
    samples: frozenset[str]
    is_of_samples: bool


def scopes_of(ledger: Ledger, identity: Identity) -> dict[str, Person]:
    """Whom to look for in each cohort of the id space, and each study that ever used one."""
    cohorts = {f"cohorts/{name}": person for name, person in identity.persons.items()}
    whole = identity.whole
    users = (m for m in ledger.commits() if cohorts.keys() & map(owner_of, m.artefacts))
    return {manifest.scope: whole for manifest in users} | cohorts


def redact_tables(ledger: Ledger, identity: Identity, staging: Objects) -> RedactedTables:
    """Write the copies, and give each one's record, by scope and then by the old hash.

    It is by scope because a cohort of another id space may have the very same table.
    """
    objects = Objects(ledger.layout)
    copies: RedactedTables = {}
    for scope, person in scopes_of(ledger, identity).items():
        changed = {}
        for old, use in _uses(ledger.history(scope), person, objects).items():
            table = objects.arrow(old)
            is_ours = may_mention = np.ones(table.num_rows, bool)
            if scope.startswith("studies/") and "cohort" in table.column_names:
                cohorts = table["cohort"].to_pandas()
                is_ours = cohorts.isin(list(identity.persons)).to_numpy()
                may_mention = is_ours | cohorts.isin(_SEVERAL_COHORTS).to_numpy()
            is_kept = ~(is_ours & _own_rows(table, use, person))
            copy = _scrubbed(table, use.stored, person, may_mention)
            if copy is not table or not is_kept.all():
                values = objects.matrix(old).values[is_kept] if use.stored.is_matrix else None
                new, checksum = staging.write(copy.filter(is_kept), values)
                changed[old] = {"hash": new, "checksum": checksum, "rows": int(is_kept.sum())}
        copies |= {scope: changed} if changed else {}
    return copies


def _uses(commits: list[Manifest], person: Person, objects: Objects) -> dict[str, _Use]:
    """Each table once. The last version to use a matrix says whose its samples are."""
    uses: dict[str, _Use] = {}
    for commit in commits:
        samples = person.samples
        if commit.scope.startswith("cohorts/"):
            rows = id_rows(commit, objects).dropna()
            own = frozenset(rows["sample"][rows["patient"].isin(person.patients)])
            samples = own if objects.is_whole(commit) else own | samples
        for made in commit.own.values():
            is_of_samples = any(table.ids == ["sample"] for table in made.tables.values())
            uses |= {t.hash: _Use(t, samples, is_of_samples) for t in made.tables.values()}
    return {name: use for name, use in uses.items() if name not in objects.checksums.lost}


def _own_rows(table: pa.Table, use: _Use, person: Person) -> np.ndarray:
    is_own = np.zeros(table.num_rows, bool)
    for column in use.stored.ids:
        if column == "sample" and "patient" in use.stored.ids:
            continue
        is_sample = column == "sample" or (column != "patient" and use.is_of_samples)
        ids = pa.array(use.samples if is_sample else person.patients, pa.string())
        is_own |= pc.is_in(table[column], ids).to_numpy()
    return is_own


def _scrubbed(table: pa.Table, stored: Stored, person: Person, is_ours: np.ndarray) -> pa.Table:
    """The same table, unless free text in it mentions the patient."""
    for at, column in enumerate(table.schema):
        if column.name in stored.ids or not pa.types.is_string(column.type):
            continue
        if person.is_in("\n".join(table[at].filter(is_ours).unique().drop_null().to_pylist())):
            cells = zip(table[at].to_pylist(), is_ours, strict=True)
            scrubbed = [person.scrub(cell) if cell and is_in else cell for cell, is_in in cells]
            table = table.set_column(at, column, pa.array(scrubbed, pa.string()))
    return table
