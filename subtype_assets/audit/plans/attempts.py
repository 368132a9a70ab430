"""Everything that the lake's studies have tried on a release's cohorts, released or not."""

from dataclasses import dataclass
from itertools import groupby

from subtype_assets.audit.lineage import Lineage
from subtype_assets.audit.plans.plan import MODEL, Change, Plan, Setting, changes
from subtype_assets.audit.plans.prespecification import first_outcomes
from subtype_assets.store.history import releases
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.records import Manifest, owner_of

_HEADLINES = {
    "discovery": ("survival", "p_value"),
    "validation": ("pooled", "p_value"),
    "interaction": ("treatment", "interaction_p"),
}


@dataclass(frozen=True)
class TriedCommit:
    """One commit of a study.

    Attributes
    ----------
    against, differences
        A release of the dossier, and each setting's value there (`before`) and here (`after`).
    outcomes
        Those of its cohorts whose outcomes had been loaded.
    p_values
        Of its primary tests.
    """

    commit: Manifest
    against: str
    differences: list[Change]
    outcomes: list[str]
    p_values: dict[str, float]
    releases: list[str]


def settings_tried(ledger: Ledger, lineage: Lineage) -> list[TriedCommit]:
    """The commits of its own studies, and of any that shares a cohort with them, oldest first."""
    plans = {member.name: Plan.of(member.study, ledger.layout) for member in lineage.chain}
    cohorts = {name for plan in plans.values() for name in plan.cohorts}
    loaded = {name: e["number"] for name in sorted(cohorts) if (e := first_outcomes(ledger, name))}
    locks, found = releases(ledger), []
    for commit in ledger.commits():
        if not commit.scope.startswith("studies/"):
            continue
        plan = Plan.of(commit, ledger.layout)
        own = [name for name, released in plans.items() if released.study == plan.study]
        if not own and cohorts.isdisjoint(plan.versions):
            continue
        against = own[-1] if own else lineage.chain[-1 if plan.release else 0].name
        differences = changes(plans[against].everything, plan.everything)
        found.append(
            TriedCommit(
                commit,
                against,
                [change for change in differences if change.setting != Setting("", MODEL)],
                [name for name in loaded if name in plan.versions and loaded[name] < commit.number],
                _p_values(commit),
                [
                    lock.name
                    for lock in locks
                    if (lock.commit.scope, lock.commit.run) == (commit.scope, commit.run)
                ],
            )
        )
    return found


def unpublished(ledger: Ledger, lineage: Lineage) -> list[list[Entry]]:
    """By run and study, the builds that no commit holds, if one read these cohorts' endpoints.

    A run that fails or is stopped publishes nothing, yet Dagster shows its steps' p-values.
    """
    names = {name for member in lineage.chain for name in Plan.of(member.study).cohorts}
    endpoints = {
        made.content
        for name in names
        for version in ledger.history(f"cohorts/{name}")
        for made in version.own.values()
        if "endpoints" in made.tables
    }
    committed = {made.recipe for commit in ledger.commits() for made in commit.own.values()}
    builds = [
        entry
        for entry in ledger.entries("build")
        if entry["asset"].startswith("studies/") and entry["artefact"]["recipe"] not in committed
    ]

    def place(entry: Entry) -> tuple[int, str]:
        return entry["run"], owner_of(entry["asset"])

    runs = [list(entries) for _, entries in groupby(sorted(builds, key=place), place)]
    return [
        entries
        for entries in runs
        if any(endpoints.intersection(e["artefact"]["inputs"].values()) for e in entries)
    ]


def _p_values(commit: Manifest) -> dict[str, float]:
    found = {
        test: made.summary.get(figure)
        for test, (artefact, figure) in _HEADLINES.items()
        if (made := commit.artefacts.get(f"{commit.scope}/{artefact}"))
    }
    return {test: p for test, p in found.items() if p is not None and p == p}
