"""The page of a bundle that an auditor reads first. It counts patients, and names none."""

import json
from importlib import metadata
from typing import Any

import pandas as pd

from subtype_assets.audit import diagram
from subtype_assets.audit.lineage import Lineage, Step
from subtype_assets.audit.prespecification import validations
from subtype_assets.audit.recomputation import TOLERANCE, recompute
from subtype_assets.audit.recomputed_trials import recompute_trials
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import owner_of
from subtype_assets.templating import templates_of

DOSSIER = "dossier.html"

_FITTED_WITH = {
    "treatment": "treatment_logrank",
    "treatment_in_subtype": "interaction",
    "interaction": "interaction",
}
_CLAIMED = ["claim", "answer", "groups", "population", "endpoint", "model", "test", "evidence"]


def render_dossier(
    ledger: Ledger, lineage: Lineage, steps: list[Step], stored: list[str], with_data: bool
) -> str:
    environment = templates_of("subtype_assets.audit")
    environment.filters.update(
        when=lambda time: f"{time[:10]} {time[11:19]} UTC",
        count=lambda number: "–" if pd.isna(number) else f"{int(number):,}",
        figure=lambda number: "–" if pd.isna(number) else f"{number:.6g}",
        settings=json.dumps,
    )
    objects, boxes = Objects(ledger.layout), diagram.draw(lineage)
    erasures = [entry for entry in ledger.erasures if lineage.name in entry["releases"]]
    return environment.get_template(DOSSIER).render(
        lineage=lineage,
        release=lineage.release,
        summary=lineage.study.summary,
        head=ledger.head_hash,
        entries=len(ledger.listing),
        with_data=with_data,
        stored=set(stored),
        steps=steps,
        sources=sorted({(w, checksum) for step in steps for w, checksum in step.files.items()}),
        boxes=boxes,
        width=max(box.x + box.width for box in boxes) + 2,
        flows=[_flow(lineage, objects, cohort) for cohort in lineage.cohorts],
        claims=_claims(lineage, objects),
        analyses=_analyses(lineage, objects),
        validations=validations(ledger, lineage),
        failures=[e for e in ledger.entries("failure") if owner_of(e["asset"]) in lineage.scopes],
        events=_events(ledger, lineage),
        erasures=erasures,
        figures=[]
        if erasures
        else recompute(lineage, objects) + recompute_trials(lineage, objects),
        tolerance=TOLERANCE,
        lifelines_version=metadata.version("lifelines"),
    )


def _claims(lineage: Lineage, objects: Objects) -> list[dict[str, Any]]:
    """The findings that rest on a test."""
    rows = lineage.frame(objects, "findings", [*_CLAIMED, "patients", "events"])
    return rows.dropna(subset="test").fillna(dict.fromkeys(_CLAIMED, "–")).to_dict("records")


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
    runs = {commit.run for scope in lineage.scopes for commit in ledger.history(scope)}

    def bears(entry: Entry) -> bool:
        if entry["kind"] == "run":
            return entry["run"] in runs
        if entry["kind"] == "release":
            return entry["study"] == lineage.study.name
        return not lineage.cohorts.keys().isdisjoint(entry["cohorts"])

    return list(filter(bears, ledger.entries("run", "release", "withdrawal", "erasure")))
