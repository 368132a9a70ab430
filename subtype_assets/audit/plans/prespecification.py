"""Whether a model and a plan were locked before a cohort's outcomes were seen.

The ledger only knows what happened in this lake.
"""

from dataclasses import dataclass
from math import inf

from subtype_assets.audit.lineage import Lineage
from subtype_assets.audit.plans.deviations import Deviation, declares_endpoints, locks_of
from subtype_assets.audit.plans.plan import Plan
from subtype_assets.store import history
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.records import Manifest, owner_of


@dataclass(frozen=True)
class Attempt:
    """The first commit that applied one model to a cohort.

    It `is_post_hoc` if it was made after another model had met the cohort's outcomes.
    """

    study: str
    run: int
    time: str
    model: str
    releases: list[str]
    is_post_hoc: bool


@dataclass(frozen=True)
class Validation:
    """`lock` is the model's first release, and `outcomes` the entry that first loaded any.

    `plan_lock` is the last release that bound the study before that, and `defined_endpoints` says
    whether its plan held this cohort's. A cohort that only other studies used has neither.
    """

    cohort: str
    lock: Entry
    outcomes: Entry | None
    was_locked_first: bool
    attempts: list[Attempt]
    plan_lock: Entry | None
    defined_endpoints: bool


def validations(ledger: Ledger, lineage: Lineage) -> list[Validation]:
    """One for each cohort that the release's model was applied to, before the release or since."""
    assert lineage.release
    commits = [m for m in ledger.commits() if m.scope.startswith("studies/") and _model(m)]
    own = _model(lineage.study)
    plan, locks = Plan.of(lineage.study), binding_locks(ledger, lineage)
    judged_on = {cohort for m in commits if _model(m) == own for cohort in _validated(m)}
    cohorts = sorted({*judged_on, *plan.validation})
    releases = {lock.name: _model(lock.commit) for lock in history.releases(ledger)}
    lock = next(entry for entry in ledger.entries("release") if releases[entry["subject"]] == own)
    builds = list(ledger.entries("build")) if cohorts else []
    born = {
        entry["artefact"]["tables"]["state"]["hash"]: entry["number"]
        for entry in reversed(builds)
        if "state" in entry["artefact"]["tables"]
    }
    found = []
    for cohort in cohorts:
        outcomes = first_outcomes(ledger, cohort)
        applied = [commit for commit in commits if cohort in _validated(commit)]
        judged = [m.number for m in applied if outcomes and m.number > outcomes["number"]]
        firsts = {_model(commit): commit for commit in reversed(applied)}
        attempts = [
            Attempt(
                commit.name,
                commit.run,
                commit.time,
                model,
                [name for name, locked in releases.items() if locked == model],
                bool(judged) and born.get(model, commit.number) > judged[0],
            )
            for model, commit in sorted(firsts.items(), key=lambda item: item[1].number)
        ]
        is_first = not outcomes or lock["number"] < outcomes["number"]
        prior = [e for e in locks if not outcomes or e.entry["number"] < outcomes["number"]]
        last = prior[-1] if prior and cohort in plan.validation else None
        defined = bool(last and declares_endpoints(Plan.of(last.commit).settings, cohort))
        planned = last.entry if last else None, defined
        found.append(Validation(cohort, lock, outcomes, is_first, attempts, *planned))
    return found


def binding_locks(ledger: Ledger, lineage: Lineage) -> list[history.Released]:
    """The releases that bound the study, ending with this one."""
    assert lineage.release
    so_far = history.releases(ledger, lineage.release["number"] + 1)
    return locks_of(Plan.of(lineage.study), so_far)


def post_hoc(ledger: Ledger, plan: Plan, found: list[Deviation]) -> list[Deviation]:
    """Those that were released once the outcomes that the plan tests had been loaded."""
    loaded = filter(
        None, (first_outcomes(ledger, name) for name in plan.validation or plan.cohorts)
    )
    first = min((entry["number"] for entry in loaded), default=inf)
    return [d for d in found if history.find_release(ledger, str(d.released_in))["number"] > first]


def _model(commit: Manifest) -> str:
    """The hash of the model that a commit applied: for a study of a release, the release's."""
    key = f"{commit.scope}/model"
    made = commit.artefacts.get(commit.edges.get(key, {}).get("released", key))
    return made.tables["state"].hash if made else ""


def _validated(commit: Manifest) -> list[str]:
    roles = commit.artefacts[commit.head].params["roles"]
    return [cohort for cohort, role in roles.items() if role == "validation"]


def first_outcomes(ledger: Ledger, cohort: str) -> Entry | None:
    """As endpoints, under any cohort's name; or as clinical columns that later became those."""
    scope = f"cohorts/{cohort}"
    versions = ledger.history(scope)
    outlines = [version.artefacts[version.head].params["outline"] for version in versions]
    columns = {name.lower() for outline in outlines for name in outline["outcome_columns"]}
    names = ("endpoints", "responses")
    hashes = {t.hash for v in versions for name in names for t in v.tables.get(name, []) if t.rows}
    for entry in ledger.entries("build"):
        tables, is_own = entry["artefact"]["tables"], owner_of(entry["asset"]) == scope
        if any(is_own or tables[name]["hash"] in hashes for name in names if name in tables):
            return entry
        clinical = tables.get("clinical", {}).get("columns", []) if is_own else []
        if columns.intersection(name.lower() for name, _ in clinical):
            return entry
    return None
