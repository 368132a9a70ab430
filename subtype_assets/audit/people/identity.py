"""Finding a patient in every version of every cohort that shares their id space."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from subtype_assets.audit.people.id_spaces import TCGA, cohorts_of, declared_space
from subtype_assets.audit.people.person import Person, form
from subtype_assets.audit.people.tokens import tokens_of, tokens_of_values
from subtype_assets.errors import InputError, suggest
from subtype_assets.ingest.ids import barcode_patient, canonical, is_tcga
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest


@dataclass(frozen=True)
class Identity:
    """One patient, as each cohort of their id space knows them.

    Attributes
    ----------
    cohort
        The one that was named.
    found_in
        Those that have a row of theirs.
    values
        A hash of each of their samples' values.
    """

    cohort: str
    id_space: str
    persons: dict[str, Person]
    found_in: list[str]
    values: frozenset[str] = frozenset()

    @property
    def whole(self) -> Person:
        """For text that could be about any of the cohorts."""
        persons = list(self.persons.values())
        others = frozenset().union(*(person.others for person in persons))
        samples = frozenset(
            s for person in persons for s in person.samples if form(s) not in others
        )
        return Person(persons[0].patients, samples, others)

    def record(self, layout: Layout, reason: str) -> dict[str, Any]:
        """What the ledger says of a withdrawal or erasure."""
        whole = self.whole
        if whole.may_be_a_cell_of(reason) or whole.ids.intersection([reason.strip()]):
            raise InputError("The reason names the patient, and the ledger is for ever. Reword it.")
        return {
            "reason": reason,
            "id_space": self.id_space,
            "patient": tokens_of(layout, Person(whole.patients, others=whole.others)),
            "values": tokens_of_values(layout, self.values),
            "cohorts": {
                cohort: tokens_of(layout, Person(samples=person.samples, others=person.others))
                for cohort, person in self.persons.items()
            },
        }


def identify(ledger: Ledger, cohort: str, patient: str) -> Identity:
    objects, names = Objects(ledger.layout), cohorts_of(ledger)
    if cohort not in names:
        advice = suggest(cohort, names) if names else "Build it with `subtype run`."
        raise InputError(f'The cohort "{cohort}" has no version in this lake. {advice}')
    spaces = {name: _space(ledger, objects, name) for name in names}
    versions = {
        name: [id_rows(version, objects) for version in ledger.history(f"cohorts/{name}")]
        for name in names
        if spaces[name] == spaces[cohort]
    }
    spellings = spellings_of(patient, [rows for listed in versions.values() for rows in listed])
    persons, found_in = {}, []
    for name, listed in versions.items():
        rows = pd.concat(listed)
        owners = rows.dropna().drop_duplicates("sample", keep="last")  # mix-ups get corrected
        is_own = owners["patient"].isin(spellings)
        others = {*rows["patient"], *owners["sample"][~is_own]} - spellings
        samples = frozenset(owners["sample"][is_own])
        persons[name] = Person(spellings, samples, frozenset(map(form, others)))
        found_in += [name] if rows["patient"].isin(spellings).any() else []
    return Identity(cohort, spaces[cohort], persons, found_in)


def spellings_of(patient: str, tables: list[pd.DataFrame]) -> frozenset[str]:
    """The id as typed, and as these tables spell it; unless one has two people of that form."""
    typed = barcode_patient(canonical(patient.strip()))
    if not typed:
        raise InputError("Give the patient's id.")
    alike = [{p for p in rows["patient"].unique() if form(p) == form(typed)} for rows in tables]
    is_ambiguous = any(len(spellings) > 1 for spellings in alike)
    return frozenset({typed}) if is_ambiguous else frozenset({typed}).union(*alike)


def id_rows(version: Manifest, objects: Objects) -> pd.DataFrame:
    """Every pair of sample and patient in a cohort's version; a patient alone has no sample."""
    tables = (t for pieces in version.tables.values() for t in pieces if "patient" in t.ids)
    kept = (table for table in tables if table.hash not in objects.checksums.lost)
    frames = [objects.arrow(table.hash).select(table.ids).to_pandas() for table in kept]
    rows = pd.concat(frames) if frames else pd.DataFrame()
    return rows.reindex(columns=["sample", "patient"]).astype(object).drop_duplicates()


def _space(ledger: Ledger, objects: Objects, cohort: str) -> str:
    version = ledger.history(f"cohorts/{cohort}")[-1]
    samples = version.tables["samples"][0].hash
    rows = (
        id_rows(version, objects) if samples in objects.checksums.lost else objects.frame(samples)
    )
    default = TCGA if is_tcga(rows["patient"]) else cohort
    return declared_space(ledger, cohort) or default
