"""What releases, and entries of 0.1.0, which cannot change, reveal of an erased patient."""

from subtype_assets.audit.erasure.erased_tables import RedactedTables
from subtype_assets.audit.people.identity import Identity
from subtype_assets.methods.transfer.model import LEAST_LOCKED
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects


def remains(
    ledger: Ledger, identity: Identity, copies: RedactedTables, releases: list[str]
) -> list[str]:
    objects, found = Objects(ledger.layout), []
    if releases:
        found.append(
            f"The models and figures of {', '.join(releases)} stay as they were released. By "
            "subtracting the other patients, whoever can read the store can work out what the "
            "patient added to them, the subtype included."
        )
    runs: dict[str, list[str]] = {}
    released = {(e["study"], e["run"]): e["subject"] for e in ledger.entries("release")}
    for commit in ledger.commits():
        labels = commit.tables.get("labels", [])[:1]
        if not labels or labels[0].hash not in copies.get(commit.scope, {}):
            continue
        if commit.summary.get("partition"):
            runs.setdefault(commit.name, []).append(str(commit.run))
        table = objects.frame(labels[0].hash)
        is_own = table["cohort"].isin(list(identity.persons))
        is_own &= table["patient"].isin(identity.whole.patients)
        size = table["subtype"].isin(table["subtype"][is_own]).sum()
        if size < LEAST_LOCKED and (release := released.get((commit.name, commit.run))):
            found.append(
                f"The patient's subtype has {size} in {release}, so its centroid there and its "
                "clinical profile in the report show their own values."
            )
    return found + [
        f'Version 0.1.0 made run {", ".join(numbers)} of "{study}". The ledger holds an unkeyed '
        "hash of its labels, against which a guess of the patient's subtype can be tested, and "
        "its stored report may have the patient as a nameless column of a heat map."
        for study, numbers in runs.items()
    ]
