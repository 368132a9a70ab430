"""The page of a bundle that an auditor reads first. It counts patients, and names none."""

import json
from dataclasses import replace
from importlib import metadata
from typing import Any

import pandas as pd

from subtype_assets.audit.bundles import diagram, tracing
from subtype_assets.audit.bundles.recomputation import TOLERANCE, recompute
from subtype_assets.audit.bundles.recomputed_trials import recompute_trials
from subtype_assets.audit.lineage import Lineage, Step, renamed
from subtype_assets.audit.plans import attempts, synopsis
from subtype_assets.audit.plans.definitions import WITHHELD, withhold
from subtype_assets.audit.plans.deviations import deviations
from subtype_assets.audit.plans.plan import Plan, as_text
from subtype_assets.audit.plans.prespecification import binding_locks, post_hoc, validations
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import canonical, owner_of
from subtype_assets.templating import templates_of

DOSSIER, FRONT = "dossier.html", "index.html"

_FITTED_WITH = {
    "treatment": "treatment_logrank",
    "treatment_in_subtype": "interaction",
    "interaction": "interaction",
}
_CLAIMED = ["claim", "answer", "groups", "population", "endpoint", "model", "test", "evidence"]


def render_front(lineage: Lineage) -> str:
    """The page to which the report's link to all studies leads, in a bundle."""
    return templates_of("subtype_assets.audit.bundles").get_template(FRONT).render(lineage=lineage)


def render_dossier(
    ledger: Ledger, lineage: Lineage, steps: list[Step], stored: list[str], with_data: bool
) -> str:
    objects = Objects(ledger.layout)
    spell = _spelling(with_data)
    environment = templates_of("subtype_assets.audit.bundles")
    environment.filters.update(
        when=lambda time: f"{time[:10]} {time[11:19]} UTC",
        count=lambda number: "–" if pd.isna(number) else f"{int(number):,}",
        figure=lambda number: "–" if pd.isna(number) else f"{number:.6g}",
        settings=json.dumps,
        spell=spell,
    )
    erasures = [entry for entry in ledger.erasures if lineage.name in entry["releases"]]
    scopes = {scope for member in lineage.chain for scope in member.scopes}
    sources = tracing.source_files(lineage, steps)
    return environment.get_template(DOSSIER).render(
        **_planned(ledger, lineage, objects, spell),
        lineage=lineage,
        release=lineage.release,
        signatures=list(map(ledger.read, ledger.about("signature", lineage.name))),
        summary=lineage.study.summary,
        head=ledger.head_hash,
        ledger_files={e.number: f"store/ledger/{e.file_name}" for e in ledger.listing},
        with_data=with_data,
        stored=set(stored),
        steps=steps,
        sources=sources,
        behind=tracing.files_behind(steps, sources),
        makers=tracing.makers(lineage),
        sections=lineage.study.summary.get("sections", []),
        diagrams={member.name: _diagram(lineage, member) for member in lineage.chain},
        flows=[_flow(m, objects, c) for m in lineage.chain for c in _counted(lineage, m)],
        claims=_claims(lineage, objects),
        analyses=_analyses(lineage, objects),
        failures=[e for e in ledger.entries("failure") if owner_of(e["asset"]) in scopes],
        events=_events(ledger, lineage),
        erasures=erasures,
        figures=[]
        if erasures
        else recompute(lineage, objects) + recompute_trials(lineage, objects),
        tolerance=TOLERANCE,
        lifelines_version=metadata.version("lifelines"),
    )


def _planned(
    ledger: Ledger, lineage: Lineage, objects: Objects, spell: synopsis.Spell
) -> dict[str, Any]:
    """The question, the plan and the answer, and all that bears on whether the plan came first."""
    plan, locks = Plan.of(lineage.study, ledger.layout), binding_locks(ledger, lineage)
    found = deviations(ledger.layout, plan, locks, ledger.history(lineage.study.scope))
    summary = lineage.study.summary
    asked = dict(lineage.frame(objects, "findings", ["claim", "question"]).to_numpy())
    leading = next((asked[claim] for claim in synopsis.leading_claims(plan) if claim in asked), "")
    groups = f"the {len(summary['names'])} groups of {lineage.chain[0].name}"
    return {
        "plan": plan,
        "question": synopsis.question(plan, groups),
        "synopsis": synopsis.synopsis(plan, spell),
        "is_awaiting": plan.versions.keys() < plan.cohorts.keys() or not plan.versions,
        "leading": leading,
        "deviations": found,
        "post_hoc": post_hoc(ledger, plan, found),
        "reasons": {lock.name: lock.entry["reason"] for lock in locks},
        "validations": validations(ledger, lineage),
        "tried": attempts.settings_tried(ledger, lineage),
        "unpublished": attempts.unpublished(ledger, lineage),
    }


