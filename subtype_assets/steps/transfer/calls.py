"""Putting a cohort's stored views before a locked model, and its calls into a table."""

import numpy as np
import pandas as pd

from subtype_assets.ingest.locked_features import features_of, in_columns
from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.transfer.caller import Calls
from subtype_assets.methods.transfer.model import LockedModel, LockedView, Platform, spread
from subtype_assets.steps import tables
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.loading import KEY, load_patients, rows_of
from subtype_assets.store.step import Inputs
from subtype_assets.store.tables import NUMBER, SHARE, Table

ASSIGNMENT_SCORES = Table(
    "assignment_scores",
    "The share of the model's features that a patient has, a signature's risk score, and the "
    "p-value of the nearest template.",
    tables.PATIENT | {"coverage": SHARE, "risk_score": NUMBER.optional, "p_value": SHARE.optional},
    key=tables.PATIENT_KEY,
)


def load_assigned(inputs: Inputs, alias: str) -> Groups:
    """The patients of an assignments artefact; one without a call has the label -1."""
    return Groups.of(inputs.frame(alias, tables.ASSIGNMENTS))


def call_role(inputs: Inputs, model: LockedModel, role: str) -> pd.DataFrame:
    """Calls for the discovery cohorts' patients in one role, from inputs named view/VIEW/COHORT."""
    used = inputs.frame("patients", tables.SAMPLES_USED)
    used = used[used["role"] == role]
    frames = []
    for (cohort, batch), patients in load_patients(inputs, role).groupby(["cohort", "batch"]):
        delivered, routes = {}, {}
        for view in model.views:
            if inputs.has(alias := f"view/{view.delivered}/{cohort}"):
                delivered[view.delivered] = gather(inputs, alias, view, used, patients)
                routes[view.delivered] = view.route(scale_of(inputs, alias), batch)
        platform = Platform(routes)
        features = model.features(len(patients), delivered, platform)
        frames.append(call_table(patients, model, model.decide(features, platform)))
    if not frames:
        return pd.DataFrame(columns=list(tables.ASSIGNMENTS.columns | ASSIGNMENT_SCORES.columns))
    return pd.concat(frames).sort_values(KEY)


def call_table(patients: pd.DataFrame, model: LockedModel, calls: Calls) -> pd.DataFrame:
    """The columns of both ASSIGNMENTS and ASSIGNMENT_SCORES."""
    return patients[KEY].assign(
        subtype=Groups(patients, calls.labels, model.names).named(),
        confidence=calls.confidence,
        reason=[reason or None for reason in calls.reasons.tolist()],
        coverage=calls.coverage,
        risk_score=np.nan if calls.scores is None else calls.scores,
        p_value=np.nan if calls.p_values is None else calls.p_values,
    )


def gather(
    inputs: Inputs, alias: str, view: LockedView, used: pd.DataFrame, patients: pd.DataFrame
) -> Floats:
    """The patients' delivered values in the model's columns; empty for one who lacks the view."""
    used = used[used["view"] == view.delivered]
    at = rows_of(patients, used)
    if not np.any(at >= 0):
        return np.full((len(patients), view.width), np.nan, np.float32)
    rows, values = inputs.matrix(alias, tables.COHORT_VALUES)
    chosen = pd.Index(rows["sample"]).get_indexer(used["sample"].iloc[at[at >= 0]])
    offered = inputs.frame(alias, tables.COHORT_FEATURES)
    own = in_columns(features_of(view.ids), offered, values[chosen], offered["scale"][0])
    return spread(own, at >= 0)


def scale_of(inputs: Inputs, alias: str) -> str:
    return inputs.frame(alias, tables.COHORT_FEATURES)["scale"][0]
