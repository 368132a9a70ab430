"""The patients of a study whom an endpoint lacks."""

import pandas as pd

from subtype_assets.steps import tables
from subtype_assets.steps.loading import KEY, stack
from subtype_assets.steps.transfer.validation_patients import VALIDATION_SAMPLES
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import ID, TEXT, Table

ENDPOINT_EXCLUSIONS = Table(
    "endpoint_exclusions",
    "A patient of the study who is left out of one endpoint.",
    {"cohort": TEXT, "sample": ID, "patient": ID, "endpoint": TEXT, "reason": TEXT},
)


def build(inputs: Inputs, endpoints: dict[str, list[str]]) -> Result:
    """`endpoints` gives, for each cohort, those of the study's endpoints that it declares."""
    used = stack(inputs, "validation_samples", VALIDATION_SAMPLES)
    if "patients" in inputs.artefacts:
        own = inputs.frame("patients", tables.SAMPLES_USED)
        used = pd.concat([own, used]) if len(used) else own
    used = used.loc[used["role"] != "reference", [*KEY, "sample"]]
    patients = used.sort_values(list(used)).drop_duplicates(KEY)
    pairs = [(cohort, name) for cohort, names in endpoints.items() for name in names]
    wanted = patients.merge(pd.DataFrame(pairs, columns=["cohort", "endpoint"]))
    rows = wanted.merge(stack(inputs, "endpoints", tables.ENDPOINTS), how="left")
    rows = rows[rows["time_days"].isna()]
    reasons = [f"left out of {name}: no usable time or status" for name in rows["endpoint"]]
    return Result({ENDPOINT_EXCLUSIONS: rows.assign(reason=reasons)}, {"left_out": len(rows)})
