"""The verdict on whether subtypes exist, and the evidence around it."""

from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.ensembles.least_size import outlying
from subtype_assets.methods.hierarchy.factors import SEX, groupings
from subtype_assets.methods.procedure import common_space
from subtype_assets.methods.selection.choice import compare_k
from subtype_assets.methods.selection.indices import silhouettes
from subtype_assets.methods.selection.power import detectable_by_dip
from subtype_assets.methods.selection.stability import bootstrap_stability
from subtype_assets.methods.selection.verdict import judge_against
from subtype_assets.steps import tables
from subtype_assets.steps.groups import placeholder, placeholders
from subtype_assets.steps.loading import (
    KEY,
    load_columns,
    load_prepared,
)
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, FLAG, GROUP, NUMBER, SHARE, TEXT, Table, one_of

STRUCTURE = Table(
    "structure",
    "The study's verdict. `p_value` is the held-out gap test's.",
    {
        "p_value": SHARE.optional,
        "verdict": one_of("subtypes", "no_evidence", "follows_batch"),
        "gaussian_statistic": NUMBER.optional,
        "gaussian_p_value": SHARE.optional,
        "batch_factor": TEXT.optional,
        "batch_association": SHARE.optional,
        "batch_p_value": SHARE.optional,
        "patients": COUNT,
        "detectable_gap": NUMBER.optional,
    },
)
BORDERS = Table(
    "borders",
    "Two subtypes, and whether a gap in the data lies between them.",
    {"subtype": GROUP, "other": GROUP, "p_value": SHARE.optional, "is_gap": FLAG},
)
STABILITY = Table(
    "stability",
    "How well a subtype is found again in resamples or folds, and its mean silhouette.",
    {
        "subtype": GROUP,
        "jaccard": SHARE.optional,
        "dissolved": SHARE.optional,
        "silhouette": NUMBER.optional,
    },
)
K_INDICES = Table(
    "k_indices",
    "The indices of the consensus at one k.",
    {"k": COUNT, "is_chosen": FLAG, "smallest": COUNT, "silhouette": NUMBER.optional},
    is_open=True,
)
COMPONENTS = Table(
    "components",
    "A patient's first two principal scores in the features that were clustered.",
    tables.PATIENT | {"pc1": NUMBER, "pc2": NUMBER},
)


def build(inputs: Inputs, seed: int) -> Result:
    patients, views = load_prepared(inputs)
    rows, space = common_space(views, seed)
    is_voted = inputs.frame("labels", tables.VOTES).groupby(KEY)["cluster"].count() > 0
    is_aside = ~is_voted.loc[pd.MultiIndex.from_frame(patients[KEY])].to_numpy()[rows]
    judged = np.flatnonzero(~outlying(space.scores, is_aside))
    rows, space = rows[judged], space.subset(judged)
    candidates = inputs.frame("labels", tables.CANDIDATES)
    partitions = {k: at["cluster"].to_numpy()[rows] - 1 for k, at in candidates.groupby("k")}
    chosen_k = int(candidates.loc[candidates["is_chosen"], "k"].iloc[0])
    labels, scores = partitions[chosen_k], space.scores

    power = {"detectable_gap": detectable_by_dip(*space.values.shape)}
    technical = load_columns(inputs, "factors", patients).drop(columns=SEX, errors="ignore")
    batches = {name: own[rows] for name in technical for own in groupings(technical[name])[:1]}
    factor, verdict = judge_against(scores, labels, batches, seed, values=space.values)
    stability = bootstrap_stability(scores, labels, seed)
    widths = pd.Series(silhouettes(scores, {chosen_k: labels})[chosen_k]).groupby(labels)
    indices = compare_k(scores, partitions, seed)
    present = np.arange(len(stability.jaccard))
    components, shares = leading_components(patients.iloc[rows], scores)
    return Result(
        {
            STRUCTURE: [vars(verdict) | {"batch_factor": factor, "patients": len(rows)} | power],
            BORDERS: [
                vars(b) | {"subtype": placeholder(b.first), "other": placeholder(b.second)}
                for b in verdict.borders
            ],
            STABILITY: vars(stability)
            | {"subtype": placeholders(present), "silhouette": widths.mean().reindex(present)},
            K_INDICES: indices.assign(is_chosen=indices["k"] == chosen_k),
            COMPONENTS: components,
        },
        {"verdict": verdict.verdict, "p_value": verdict.p_value} | shares,
    )


def leading_components(
    patients: pd.DataFrame, scores: Floats
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table COMPONENTS, and each component's share of the variance."""
    leading = np.pad(scores[:, :2], ((0, 0), (0, 1)))
    shares = (leading**2).sum(axis=0) / (scores**2).sum()
    table = patients.assign(pc1=leading[:, 0], pc2=leading[:, 1])
    return table, {"pc1_share": shares[0], "pc2_share": shares[1]}
