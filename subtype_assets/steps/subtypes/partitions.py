"""Base partitions: a learner's runs, or labels that the user brings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL
from subtype_assets.methods.learners.base import Partitions
from subtype_assets.methods.procedure import partition
from subtype_assets.methods.registry import make
from subtype_assets.steps import tables
from subtype_assets.steps.loading import load_prepared, rows_of
from subtype_assets.store.step import Inputs, Result


def build(
    inputs: Inputs,
    name: str,
    method: str,
    settings: dict[str, Any],
    ks: list[int],
    seeds: int,
    seed: int,
) -> Result:
    patients, views = load_prepared(inputs)
    try:
        runs = partition(views, make(method, settings), ks, seeds, seed)
    except InputError as error:
        raise InputError(
            f'the learner "{name}" failed: {error} The other learners\' results are kept, and no '
            "consensus forms until it succeeds or is dropped from `learners`."
        ) from None
    return as_result(name, patients, runs)


def as_result(name: str, patients: pd.DataFrame, runs: Sequence[Partitions]) -> Result:
    n, cases = len(patients), [(at, k) for at, run in enumerate(runs) for k in run.labels]
    labels = np.concatenate([runs[at].labels[k] for at, k in cases])
    rows = patients.take(np.tile(np.arange(n), len(cases))).assign(
        learner=name,
        seed=np.repeat([at + 1 for at, _ in cases], n),
        k=np.repeat([k for _, k in cases], n),
        cluster=np.where(labels == NO_LABEL, np.nan, labels + 1),
        is_fitted=np.concatenate([runs[at].is_fitted for at, _ in cases]),
    )
    summary = {"runs": len(runs), "patients": len(patients), "fitted": runs[0].is_fitted.sum()}
    return Result({tables.BASE_PARTITIONS: rows}, summary)


def load_runs(inputs: Inputs, patients: pd.DataFrame) -> dict[str, list[Partitions]]:
    """What `as_result` stored, for every input named base_partitions/LEARNER."""
    runs: dict[str, list[Partitions]] = {}
    n = len(patients)
    for name in inputs.under("base_partitions"):
        stored = inputs.frame(f"base_partitions/{name}", tables.BASE_PARTITIONS)
        assert np.array_equal(rows_of(stored[:n], patients), np.arange(n))
        runs[name] = [
            Partitions(
                {k: at["cluster"].fillna(0).to_numpy(np.int64) - 1 for k, at in run.groupby("k")},
                run["is_fitted"].to_numpy(bool)[:n],
            )
            for _, run in stored.groupby("seed")
        ]
    return runs
