"""Which withdrawals and erasures bear on a cohort. The planner reads this, so it stays light.

An entry holds the tokens of the `patient`, those of their samples in each of its `cohorts`, and
those of the samples' `values`.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from subtype_assets.audit.people.id_spaces import TCGA, cohorts_of, declared_space, linked
from subtype_assets.errors import InputError
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.records import Manifest

SCREEN = "removals"

_KINDS = {"withdrawal": "withdrawn", "erasure": "erased"}


@dataclass(frozen=True)
class Removed:
    """Keyed hashes of patients, of their samples, or of their values."""

    withdrawn: list[str] = field(default_factory=list)
    erased: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, found: Iterable[tuple[Entry, list[str]]]) -> "Removed":
        pairs = {(entry["kind"], token) for entry, tokens in found for token in tokens}
        return cls(*(sorted(token for of, token in pairs if of == kind) for kind in _KINDS))


class UnsettledIds(InputError):
    def __init__(self, source: str, cohort: str) -> None:
        super().__init__(
            f'"{cohort}" has the id of a patient who leaves "{source}", and the values do not tell '
            f"whether it is the same person. Say whether one id means one person in both: "
            f"`subtype link {source} {cohort} --same-people`, or `--different-people`."
        )


def removed_from(
    ledger: Ledger, cohort: str, id_space: str | None, before: float = float("inf")
) -> Removed:
    """Those who left the cohort's id space. `before` is an entry's number."""
    entries = (entry for entry in _removals(ledger) if entry["number"] < before)
    return Removed.of(
        (e, _ids(e, cohort)) for e in entries if _applies(ledger, e, cohort, id_space)
    )


def screen_settings(ledger: Ledger, cohort: str, id_space: str | None) -> dict[str, Any] | None:
    """What it takes to know removed patients under other names; None if there are none."""
    entries = [entry for entry in _removals(ledger) if entry["id_space"]]
    foreign: dict[str, list[Entry]] = {}
    for entry in entries:
        is_apart = any(linked(ledger, cohort, name) is False for name in entry["cohorts"])
        if not is_apart and not _applies(ledger, entry, cohort, id_space):
            foreign.setdefault(entry["subject"].split("/")[1], []).append(entry)
    elsewhere = {}
    for source, own in foreign.items():
        then = [m for m in ledger.history(f"cohorts/{source}") if m.number <= own[-1]["number"]]
        removed = Removed.of((entry, _ids(entry, cohort)) for entry in own)
        elsewhere[source] = {"removed": asdict(removed), "tables": describing_tables(then[-1])}
    settings = {
        "known": asdict(removed_from(ledger, cohort, id_space)),
        "values": asdict(Removed.of((entry, entry.get("values", [])) for entry in entries)),
        "elsewhere": elsewhere,
    }
    return settings if entries else None


def all_erased(ledger: Ledger) -> list[str]:
    """The tokens of ids that were erased from any id space."""
    found = ((entry, _ids(entry, name)) for entry in _removals(ledger) for name in entry["cohorts"])
    return Removed.of(found).erased


def describing_tables(version: Manifest) -> dict[str, Any]:
    """The hashes of the tables that show who a cohort's patients are."""
    parts = (made.tables for made in version.own.values())
    return {
        "samples": version.tables["samples"][0].hash,
        "clinical": next((table.hash for table in version.tables.get("clinical", [])), None),
        "views": [
            [part["cohort_values"].hash, part["cohort_features"].hash]
            for part in parts
            if "cohort_values" in part
        ],
    }


def unfinished_erasures(ledger: Ledger) -> list[Entry]:
    return [e for e in ledger.erasures if not ledger.about("purge", str(e["number"]))]


def _removals(ledger: Ledger) -> list[Entry]:
    """Those that were asked for and, in their form, those whom a cohort's screen recognised.

    So a patient stays out when the values change later; until a link says that it was someone else.
    """
    found = list(ledger.entries(*_KINDS))
    names = cohorts_of(ledger) if found else []
    denials = [entry for entry in ledger.entries("link") if not entry["is_same"]]
    for commit in (m for name in names for m in ledger.history(f"cohorts/{name}")):
        screen, name = commit.own.get(f"{commit.scope}/{SCREEN}"), commit.name
        if any(name in e["subject"].split("/") and e["number"] > commit.number for e in denials):
            continue
        facts = {"number": commit.number, "subject": commit.scope, "cohorts": {name: []}}
        for kind, word in _KINDS.items():
            if screen and (tokens := screen.summary.get(word)):
                found.append(facts | {"kind": kind, "id_space": name, "patient": tokens})
    return sorted(found, key=lambda entry: entry["number"])


def _ids(entry: Entry, cohort: str) -> list[str]:
    return entry["patient"] + entry["cohorts"].get(cohort, [])


def _applies(ledger: Ledger, entry: Entry, cohort: str, id_space: str | None) -> bool:
    spaces = {id_space} if id_space else {cohort, TCGA}  # only the data tell which default holds
    if cohort in entry["cohorts"] or entry["id_space"] in spaces:
        return True
    # The patient's own cohorts may have joined another id space since.
    names = entry["cohorts"] if entry["id_space"] else []
    return any(declared_space(ledger, n) in spaces or linked(ledger, cohort, n) for n in names)
