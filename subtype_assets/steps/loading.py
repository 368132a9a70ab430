"""Reading a step's inputs as the arrays that methods take, aligned by patient."""

import json
from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.follow_up import FollowUp, Responses
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.procedure import apply_preparations
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.views import View, Views
from subtype_assets.steps import tables
from subtype_assets.steps.groups import Groups, codes_of
from subtype_assets.store.step import Inputs
from subtype_assets.store.tables import Table

AnyFitted = TypeVar("AnyFitted", bound=Fitted)

KEY = list(tables.PATIENT_KEY)


def state_rows(**fitted: Fitted) -> list[dict[str, str]]:
    """Rows for the STATE table."""
    return [{"name": name, "json": json.dumps(part.to_state())} for name, part in fitted.items()]


def load_state(inputs: Inputs, alias: str, name: str, kind: type[AnyFitted]) -> AnyFitted:
    states = inputs.frame(alias, tables.STATE).set_index("name")["json"]
    return kind.from_state(json.loads(states[name]))


def stack(inputs: Inputs, part: str, table: Table) -> pd.DataFrame:
    """One table from those inputs named PART/COHORT that have it, with a cohort column."""
    having = [c for c in inputs.under(part) if inputs.has(f"{part}/{c}", table)]
    frames = [inputs.frame(f"{part}/{c}", table).assign(cohort=c) for c in having]
    filled = [frame for frame in frames if len(frame)]
    if not filled:
        return pd.DataFrame(columns=list({**table.columns, "cohort": None}))
    return pd.concat(filled, ignore_index=True)


def rows_of(patients: pd.DataFrame, among: pd.DataFrame) -> Ints:
    """Where each patient stands in another table of cohort and patient; -1 if nowhere."""
    if all(np.array_equal(patients[column], among[column]) for column in KEY):
        return np.arange(len(patients))
    places = {key: row for row, key in enumerate(_keys(among))}
    assert len(places) == len(among)
    return np.array([places.get(key, -1) for key in _keys(patients)], dtype=np.intp)


def _keys(table: pd.DataFrame) -> Iterator[tuple[str, ...]]:
    return zip(*(table[column].tolist() for column in KEY), strict=True)


def aligned(patients: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The other columns of `table`, with a row for each patient, missing where it has none."""
    others = table.drop(columns=KEY).reset_index(drop=True)
    return others.reindex(rows_of(patients, table)).reset_index(drop=True)


def load_groups(inputs: Inputs) -> Groups:
    return Groups.of(inputs.frame("labels", tables.LABELS))


def load_patients(inputs: Inputs, role: str = "discovery") -> pd.DataFrame:
    patients = inputs.frame("patients", tables.PATIENTS)
    return patients[patients["role"] == role].reset_index(drop=True)


def load_columns(inputs: Inputs, alias: str, patients: pd.DataFrame) -> pd.DataFrame:
    """A projection's columns for these patients; none if the study has no such projection."""
    if not inputs.has(alias):
        return pd.DataFrame(index=range(len(patients)))
    return aligned(patients, inputs.frame(alias, tables.COLUMNS))


def load_guide(inputs: Inputs, patients: pd.DataFrame) -> Ints | None:
    guide = load_columns(inputs, "guide", patients)
    return codes_of(guide.iloc[:, 0])[0] if guide.shape[1] else None


def load_follow_up(
    inputs: Inputs, patients: pd.DataFrame, endpoint: str, strata: Sequence | None = None
) -> FollowUp:
    """An endpoint, from inputs named endpoints/COHORT. `strata` default to those of `patients`."""
    rows = stack(inputs, "endpoints", tables.ENDPOINTS)
    # A cohort that is pinned to a version of 0.1.0 has no entries and no competing events.
    rows = rows.reindex(columns=[*tables.ENDPOINTS.columns, "cohort"])
    found = aligned(patients, rows[rows["endpoint"] == endpoint])
    if strata is None:
        strata = aligned(patients, load_patients(inputs))["stratum"]
    return FollowUp(
        found["time_days"].to_numpy(np.float64),
        found["is_event"].eq(True).to_numpy(bool),
        codes_of(pd.Series(strata))[0],
        found["entry_days"].to_numpy(np.float64, na_value=0),
        found["is_competing"].eq(True).to_numpy(bool),
    )


def load_responses(inputs: Inputs) -> pd.DataFrame:
    """The rows of all binary endpoints in the inputs named endpoints/COHORT."""
    return stack(inputs, "endpoints", tables.RESPONSES)


def load_response(inputs: Inputs, patients: pd.DataFrame, endpoint: str) -> Floats:
    """A binary endpoint: 1 or 0 for each patient, and NaN where it is unknown."""
    rows = load_responses(inputs)
    found = aligned(patients, rows[rows["endpoint"] == endpoint])["is_responder"]
    return found.astype("Float64").to_numpy(np.float64, na_value=np.nan)


def load_endpoint(
    inputs: Inputs, patients: pd.DataFrame, endpoint: str, strata: Sequence | None = None
) -> FollowUp:
    """As `load_follow_up`, for an endpoint of either kind: a binary one gives `Responses`."""
    follow_up = load_follow_up(inputs, patients, endpoint, strata)
    if not load_responses(inputs)["endpoint"].eq(endpoint).any():
        return follow_up
    responded = load_response(inputs, patients, endpoint)
    return Responses(np.where(np.isnan(responded), np.nan, 1), responded == 1, follow_up.strata)


def load_view(inputs: Inputs, view: str) -> tuple[pd.DataFrame, Floats, pd.DataFrame]:
    """One harmonised view: its patients, their values, and its features."""
    rows, values = inputs.matrix(f"harmonised/{view}", tables.HARMONISED_VALUES)
    return rows[KEY], values, inputs.frame(f"harmonised/{view}", tables.HARMONISED_FEATURES)


def load_harmonised(inputs: Inputs) -> tuple[pd.DataFrame, Views]:
    """The patients who have any view named harmonised/VIEW, sorted, and those views."""
    loaded = {view: load_view(inputs, view) for view in inputs.under("harmonised")}
    everyone = pd.concat([rows for rows, _, _ in loaded.values()])
    patients = everyone.drop_duplicates().sort_values(KEY, ignore_index=True)
    views = []
    for name, (rows, values, features) in loaded.items():
        is_corrected = inputs.has(f"harmonised/{name}", tables.UNCORRECTED)
        is_binary = features["scale"][0] == "binary" and not is_corrected
        views.append(View(name, values, rows_of(patients, rows) >= 0, is_binary))
    return patients, Views(views)


def load_preparation(inputs: Inputs, view: str) -> Preparation:
    return load_state(inputs, f"prepared/{view}", "preparation", Preparation)


def load_prepared(inputs: Inputs) -> tuple[pd.DataFrame, Views]:
    """As `load_harmonised`, after each view's preparation. A run computes their geometry once."""
    aliases = [
        f"{kind}/{v}" for v in inputs.under("prepared") for kind in ("harmonised", "prepared")
    ]
    return inputs.remember(_prepared, aliases)


def _prepared(inputs: Inputs) -> tuple[pd.DataFrame, Views]:
    patients, harmonised = load_harmonised(inputs)
    preparations = {view.name: load_preparation(inputs, view.name) for view in harmonised}
    return patients, apply_preparations(harmonised, preparations)
