"""Naming a study's subtypes, and publishing all of its tables at once."""

import json
from typing import Any

import pandas as pd

from subtype_assets.report.changes import compare_studies
from subtype_assets.report.findings.record import FINDINGS, plain_lines
from subtype_assets.report.findings.study import findings_of
from subtype_assets.report.results import Results
from subtype_assets.steps import tables
from subtype_assets.steps.cohorts.version import COHORT_VERSION
from subtype_assets.steps.groups import put_names
from subtype_assets.steps.loading import aligned, stack
from subtype_assets.steps.names import choose_names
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
CHANGES = Table(
    "changes",
    "A way in which the results differ from the study's previous ones.",
    {"kind": TEXT, "what": TEXT, "before": TEXT.optional, "after": TEXT.optional},
    is_open=True,
)


def build(
    inputs: Inputs,
    study: str,
    definition: dict[str, Any],
    roles: dict[str, str],
    skipped: dict[str, str],
) -> Result:
    own = {key: made for key, made in inputs.artefacts.items() if not key.startswith("version/")}
    unnamed = Results(study, inputs.objects, own)
    names, sizes = _names(inputs, unnamed)
    versions = stack(inputs, "version", COHORT_VERSION)[["cohort", "version"]]
    final: dict[Table, pd.DataFrame] = {
        tables.SUBTYPES: pd.DataFrame(
            [(name, group, sizes[group]) for group, name in names.items()],
            columns=list(tables.SUBTYPES.columns),
        ),
        STUDY_COHORTS: versions.assign(role=versions["cohort"].map(roles)),
        SKIPPED: pd.DataFrame(skipped.items(), columns=list(SKIPPED.columns)),
        tables.DEFINITION: pd.DataFrame({"json": [json.dumps(definition)]}),
    }
    grouped = {n: t for made in own.values() for n, t in made.tables.items() if t.groups}
    for name, stored in grouped.items():
        frame = unnamed.table(name)
        if name == tables.LABELS.name and unnamed.has(tables.LABEL_CONFIDENCE.name):
            found = aligned(frame, unnamed.table(tables.LABEL_CONFIDENCE.name))
            frame = frame.assign(confidence=found["confidence"])
        named = {column: put_names(frame[column], names) for column in stored.groups}
        final[redeclare(name, stored)] = frame.assign(**named)

    def so_far() -> Results:
        return Results(study, inputs.objects, own, {t.name: frame for t, frame in final.items()})

    if inputs.history and inputs.objects.is_whole(inputs.history[-1]):
        previous = Results.committed(inputs.history[-1], inputs.objects)
        final[CHANGES] = compare_studies(previous, so_far())
    final[FINDINGS] = findings_of(so_far())
    summary = {"title": definition["title"] or study, "names": names}
    return Result(final, summary | {"findings": plain_lines(final[FINDINGS])})


def _names(inputs: Inputs, unnamed: Results) -> tuple[dict[str, str], dict[str, int]]:
    """Each group's name and size. A study of a release has the release's, from its model step."""
    if inputs.has("labels"):
        labels = unnamed.table("labels")
        names = choose_names(labels, inputs.history, inputs.objects)
        return names, labels["subtype"].value_counts().to_dict()
    released = unnamed.summary("model")
    return released["names"], released["sizes"]
