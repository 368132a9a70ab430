"""The partitions that a study compares, as a table and back."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import NO_LABEL, Ints
from subtype_assets.steps import tables
from subtype_assets.steps.loading import KEY
from subtype_assets.store.step import Inputs
from subtype_assets.store.tables import COUNT, TEXT, Table, one_of

MethodLabels: TypeAlias = dict[tuple[str, str], Ints]  # labels by kind and name

_RERUNS = ("views", "learners", "seeds", "settings", "columns", "cohort")

METHOD = {"kind": one_of("ensemble", "learner", *_RERUNS), "method": TEXT}
COMPARED = {"cohort": TEXT} | METHOD
METHOD_LABELS = Table(
    "method_labels",
    "A patient's cluster by an ensemble, a learner's first run or a rerun.",
    METHOD | tables.PATIENT | {"cluster": COUNT.optional},
)
ENSEMBLE_LABELS = Table(
    "ensemble_labels",
    "A patient's cluster by an ensemble other than the study's.",
    METHOD_LABELS.columns,
    is_view=False,
)


def method_rows(patients: pd.DataFrame, methods: MethodLabels) -> pd.DataFrame:
    return pd.concat(
        patients.assign(kind=kind, method=name, cluster=np.where(at == NO_LABEL, np.nan, at + 1))
        for (kind, name), at in methods.items()
    )


def load_methods(
    inputs: Inputs, alias: str, table: Table = METHOD_LABELS
) -> tuple[pd.DataFrame, MethodLabels]:
    """The patients and partitions that `method_rows` was given."""
    stored = inputs.frame(alias, table)
    methods = {
        method: rows["cluster"].fillna(0).to_numpy(np.int64) - 1
        for method, rows in stored.groupby(list(METHOD), sort=False)
    }
    return stored[KEY].drop_duplicates(ignore_index=True), methods
