"""Recording whether one id means one person in two cohorts of different id spaces."""

from subtype_assets.audit.erasure.erase import erase
from subtype_assets.audit.people.id_spaces import cohorts_of, pair_of
from subtype_assets.audit.people.identity import id_rows
from subtype_assets.audit.people.removals import removed_from
from subtype_assets.audit.people.tokens import Tokens
from subtype_assets.errors import InputError, suggest
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects


def link(
    layout: Layout, pair: tuple[str, str], is_same: bool, reason: str | None, defined: list[str]
) -> int:
    """Gives the entry's number. `defined` are the cohorts that have a YAML file."""
    with layout.lock():
        ledger = Ledger(layout)
        known = {*defined, *cohorts_of(ledger)}
        for name in pair:
            if name not in known:
                raise InputError(f'There is no cohort "{name}". {suggest(name, known)}')
        if pair[0] == pair[1]:
            raise InputError("Name two different cohorts.")
        number = ledger.append("link", pair_of(*pair), is_same=is_same, reason=reason)["number"]
    reason = f"follows from ledger-entry-{number}"  # a number on its own may be the patient's id
    for cohort in pair if is_same else ():  # its stored versions may hold whom the other erased
        ledger = Ledger(layout)
        erased = Tokens(layout, removed_from(ledger, cohort, cohort).erased)
        rows = (id_rows(m, Objects(layout)) for m in ledger.history(f"cohorts/{cohort}"))
        for patient in sorted(erased.among("patient", (p for r in rows for p in r["patient"]))):
            erase(layout, cohort, patient, reason, dry_run=False)
    return number
