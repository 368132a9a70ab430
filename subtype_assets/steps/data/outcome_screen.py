"""The check that nothing which shapes the labels repeats an outcome.

It reads outcomes, so the labels must not depend on it. Only publishing does.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.checks.outcomes import find_copy
from subtype_assets.steps import tables
from subtype_assets.steps.data.columns import pick
from subtype_assets.steps.loading import KEY, aligned, load_columns
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, TEXT, Table

_FOLLOW_UP = ("is_event", "time_days")
_GROUPINGS = {
    "guide": 'the guide "{}" has nearly the same values as {}, and would steer the subtypes. Name '
    "it under `compare_with` instead.",
    "classes": 'the `classes` "{}" have nearly the same values as {}, so they are no subtypes. '
    "Name another column.",
}

OUTCOME_SCREEN = Table(
    "outcome_screen",
    "A view of a cohort in which no feature repeats an outcome.",
    {"cohort": TEXT, "view": TEXT, "features": COUNT},
    is_view=False,
)


def build(inputs: Inputs, responses: dict[str, str]) -> Result:
    """`responses` names the clinical column of each cohort that has a response to treatment."""
    used = inputs.frame("patients", tables.SAMPLES_USED)
    checked = []
    for (view, cohort), own in used[used["role"] == "discovery"].groupby(["view", "cohort"]):
        if not inputs.has(alias := f"view/{view}/{cohort}"):
            continue
        rows, values = inputs.matrix(alias, tables.COHORT_VALUES)
        names = inputs.frame(alias, tables.COHORT_FEATURES)["feature"]
        at = pd.Index(rows["sample"]).get_indexer(own["sample"])
        groupings = {key: load_columns(inputs, key, own[KEY]) for key in _GROUPINGS}
        for what, outcome in _outcomes(inputs, cohort, own[KEY], responses.get(cohort)):
            of_samples = np.full(len(rows), np.nan)
            of_samples[at] = outcome
            if (column := find_copy(values, of_samples)) is not None:
                raise InputError(
                    f'In the view "{view}" of "{cohort}", "{names[column].partition("=")[0]}" has '
                    f"nearly the same values as {what}. An outcome must not shape subtypes. "
                    "Remove it from the file, or list only baseline features under `columns`."
                )
            for key, given in groupings.items():
                if given.size and _repeats(given, outcome):
                    raise InputError(
                        f'In "{cohort}", ' + _GROUPINGS[key].format(given.columns[0], what)
                    )
        checked.append({"cohort": cohort, "view": view, "features": len(names)})
    return Result({OUTCOME_SCREEN: checked}, {"views": len(checked)})


def _repeats(grouping: pd.DataFrame, outcome: Floats) -> bool:
    levels = pd.get_dummies(grouping.astype("string")).to_numpy(np.float32)
    return bool(levels.size) and find_copy(levels, outcome) is not None


def _outcomes(
    inputs: Inputs, cohort: str, patients: pd.DataFrame, response: str | None
) -> Iterator[tuple[str, Floats]]:
    """Each outcome in words, and its value for each patient."""
    if inputs.has(alias := f"endpoints/{cohort}"):
        for name, rows in inputs.frame(alias, tables.ENDPOINTS).groupby("endpoint"):
            found = aligned(patients, rows.assign(cohort=cohort))
            event, time = (found[c].to_numpy(float, na_value=np.nan) for c in _FOLLOW_UP)
            yield f'the event of "{name}"', event
            yield f'the time of "{name}"', time
            yield f'the time to the event of "{name}"', np.where(event == 1, time, np.nan)
    if inputs.has(alias, tables.RESPONSES):
        for name, rows in inputs.frame(alias, tables.RESPONSES).groupby("endpoint"):
            responded = aligned(patients, rows.assign(cohort=cohort))["is_responder"]
            yield f'the response "{name}"', responded.to_numpy(float, na_value=np.nan)
    if response:
        clinical = inputs.frame(f"clinical/{cohort}", tables.CLINICAL).set_index("patient")
        levels = pick(clinical, [response]).reindex(patients["patient"])
        for _, codes in levels.items():
            for level in codes.dropna().unique():
                flags = codes.eq(level).astype("Float64").where(codes.notna())
                yield f'the response "{response}"', flags.to_numpy(float, na_value=np.nan)
