"""One person, under every id and in every id space in which a lake holds them."""

from dataclasses import replace
from functools import cache

from subtype_assets.audit.people.id_spaces import cohorts_of, linked
from subtype_assets.audit.people.identity import Identity, id_rows, identify
from subtype_assets.audit.people.person import form
from subtype_assets.audit.people.recognition import CohortValues, are_same_people, copies_of
from subtype_assets.audit.people.removals import UnsettledIds, describing_tables
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest, digest


def identities(ledger: Ledger, cohort: str, patient: str) -> list[Identity]:
    """The patient's own comes last, so that an erasure that is killed can find the others again.

    Raises `UnsettledIds` if another cohort has the id and nothing says whose it is.
    """
    found: list[Identity] = []
    waiting, unsettled = [(cohort, patient)], []
    while waiting:
        name, written = waiting.pop()
        if not _is_among(found, name, written):
            identity, same, open_ids = _search(ledger, identify(ledger, name, written))
            found.append(identity)
            waiting += same
            unsettled += [(name, *unknown) for unknown in open_ids]
    for source, name, written in unsettled:
        if not _is_among(found, name, written):
            raise UnsettledIds(source, name)
    return found[::-1]


def other_ids(found: list[Identity]) -> list[str]:
    """The cohort of each alias that is not the id that was given."""
    given = set(map(form, found[-1].whole.patients))
    return sorted(i.cohort for i in found if given.isdisjoint(map(form, i.whole.patients)))


def _is_among(found: list[Identity], cohort: str, patient: str) -> bool:
    return any(cohort in i.persons and patient in i.persons[cohort].patients for i in found)


def _search(
    ledger: Ledger, identity: Identity
) -> tuple[Identity, list[tuple[str, str]], list[tuple[str, str]]]:
    """The identity with its values; the cohort and id of its aliases, and of what may be some."""
    objects, patients = Objects(ledger.layout), identity.whole.patients
    forms = set(map(form, patients))

    @cache
    def versions(name: str) -> list[Manifest]:
        history = ledger.history(f"cohorts/{name}")
        return list({digest(describing_tables(m)): m for m in history}.values())[::-1]

    def load(version: Manifest) -> CohortValues:
        return CohortValues.stored(objects, describing_tables(version))

    def holding(name: str) -> dict[str, Manifest]:
        """Each spelling of the id in a cohort, with the last version that has it."""
        listed = ((id_rows(m, objects)["patient"].unique(), m) for m in versions(name)[::-1])
        return {i: version for ids, version in listed for i in ids if form(i) in forms}

    def profiles(name: str) -> set[tuple[str, str]]:
        views = (view for version in versions(name) for view in load(version).views)
        return {pair for view in views for pair in view.profiles()}

    measured = {name: profiles(name) for name in cohorts_of(ledger)}
    values = {row for name in identity.found_in for i, row in measured[name] if i in patients}
    last = {n: next(m for i, m in holding(n).items() if i in patients) for n in identity.found_in}
    own = {name: load(version) for name, version in last.items()}
    same, unsettled = [], []
    for name in measured:
        latest = own[name] if last.get(name) is versions(name)[0] else load(versions(name)[0])
        copies = {i for i, row in measured[name] if row in values and i}
        copies = copies.union(*(copies_of(patients, mine, latest) for mine in own.values()))
        same += [(name, copy) for copy in sorted(copies)]
        namesakes = {} if name in identity.persons else holding(name)
        for namesake, version in namesakes.items():
            said = {linked(ledger, name, mine) for mine in identity.persons} - {None}
            told = said or {are_same_people(mine, load(version)) for mine in own.values()}
            if True in told:
                same.append((name, namesake))
            elif own and False not in told:
                unsettled.append((name, namesake))
    return replace(identity, values=frozenset(values)), same, unsettled
