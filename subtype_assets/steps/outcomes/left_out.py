"""What each endpoint is in a study, and the patients whom it lacks."""

from typing import Any

import pandas as pd

from subtype_assets.steps import tables
from subtype_assets.steps.loading import KEY, load_responses, stack
from subtype_assets.steps.transfer.validation_patients import VALIDATION_SAMPLES
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import AMOUNT, COUNT, FLAG, ID, TEXT, Table
from subtype_assets.units import DAYS

ENDPOINT_EXCLUSIONS = Table(
    "endpoint_exclusions",
    "A patient of the study who is left out of one endpoint.",
    {"cohort": TEXT, "sample": ID, "patient": ID, "endpoint": TEXT, "reason": TEXT},
)
STUDY_ENDPOINTS = Table(
    "study_endpoints",
    "An endpoint in one cohort of the study: how it is defined, and what its patients hold.",
    {"cohort": TEXT, "endpoint": TEXT, "is_response": FLAG}
    | {"landmark_days": AMOUNT.optional, "cutoff": TEXT.optional, "is_blank_counted": FLAG}
    | dict.fromkeys(("patients", "left_out", "late_entries", "competing_events"), COUNT),
)


def build(inputs: Inputs, endpoints: dict[str, list[dict[str, Any]]]) -> Result:
    """`endpoints` gives, for each cohort, the definitions of the study's endpoints that it has."""
    used = stack(inputs, "validation_samples", VALIDATION_SAMPLES)
    if "patients" in inputs.artefacts:
        own = inputs.frame("patients", tables.SAMPLES_USED)
        used = pd.concat([own, used]) if len(used) else own
    used = used.loc[used["role"] != "reference", [*KEY, "sample"]]
    patients = used.sort_values(list(used)).drop_duplicates(KEY)
    times, responses = stack(inputs, "endpoints", tables.ENDPOINTS), load_responses(inputs)
    times = times.reindex(columns=[*tables.ENDPOINTS.columns, "cohort"])
    lacking, described = [], []
    for cohort, definitions in endpoints.items():
        everyone = patients[patients["cohort"] == cohort]
        for own in definitions:
            name = own["name"]
            timed, binary = (
                rows[rows["endpoint"].eq(name) & rows["cohort"].eq(cohort)]
                for rows in (times, responses)
            )
            is_held = everyone["patient"].isin([*timed["patient"], *binary["patient"]])
            timed = timed[timed["patient"].isin(everyone["patient"])]
            reason = "no response recorded" if len(binary) else _why(own, timed)
            reason = f"left out of {name}: {reason}"
            lacking += everyone[~is_held].assign(endpoint=name, reason=reason).to_dict("records")
            landmark = own.get("landmark") and own["landmark"] * DAYS[own["unit"] or "days"]
            described.append(
                {"cohort": cohort, "endpoint": name, "is_response": len(binary) > 0}
                | {"landmark_days": landmark, "cutoff": own.get("cutoff")}
                | {"is_blank_counted": own.get("blank") == "non_responder"}
                | {"patients": is_held.sum(), "left_out": (~is_held).sum()}
                | {"late_entries": timed["entry_days"].gt(0).sum()}
                | {"competing_events": timed["is_competing"].eq(True).sum()}
            )
    written = {ENDPOINT_EXCLUSIONS: lacking, STUDY_ENDPOINTS: described}
    return Result(written, {"left_out": len(lacking)})


def _why(definition: dict[str, Any], times: pd.DataFrame) -> str:
    causes = {
        "no usable time or status": True,
        "not followed past entry": times["entry_days"].gt(0).any(),
        "not followed past the landmark": definition.get("landmark"),
        "not started by the cut-off": definition.get("cutoff"),
    }
    return ", or ".join(cause for cause, may_hold in causes.items() if may_hold)
