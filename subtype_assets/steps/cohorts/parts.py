"""A cohort's parts, read from its files.

`settings` holds keys of the cohort's file. `erased` holds the tokens of erased patients.
"""

from dataclasses import replace
from typing import Any

import pandas as pd

from subtype_assets.ingest import cohort as ingest
from subtype_assets.ingest.files import Notes
from subtype_assets.ingest.questionnaire import score_view
from subtype_assets.ingest.repeated_questionnaires import read_qol_scores
from subtype_assets.ingest.visits import AT_BASELINE, LATER_DAYS, LATER_VISIT
from subtype_assets.specs.cohort import Excerpt
from subtype_assets.steps import tables
from subtype_assets.steps.cohorts.erased import Erased
from subtype_assets.store.objects import Matrix
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, ID, TEXT, Table

Gone = list[str] | None

POSITIONS = Table(
    "positions",
    "The row or column of a source file, from 1, that holds a sample or patient.",
    {"id": ID, "file": TEXT, "side": TEXT, "position": COUNT},
    is_view=False,
    is_content=False,
)


def view(inputs: Inputs, part: str, settings: Any, erased: Gone = None) -> Result:
    spec = Excerpt(**settings)
    data = ingest.read_view(spec, part, inputs.locate)
    ids = pd.DataFrame({"sample": data.samples})
    gone = Erased(inputs, spec, erased, ids, listed_in=spec.views[part].path)
    if left_out := gone.person.samples.intersection(data.samples):
        kept = [sample not in left_out for sample in data.samples]
        places = {sample: data.positions[sample] for sample in data.samples[kept]}
        data = replace(data, samples=data.samples[kept], values=data.values[kept], positions=places)
    written: dict[Table, Any] = {}
    if data.scale == "qlq_items":
        data, unanswered = score_view(data, spec.views[part].path)
        written[tables.UNANSWERED] = {"view": part, "sample": data.samples, "items": unanswered}
    if data.probes:
        written[tables.PROBES] = {"probe": list(data.probes), "feature": list(data.probes.values())}
    is_before = spec.views[part].before_treatment
    if visit := data.notes.get(LATER_VISIT, "as declared" if is_before is False else None):
        written[tables.LATER_VISIT] = [
            {"view": part, "visit": visit, "later_visit_days": data.notes.get(LATER_DAYS)}
        ]
    elif is_before or AT_BASELINE in data.notes:
        written[tables.BASELINE_VIEW] = [{"view": part}]
    features = data.features.assign(view=part, position=range(len(data.features)), scale=data.scale)
    positions = {
        "id": list(data.positions),
        "file": spec.views[part].path,
        "side": str(data.notes.get("samples in", "rows"))[:-1],
        "position": list(data.positions.values()),
    }
    rows = {"view": part, "sample": data.samples}
    summary = {"samples": len(data.samples), "features": len(features), "scale": data.scale}
    return Result(
        {
            tables.COHORT_VALUES: Matrix(pd.DataFrame(rows), data.values),
            tables.COHORT_FEATURES: features,
            POSITIONS: positions,
        }
        | written,
        summary | data.notes | gone.redact_sources(),
    )


def samples(inputs: Inputs, part: str, settings: Any, erased: Gone = None) -> Result:
    spec = Excerpt(**settings)
    ids = {
        v: inputs.frame(f"view/{v}", tables.COHORT_VALUES)["sample"] for v in inputs.under("view")
    }
    notes: Notes = {}
    table = ingest.read_samples(spec, inputs.locate, ids, notes)
    gone = Erased(inputs, spec, erased, table)
    table = gone.drop(table)
    summary = {"samples": len(table), "patients": table["patient"].nunique()} | notes
    return Result({tables.SAMPLES: table}, summary | gone.redact_sources())


def clinical(inputs: Inputs, part: str, settings: Any, erased: Gone = None) -> Result:
    spec = Excerpt(**settings)
    notes: Notes = {}
    origins: dict[str, pd.Series] = {}
    table = ingest.read_clinical(spec, inputs.locate, notes, origins)
    gone = Erased(inputs, spec, erased, table[["patient"]])
    table = gone.drop(table)
    rows = [
        pd.DataFrame({"id": ids.array, "file": file, "side": "row", "position": ids.index})
        for file, ids in origins.items()
    ]
    positions = pd.concat(rows or [pd.DataFrame({"id": []})])
    positions = positions[~positions["id"].isin(gone.person.patients)]
    summary = {"patients": len(table), "variables": table.shape[1] - 1} | notes
    return Result({tables.CLINICAL: table, POSITIONS: positions}, summary | gone.redact_sources())


def endpoints(inputs: Inputs, part: str, settings: Any, erased: Gone = None) -> Result:
    spec = Excerpt(**settings)
    notes: Notes = {}
    table = ingest.read_endpoints(spec, inputs.locate, notes)
    responses = ingest.read_binary_endpoints(spec, inputs.locate, notes)
    gone = Erased(inputs, spec, erased, table, responses)
    table, responses = gone.drop(table), gone.drop(responses)
    counts = {
        f"{endpoint}: {what}": count
        for rows, column, what in [
            (table, "is_event", "events"),
            (table[table["is_competing"]], "is_competing", "competing events"),
            (responses, "is_responder", "responders"),
        ]
        for endpoint, count in rows.groupby("endpoint")[column].sum().items()
    }
    written = {tables.ENDPOINTS: table} | ({tables.RESPONSES: responses} if len(responses) else {})
    return Result(written, counts | notes | gone.redact_sources())


def qol_scores(inputs: Inputs, part: str, settings: Any, erased: Gone = None) -> Result:
    spec = Excerpt(**settings)
    notes: Notes = {}
    table = read_qol_scores(spec, inputs.locate, notes)
    gone = Erased(inputs, spec, erased, table)
    table = gone.drop(table)
    summary = {"patients": table["patient"].nunique(), "visits": table["visit"].nunique()}
    return Result({tables.QOL_SCORES: table}, summary | notes | gone.redact_sources())


def mutations(inputs: Inputs, part: str, settings: Any, erased: Gone = None) -> Result:
    spec = Excerpt(**settings)
    notes: Notes = {}
    calls, sequenced = ingest.read_mutations(spec, inputs.locate, notes)
    gone = Erased(inputs, spec, erased, calls, sequenced)
    calls, sequenced = gone.drop(calls), gone.drop(sequenced)
    summary = {"mutations": len(calls), "sequenced": len(sequenced)} | notes | gone.redact_sources()
    return Result({tables.MUTATIONS: calls, tables.SEQUENCED: sequenced}, summary)
