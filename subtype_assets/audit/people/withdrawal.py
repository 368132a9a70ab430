"""Keeping a patient out of future results. Nothing that is stored changes."""

from dataclasses import dataclass

from subtype_assets.audit.people.aliases import identities, other_ids
from subtype_assets.audit.people.person import Person, form
from subtype_assets.audit.people.tokens import require_key, tokens_of
from subtype_assets.errors import InputError
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import owner_of

NOT_FOUND = "No version of the cohort has that patient. Give a patient's id, not a sample's."


@dataclass(frozen=True)
class Withdrawal:
    """The cohorts that hold the patient, and the studies that use those.

    `copies` names a cohort for each other id under which it holds the patient's values.
    """

    entry: int
    cohorts: list[str]
    studies: list[str]
    copies: list[str]


def withdraw(layout: Layout, cohort: str, patient: str, reason: str) -> Withdrawal:
    with layout.lock():
        ledger = Ledger(layout)
        ledger.require_intact()
        require_key(ledger)
        found = identities(ledger, cohort, patient)
        if not found[-1].found_in:
            raise InputError(NOT_FOUND)
        records = [(identity.cohort, identity.record(layout, reason)) for identity in found]
        for name, record in records:
            entry = ledger.append("withdrawal", f"cohorts/{name}", **record)
    cohorts = sorted({name for identity in found for name in identity.found_in})
    scopes = {f"cohorts/{name}" for name in cohorts}
    studies = [
        head.name
        for head in ledger.heads()
        if head.scope.startswith("studies/") and scopes.intersection(map(owner_of, head.artefacts))
    ]
    return Withdrawal(entry["number"], cohorts, studies, other_ids(found))


def withdraw_as_before(layout: Layout, withdrawn: dict[str, list[str]]) -> None:
    """In a replay's empty lake, bar these patients of each cohort, spelled just so."""
    with layout.lock():
        ledger = Ledger(layout)
        for cohort, patients in withdrawn.items():
            exactly = Person(frozenset(patients), others=frozenset(map(form, patients)))
            cohorts = {cohort: tokens_of(layout, exactly)}
            facts = {"reason": "replay", "id_space": None, "cohorts": cohorts}
            ledger.append("withdrawal", f"cohorts/{cohort}", patient=[], **facts)