def _spelling(with_data: bool) -> synopsis.Spell:
    """Without data, whatever may name a patient is numbered, so that a change of it shows."""
    numbers: dict[bytes, int] = {}

    def numbered(part: Any) -> str:
        return f"{WITHHELD} #{numbers.setdefault(canonical(part), len(numbers) + 1)}"

    return lambda value, at: as_text(value if with_data else withhold(at.leaf, value, numbered))


def _diagram(lineage: Lineage, member: Lineage) -> list[diagram.Box]:
    return [
        replace(box, assets=[renamed(lineage, member, key) for key in box.assets])
        for box in diagram.draw(member)
    ]


def _counted(lineage: Lineage, member: Lineage) -> list[str]:
    """Of a release that the study validates, only discovery."""
    return [c for c in member.cohorts if member is lineage or member.roles[c] == "discovery"]


def _claims(lineage: Lineage, objects: Objects) -> list[dict[str, Any]]:
    """The findings that rest on a test, each with the assets that made it."""
    rows = lineage.frame(objects, "findings", [*_CLAIMED, "patients", "events", "p_value"])
    return [
        claim
        | {name: "–" for name in _CLAIMED if pd.isna(claim[name])}
        | {"assets": tracing.tested_in(lineage, objects, claim)}
        for claim in rows.dropna(subset="test").to_dict("records")
    ]


def _flow(lineage: Lineage, objects: Objects, cohort: str) -> dict[str, Any]:
    """From a cohort's samples to its patients with a subtype."""
    version = lineage.cohorts[cohort]
    samples = objects.frame(version.tables["samples"][0].hash)
    names, columns = ("exclusions", "labels", "assignments"), ["cohort", "subtype", "reason"]
    frames = {name: lineage.frame(objects, name, columns) for name in names}
    rows = {name: frame[frame["cohort"] == cohort] for name, frame in frames.items()}
    calls = lineage.frame(objects, "recurrence", ["cohort", "is_compared", "patients"])
    strays = calls[calls["cohort"].eq(cohort) & calls["is_compared"].eq(False)]
    patients, used = samples["patient"].nunique(), len(rows["labels"]) + len(rows["assignments"])
    return {
        "unused": patients - used,
        "strays": strays["patients"].sum(),
        "cohort": cohort,
        "role": lineage.roles[cohort],
        "version": version.summary["version"],
        "samples": len(samples),
        "patients": patients,
        "exclusions": rows["exclusions"]["reason"].value_counts().to_dict(),
        "clustered": len(rows["labels"]),
        "assigned": rows["assignments"]["subtype"].count(),
        "no_call": rows["assignments"]["subtype"].isna().sum(),
    }


def _analyses(lineage: Lineage, objects: Objects) -> list[dict[str, Any]]:
    """The patients and events of each Cox model. A trial's ratios count only those they compare."""
    by, counts = ["cohort", "endpoint", "model", "evidence"], ["patients", "events"]
    ratios = lineage.frame(objects, "hazard_ratios", [*by, *counts])
    tests = lineage.frame(objects, "survival_tests", [*by, "test", *counts])
    whole = [tests[tests["test"] == test].assign(model=m) for m, test in _FITTED_WITH.items()]
    own = ratios[~ratios["model"].isin([*_FITTED_WITH, "random_effects", "univariable"])]
    rows = pd.concat([part for part in (own, *whole) if len(part)] or [own])
    return rows[[*by, *counts]].drop_duplicates(by).to_dict("records")


def _events(ledger: Ledger, lineage: Lineage) -> list[Entry]:
    """The runs that changed the study or its cohorts, its releases, and removals of patients."""
    scopes = {scope for member in lineage.chain for scope in member.scopes}
    runs = {commit.run for scope in scopes for commit in ledger.history(scope)}

    def bears(entry: Entry) -> bool:
        if entry["kind"] == "run":
            return entry["run"] in runs
        if entry["kind"] in ("release", "signature"):
            return f"studies/{entry['subject'].partition('@')[0]}" in scopes
        return any(f"cohorts/{name}" in scopes for name in entry["cohorts"])

    kinds = "run", "release", "signature", "withdrawal", "erasure"
    return list(filter(bears, ledger.entries(*kinds)))
