"""A cohort's parts, read from its files. `settings` only keys the step; `spec` holds the same."""

from typing import Any

import pandas as pd

from subtype_assets.ingest import cohort as ingest
from subtype_assets.ingest.files import Notes
from subtype_assets.ingest.questionnaire import score_view
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.steps import tables
from subtype_assets.store.objects import Matrix
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, ID, TEXT, Table

POSITIONS = Table(
    "positions",
    "The row or column of a source file, from 1, that holds a sample or patient.",
    {"id": ID, "file": TEXT, "side": TEXT, "position": COUNT},
    is_view=False,
    is_content=False,
)


def view(inputs: Inputs, part: str, settings: dict[str, Any], spec: CohortSpec) -> Result:
    data = ingest.read_view(spec, part, inputs.locate)
    written: dict[Table, Any] = {}
    if data.scale == "qlq_items":
        data, unanswered = score_view(data, spec.views[part].path)
        written[tables.UNANSWERED] = {"view": part, "sample": data.samples, "items": unanswered}
    features = data.features.assign(view=part, position=range(len(data.features)), scale=data.scale)
    positions = {
        "id": list(data.positions),
        "file": spec.views[part].path,
        "side": str(data.notes.get("samples in", "rows"))[:-1],
        "position": list(data.positions.values()),
    }
    rows = {"view": part, "sample": data.samples}
    return Result(
        {
            tables.COHORT_VALUES: Matrix(pd.DataFrame(rows), data.values),
            tables.COHORT_FEATURES: features,
            POSITIONS: positions,
        }
        | written,
        {"samples": len(data.samples), "features": len(features), "scale": data.scale} | data.notes,
    )


def samples(inputs: Inputs, part: str, settings: dict[str, Any], spec: CohortSpec) -> Result:
    ids = {
        v: inputs.frame(f"view/{v}", tables.COHORT_VALUES)["sample"] for v in inputs.under("view")
    }
    table = ingest.read_samples(spec, inputs.locate, ids)
    summary = {"samples": len(table), "patients": table["patient"].nunique()}
    return Result({tables.SAMPLES: table}, summary)


def clinical(inputs: Inputs, part: str, settings: dict[str, Any], spec: CohortSpec) -> Result:
    table = ingest.read_clinical(spec, inputs.locate)
    positions = [
        {"id": patient, "file": file, "side": "row", "position": row}
        for file, rows in ingest.clinical_positions(spec, inputs.locate).items()
        for patient, row in rows.items()
    ]
    summary = {"patients": len(table), "variables": table.shape[1] - 1}
    return Result({tables.CLINICAL: table, POSITIONS: positions}, summary)


def endpoints(inputs: Inputs, part: str, settings: dict[str, Any], spec: CohortSpec) -> Result:
    notes: Notes = {}
    table = ingest.read_endpoints(spec, inputs.locate, notes)
    events = table.groupby("endpoint")["is_event"].sum()
    return Result({tables.ENDPOINTS: table}, {f"{e}: events": n for e, n in events.items()} | notes)


def mutations(inputs: Inputs, part: str, settings: dict[str, Any], spec: CohortSpec) -> Result:
    notes: Notes = {}
    calls, sequenced = ingest.read_mutations(spec, inputs.locate, notes)
    summary = {"mutations": len(calls), "sequenced": len(sequenced)} | notes
    return Result({tables.MUTATIONS: calls, tables.SEQUENCED: sequenced}, summary)
