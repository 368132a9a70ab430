"""Where a result comes from: the steps behind an asset, and the story of one patient's call."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from subtype_assets.audit.lineage import Lineage, Step, steps_of
from subtype_assets.audit.people.identity import id_rows, spellings_of
from subtype_assets.audit.people.withdrawn import withdrawn_in
from subtype_assets.errors import InputError, suggest
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest, owner_of

ExplainedRows = list[dict[str, Any]]

_NO_SAMPLE = "no sample in this version"
_CALLS = {"labels": "clustered", "assignments": "assigned by the locked model"}


@dataclass(frozen=True)
class Call:
    """A study's answer for a patient at one commit. `how` says why, if there is no subtype."""

    run: int
    time: str
    cohort_version: int
    subtype: str | None
    confidence: float | None
    how: str


@dataclass(frozen=True)
class PatientStory:
    """A patient in one cohort. `history` holds the first call, and each that differed.

    `path` holds the nodes of a tree from the root down, each with the split that made it.
    """

    cohort: str
    patient: str
    role: str
    is_withdrawn: bool
    call: Call
    positions: ExplainedRows
    samples_used: ExplainedRows
    exclusions: ExplainedRows
    path: ExplainedRows
    votes: ExplainedRows
    history: list[Call]


@dataclass(frozen=True)
class Explanation:
    """`steps` lead from the source files to the `assets` asked about, each after its inputs."""

    study: str
    run: int
    assets: list[str]
    steps: list[Step]
    patients: list[PatientStory] = field(default_factory=list)


def explain(ledger: Ledger, name: str, patient: str | None, asset: str | None) -> Explanation:
    if patient is not None and asset is not None:
        raise InputError("Ask about a patient or an asset, not both.")
    lineage = Lineage.named(ledger, name)
    stories = [] if patient is None else _stories(ledger, lineage, patient)
    assets = [lineage.study.head] if asset is None else _find(lineage, asset)
    if stories:
        names = ["patients", "labels", *(f"assignments/{story.cohort}" for story in stories)]
        names += ["assignments/other_arms"] * any(s.call.how != _CALLS["labels"] for s in stories)
        assets = [key for n in names if (key := f"{lineage.study.scope}/{n}") in lineage.artefacts]
    steps, keys = steps_of(ledger, lineage), set(assets)
    for step in reversed(steps):
        keys.update(step.inputs if step.asset in keys else ())
    steps = [step for step in steps if step.asset in keys]
    return Explanation(lineage.name, lineage.study.run, assets, steps, stories)


def _find(lineage: Lineage, asset: str) -> list[str]:
    """By its key, by its key within the study, or by the name of a table that it gives."""
    scope, artefacts = lineage.study.scope, lineage.artefacts
    for key in (asset, f"{scope}/{asset}"):
        if key in artefacts:
            return [key]
    makers = [key for key, made in artefacts.items() if asset in made.tables]
    makers = [key for key in makers if key in lineage.study.own] or makers
    if not makers:
        known = {key.removeprefix(f"{scope}/") for key in artefacts} | lineage.study.tables.keys()
        raise InputError(f'"{lineage.name}" has no asset "{asset}". {suggest(asset, known)}')
    return [key for key in makers if key != lineage.study.head] or makers


def _stories(ledger: Ledger, lineage: Lineage, patient: str) -> list[PatientStory]:
    objects, stories = Objects(ledger.layout), []
    commits = [m for m in ledger.history(lineage.study.scope) if m.number <= lineage.study.number]
    for cohort, version in lineage.cohorts.items():
        everyone = id_rows(version, objects)
        own = everyone[everyone["patient"].isin(spellings_of(patient, [everyone]))]
        if own.empty:
            continue
        who = {"cohort": cohort, "patient": own["patient"].iloc[0]}
        calls = [call for commit in commits if (call := _call(commit, objects, who))]
        states = [(call.subtype, call.confidence, call.how) for call in calls]
        withdrawn = withdrawn_in(ledger, version)
        used = ("samples_used", "validation_samples")
        stories.append(
            PatientStory(
                **who,
                role=lineage.roles[cohort],
                is_withdrawn=bool(withdrawn.covers(own).any()),
                call=calls[-1],
                positions=_positions(version, objects, own),
                samples_used=[row for n in used for row in _rows(lineage.study, objects, n, who)],
                exclusions=_rows(lineage.study, objects, "exclusions", who),
                path=_path(lineage.study, objects, who, calls[-1].subtype),
                votes=_rows(lineage.study, objects, "votes", who),
                history=[c for i, c in enumerate(calls) if not i or states[i] != states[i - 1]],
            )
        )
    if not stories:
        raise InputError(f'No cohort of "{lineage.name}" has that patient. Give a patient\'s id.')
    # Cohorts may share a clinical file, which then lists each other's patients.
    sampled = [s for s in stories if any(_NO_SAMPLE not in call.how for call in s.history)]
    return sampled or stories


def _rows(commit: Manifest, objects: Objects, table: str, who: dict[str, str]) -> ExplainedRows:
    if table not in commit.tables:
        return []
    frame = objects.joined([piece.hash for piece in commit.tables[table]])
    frame = frame[(frame[list(who)] == pd.Series(who)).all(axis=1)].drop(columns=list(who))
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def _path(
    commit: Manifest, objects: Objects, who: dict[str, str], subtype: str | None
) -> ExplainedRows:
    """Down to the last node of a discovery patient, and to the subtype of one who was assigned."""
    if "splits" not in commit.tables:
        return []
    splits = objects.frame(commit.tables["splits"][0].hash)
    held = {row["node"] for row in _rows(commit, objects, "memberships", who)}
    path = splits[[node in held if held else subtype in node.split("+") for node in splits["node"]]]
    path = path.dropna(subset="parent")[["node", "patients", "verdict", "p_value", "follows"]]
    return path.astype(object).where(path.notna(), None).to_dict("records")


def _call(commit: Manifest, objects: Objects, who: dict[str, str]) -> Call | None:
    """None if the commit did not use the cohort."""
    versions = [
        made.summary["version"]
        for key, made in commit.artefacts.items()
        if owner_of(key) == f"cohorts/{who['cohort']}" and key.endswith("/version")
    ]
    if not versions:
        return None
    when = commit.run, commit.time, versions[0]
    for table, how in _CALLS.items():
        for row in _rows(commit, objects, table, who):
            why = how if row["subtype"] else f"no call: {row.get('reason') or 'none was possible'}"
            return Call(*when, row["subtype"], row["confidence"], why)
    reasons = sorted({row["reason"] for row in _rows(commit, objects, "exclusions", who)})
    return Call(*when, None, None, f"left out: {'; '.join(reasons) or _NO_SAMPLE}")


def _positions(version: Manifest, objects: Objects, own: pd.DataFrame) -> ExplainedRows:
    """The rows and columns of the source files that hold the patient."""
    found = []
    for key, made in version.own.items():
        if "positions" in made.tables:
            rows = objects.frame(made.tables["positions"].hash)
            ids = own["patient" if key.endswith("/clinical") else "sample"]
            for row in rows[rows["id"].isin(ids)].to_dict("records"):
                paths = [written for written in made.sources if row["file"].startswith(written)]
                checksum = made.sources[max(paths, key=len)].checksum if paths else None
                found.append({"asset": key, **row, "checksum": checksum})
    return found
