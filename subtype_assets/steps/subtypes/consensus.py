"""Consensus labels: the ensemble's answer at each k, and the k that is chosen."""

from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.methods.procedure import choose, combine, voters_at
from subtype_assets.methods.registry import make
from subtype_assets.steps import tables
from subtype_assets.steps.groups import placeholders
from subtype_assets.steps.loading import load_guide, load_prepared
from subtype_assets.steps.subtypes.partitions import load_runs
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, GROUP, SHARE, TEXT, Table, one_of

VOTES = Table(
    "votes",
    "One run of a learner's vote for a patient, aligned to the consensus.",
    {"learner": TEXT, "seed": COUNT} | tables.PATIENT | {"subtype": GROUP.optional},
)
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
    min_size: int | None,
    seed: int,
) -> Result:
    patients, views = load_prepared(inputs)
    runs = load_runs(inputs, patients)
    voters = {k: voters_at(runs, k) for k in ks}
    found = combine(views, voters, make(ensemble, settings), load_guide(inputs, patients), seed)
    chosen_k = choose(views, found, candidates, min_size, seed)
    chosen = found[chosen_k]
    sizes = np.bincount(chosen.labels)

    votes = np.where(chosen.votes < len(sizes), chosen.votes, -1)
    seeds = [number for name in sorted(runs) for number in range(1, len(runs[name]) + 1)]
    weights = [("view", *item) for item in chosen.view_weights.items()]
    weights += [("learner", *item) for item in chosen.learner_weights.items()]
    return Result(
        {
            tables.LABELS: patients.assign(
                subtype=placeholders(chosen.labels), confidence=chosen.confidence
            ),
            tables.CANDIDATES: pd.concat(
                patients.assign(
                    k=k, cluster=at.labels + 1, confidence=at.confidence, is_chosen=k == chosen_k
                )
                for k, at in found.items()
            ),
            VOTES: pd.concat(
                patients.assign(learner=voter.learner, seed=number, subtype=placeholders(vote))
                for voter, number, vote in zip(voters[chosen_k], seeds, votes, strict=True)
            ),
            WEIGHTS: pd.DataFrame(weights, columns=list(WEIGHTS.columns)),
        },
        {
            "k": chosen_k,
            "subtypes": len(sizes),
            "smallest": sizes.min(),
            "mean_confidence": chosen.confidence.mean(),
            "reference": chosen.reference,
        },
    )
