"""Naming a study's subtypes, and publishing all of its tables at once."""

from typing import Any

import pandas as pd

from subtype_assets.audit.plans.deviations import deviations, locks_of
from subtype_assets.audit.plans.plan import Plan
from subtype_assets.report.changes import compare_studies
from subtype_assets.report.findings.record import FINDINGS, plain_lines
from subtype_assets.report.findings.study import findings_of
from subtype_assets.report.results import Results
from subtype_assets.steps import tables
from subtype_assets.steps.cohorts.version import COHORT_VERSION, COHORT_WARNINGS, warnings_of
from subtype_assets.steps.definition import definition_rows
from subtype_assets.steps.groups import put_names
from subtype_assets.steps.loading import aligned, stack
from subtype_assets.steps.names import choose_names, given_names, with_names
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, TEXT, Table, one_of, redeclare

STUDY_COHORTS = Table(
    "study_cohorts",
    "The version of a cohort that the study's results rest on.",
    {"cohort": TEXT, "role": one_of("discovery", "validation"), "version": COUNT},
)
SKIPPED = Table(
    "skipped", "An analysis that the data do not allow.", {"analysis": TEXT, "needs": TEXT}
)
DATA_WARNINGS = Table(
    "data_warnings",
    "Something unusual in a cohort's files or, with no cohort, in the data that the study joined.",
    {"cohort": TEXT.optional, "warning": TEXT},
)
CHANGES = Table(
    "changes",
    "A way in which the results differ from the study's previous ones.",
    {"kind": TEXT, "what": TEXT, "before": TEXT.optional, "after": TEXT.optional},
    is_open=True,
)
LOCKS = Table(
    "locks",
    "A release whose plan binds the study: one of its own, or of the study that it validates.",
    {"release": TEXT, "locked_at": TEXT},
)
DEVIATIONS = Table(
    "deviations",
    "A setting of the study, or of one of its cohorts, that changed after a release had locked it.",
    {"cohort": TEXT.optional}
    | dict.fromkeys(("setting", "before", "after", "text", "locked_in"), TEXT)
    | {"released_in": TEXT.optional},
)


def build(
    inputs: Inputs,
    study: str,
    definition: dict[str, Any],
    roles: dict[str, str],
    skipped: dict[str, str],
    endpoints: list[str],
    cohorts: dict[str, Any],
) -> Result:
    """`cohorts` holds the settings of each, by scope; also of those that were left unread."""
    others = "version/", "released/"
    own = {key: made for key, made in inputs.artefacts.items() if not key.startswith(others)}
    unnamed = Results(study, inputs.objects, own)
    names, sizes = _names(inputs, unnamed)
    asked = unnamed.summary("model").get("given_names", {}) | definition["names"]
    shown, warnings = given_names(asked, names.values())
    skipped = skipped | ({"Names": " ".join(warnings)} if warnings else {})
    versions = stack(inputs, "version", COHORT_VERSION)[["cohort", "version"]]
    final: dict[Table, pd.DataFrame] = {
        tables.SUBTYPES: pd.DataFrame(
            [(name, group, sizes[group]) for group, name in names.items()],
            columns=list(tables.SUBTYPES.columns),
        ),
        STUDY_COHORTS: versions.assign(role=versions["cohort"].map(roles)),
        SKIPPED: pd.DataFrame(skipped.items(), columns=list(SKIPPED.columns)),
        DATA_WARNINGS: _data_warnings(inputs, warnings_of(own.values())),
        tables.DEFINITION: definition_rows(inputs, definition, cohorts),
    }
    numbers = dict(versions.to_numpy().tolist())
    plan = Plan.gather(study, definition, cohorts, roles, numbers, endpoints, own)
    final |= _against_locks(inputs, plan)

    def add(table: Table, frame: pd.DataFrame, given: dict[str, pd.Series]) -> None:
        table, frame = with_names(table, frame, given) if shown else (table, frame)
        final[table] = frame

    subtypes = final.pop(tables.SUBTYPES)
    add(tables.SUBTYPES, subtypes, {"subtype": subtypes["subtype"].map(shown)})
    spelled = {group: shown.get(letter, letter) for group, letter in names.items()}
    grouped = {n: t for made in own.values() for n, t in made.tables.items() if t.groups}
    for name, stored in grouped.items():
        frame = unnamed.table(name)
        if name == tables.LABELS.name and unnamed.has(tables.LABEL_CONFIDENCE.name):
            found = aligned(frame, unnamed.table(tables.LABEL_CONFIDENCE.name))
            frame = frame.assign(confidence=found["confidence"])
        named = {column: put_names(frame[column], names) for column in stored.groups}
        given = {column: put_names(frame[column], spelled) for column in stored.groups if shown}
        add(redeclare(name, stored), frame.assign(**named), given)

    def so_far() -> Results:
        return Results(study, inputs.objects, own, {t.name: frame for t, frame in final.items()})

    if inputs.history and inputs.objects.is_whole(inputs.history[-1]):
        previous = Results.committed(inputs.history[-1], inputs.objects, for_calls=True)
        final[CHANGES] = compare_studies(previous, so_far())
    found = findings_of(so_far().shown())
    letters = found["subtype"].replace({name: letter for letter, name in shown.items()})
    add(FINDINGS, found.assign(subtype=letters), {"subtype": found["subtype"]})
    summary = {"title": definition["title"] or study, "names": names}
    summary |= {"has_classes": True} if "classes" in unnamed.summary("labels") else {}
    summary |= {"given_names": shown, "warnings": warnings} if asked else {}
    return Result(final, summary | {"findings": plain_lines(found)})


def _data_warnings(inputs: Inputs, own: list[str]) -> pd.DataFrame:
    rows: list[tuple[str | None, str]] = [
        (cohort, text)
        for cohort in inputs.under("version")
        if inputs.has(f"version/{cohort}", COHORT_WARNINGS)
        for text in inputs.frame(f"version/{cohort}", COHORT_WARNINGS)["warning"]
    ]
    return pd.DataFrame(rows + [(None, text) for text in own], columns=list(DATA_WARNINGS.columns))


def _against_locks(inputs: Inputs, plan: Plan) -> dict[Table, pd.DataFrame]:
    if not (locks := locks_of(plan, inputs.releases)):
        return {}
    rows = [
        {"cohort": found.setting.cohort or None, "setting": found.setting.key, "text": found.text}
        | dict(zip(("before", "after"), found.values, strict=True))
        | {"locked_in": found.locked_in, "released_in": found.released_in}
        for found in deviations(inputs.objects.layout, plan, locks, inputs.history)
    ]
    times = [(lock.name, lock.entry["time"]) for lock in locks]
    return {
        LOCKS: pd.DataFrame(times, columns=list(LOCKS.columns)),
        DEVIATIONS: pd.DataFrame(rows, columns=list(DEVIATIONS.columns)),
    }


def _names(inputs: Inputs, unnamed: Results) -> tuple[dict[str, str], dict[str, int]]:
    """Each group's name and size. A study of a release has the release's, from its model step."""
    if inputs.has("labels"):
        labels = unnamed.table("labels")
        names = unnamed.summary("labels").get("classes")
        names = names or choose_names(labels, inputs.history, inputs.objects)
        return names, labels["subtype"].value_counts().to_dict()
    released = unnamed.summary("model")
    return released["names"], released["sizes"]
