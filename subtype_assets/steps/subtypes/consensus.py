"""Consensus labels: the ensemble's answer at each k, and the k that is chosen."""

from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL
from subtype_assets.methods.procedure import ConsensusProcedure
from subtype_assets.methods.registry import make
from subtype_assets.steps import tables
from subtype_assets.steps.groups import placeholders
from subtype_assets.steps.loading import load_guide, load_prepared
from subtype_assets.steps.subtypes.partitions import load_runs
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import SHARE, TEXT, Table, one_of

WEIGHTS = Table(
    "ensemble_weights",
    "The weight that the ensemble learned for a view or a learner.",
    {"kind": one_of("view", "learner"), "name": TEXT, "weight": SHARE},
)


def build(
    inputs: Inputs,
    ensemble: str,
    settings: dict[str, Any],
    ks: list[int],
    candidates: list[int],
    learners: dict[str, dict[str, Any]],
    seeds: int,
    min_size: int | None,
    seed: int,
) -> Result:
    patients, views = load_prepared(inputs)
    if min_size and len(patients) < 2 * min_size:
        raise InputError(
            f"{len(patients)} patients cannot make two subtypes of {min_size}. "
            "Lower `min_subtype_size`."
        )
    runs = load_runs(inputs, patients)
    made = {
        name: make(own.get("method", name), {key: own[key] for key in own if key != "method"})
        for name, own in learners.items()
    }
    procedure = ConsensusProcedure({}, made, make(ensemble, settings), ks, seeds, seed, min_size)
    found = procedure.conclude(views, runs, load_guide(inputs, patients), candidates)
    chosen = found.consensus[found.k]
    sizes = np.bincount(chosen.labels)

    votes = np.where(chosen.votes < len(sizes), chosen.votes, -1)
    numbers = [number for name in sorted(runs) for number in range(1, len(runs[name]) + 1)]
    weights = [("view", *item) for item in chosen.view_weights.items()]
    weights += [("learner", *item) for item in chosen.learner_weights.items()]
    return Result(
        {
            tables.LABELS: patients.assign(
                subtype=placeholders(chosen.labels), confidence=None, agreement=chosen.confidence
            ),
            tables.CANDIDATES: pd.concat(
                patients.assign(
                    k=k, cluster=at.labels + 1, agreement=at.confidence, is_chosen=k == found.k
                )
                for k, at in found.consensus.items()
            ),
            tables.VOTES: pd.concat(
                patients.assign(
                    learner=voter.learner,
                    seed=number,
                    subtype=placeholders(vote),
                    cluster=np.where(voter.labels == NO_LABEL, np.nan, voter.labels + 1),
                )
                for voter, number, vote in zip(found.voters, numbers, votes, strict=True)
            ),
            WEIGHTS: pd.DataFrame(weights, columns=list(WEIGHTS.columns)),
        },
        {
            "k": found.k,
            "subtypes": len(sizes),
            "smallest": sizes.min(),
            "least_size": found.least,
            "set_aside": found.set_aside,
            "too_few": found.too_few,
            "k_chosen_by": next(iter(made)) if procedure.own_k(views, runs, candidates) else None,
            "departures": sorted(
                {own.departures(len(views)) or "" for own in made.values()} - {""}
            ),
            "mean_confidence": chosen.confidence.mean(),
            "reference": chosen.reference,
        },
    )
