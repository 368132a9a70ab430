"""What the tests of features are adjusted for, as the columns of a linear model."""

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.survival.terms import complete_cases, is_factor
from subtype_assets.steps import tables
from subtype_assets.steps.data.columns import project, sample_variables
from subtype_assets.steps.loading import KEY, aligned, load_patients
from subtype_assets.store.step import Inputs, Result

BATCH = "batch"

_MOST_COLUMNS = 100


def build(inputs: Inputs, columns: list[str], factors: list[str]) -> Result:
    """`batch` is the cohorts' declared one, divided further by any column of that name.

    It and `factors` are groupings even if their levels are numbers.
    """
    patients = load_patients(inputs)
    held = {n.lower() for c in patients["cohort"].unique() for n in sample_variables(inputs, c)}
    asked = list({name.lower(): name for name in columns}.values())
    named = [name for name in asked if name.lower() != BATCH or BATCH in held]
    frame = aligned(patients, project(inputs, named, "adjust_for").tables[tables.COLUMNS])
    frame = frame.rename(columns=lambda name: BATCH if name.lower() == BATCH else name)
    for name in frame.columns[frame.columns.str.lower().isin([BATCH, *map(str.lower, factors)])]:
        frame[name] = frame[name].astype("string")
    if BATCH in map(str.lower, asked):
        own = frame[BATCH].fillna("") if BATCH in frame else ""
        frame[BATCH] = patients[BATCH] + "/" + own
    frame = frame[complete_cases(frame)]
    levels = {name: int(frame[name].nunique()) for name in frame if is_factor(frame[name])}
    width = sum(levels.get(name, 2) - 1 for name in frame)
    if len(frame) < len(patients) / 2:
        raise InputError(
            f"Only {len(frame)} of {len(patients)} patients have every column of `adjust_for`. "
            "Remove the one that is most often missing."
        )
    if width > min(_MOST_COLUMNS, len(frame) / 2):
        raise InputError(
            f"`adjust_for` makes {width} terms, and {len(frame)} patients allow "
            f"{min(_MOST_COLUMNS, len(frame) // 2)}. Remove a column, or `group` its levels."
        )
    terms = [f"{name} ({levels[name]} levels)" if name in levels else name for name in frame]
    warnings = [
        f'`adjust_for`: "{name}" is the same in every patient, so it adjusts nothing.'
        for name in frame
        if frame[name].nunique() < 2
    ]
    summary = {"terms": terms, "patients": len(frame), "left_out": len(patients) - len(frame)}
    return Result(
        {tables.COLUMNS: patients[KEY].join(frame, how="inner")}, summary | {"warnings": warnings}
    )


def load_adjustment(inputs: Inputs, patients: pd.DataFrame) -> tuple[Floats, bool]:
    """These patients' covariates, NaN for one who lacks any; and whether batch is among them."""
    frame = inputs.frame("adjust_for", tables.COLUMNS)
    design = pd.get_dummies(frame.drop(columns=KEY), dtype=float).astype(float)
    design = design.set_axis(range(design.shape[1]), axis=1)
    return aligned(patients, frame[KEY].join(design)).to_numpy(np.float64), BATCH in frame
