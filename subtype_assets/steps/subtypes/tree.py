"""The tree of subtypes: its labels, every level, and the verdict, all from one search."""

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import one_hot
from subtype_assets.methods.hierarchy.procedure import TreeProcedure
from subtype_assets.methods.hierarchy.results import Hierarchy
from subtype_assets.methods.procedure import common_space
from subtype_assets.methods.selection.power import detectable_by_trough
from subtype_assets.steps import tables
from subtype_assets.steps.groups import placeholders
from subtype_assets.steps.loading import (
    KEY,
    load_columns,
    load_groups,
    load_preparation,
    load_prepared,
)
from subtype_assets.steps.subtypes.cohesion import SILHOUETTES
from subtype_assets.steps.subtypes.structure import (
    BORDERS,
    COMPONENTS,
    STABILITY,
    STRUCTURE,
    leading_components,
)
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, FLAG, GROUP, NUMBER, SHARE, TEXT, Table, one_of

SPLITS = Table(
    "splits",
    "A node of the tree, with the verdict on the split that made it; or a split set aside.",
    {
        "node": GROUP,
        "parent": GROUP.optional,
        "patients": COUNT,
        "verdict": one_of("gap", "stratum", "forced", "set_aside").optional,
        "p_value": SHARE.optional,
        "follows": TEXT.optional,
        "nuisance": one_of("sex", "technical", "feature").optional,
        "agreement": NUMBER.optional,
        "view": TEXT.optional,
        "depth": COUNT,
        "is_label": FLAG,
    },
    key=("node",),
)
SPLIT_HISTOGRAMS = Table(
    "split_histograms",
    "The held-out patients of one side of a node's split, in one stretch of the line between.",
    {"node": GROUP, "side": COUNT, "lower": NUMBER, "upper": NUMBER, "patients": COUNT},
)


def build(inputs: Inputs, ks: list[int], min_size: int, seed: int) -> Result:
    patients, views = load_prepared(inputs)
    factors = load_columns(inputs, "factors", patients)
    preparations = {view.name: load_preparation(inputs, view.name) for view in views}
    tree = TreeProcedure({}, ks, seed, min_size).search(views, preparations, factors)
    features = {
        view: inputs.frame(f"harmonised/{view}", tables.HARMONISED_FEATURES)["feature"]
        .iloc[how.kept]
        .tolist()
        for view, how in preparations.items()
    }
    found = Hierarchy(tree, placeholders(np.arange(len(tree.groups))).tolist(), features)
    members, confidence, verdict = found.memberships(), found.confidence(), found.verdict()
    width = detectable_by_trough(len(patients), sum(map(len, features.values())), min_size)
    counted = {"patients": len(patients), "detectable_gap": width}
    return Result(
        {
            tables.LABELS: patients.assign(
                subtype=placeholders(tree.labels), confidence=None, agreement=confidence
            ),
            tables.MEMBERSHIPS: members.join(patients, on="row"),
            SPLITS: found.splits(),
            SPLIT_HISTOGRAMS: found.histograms(),
            STRUCTURE: [dict.fromkeys(STRUCTURE.columns) | verdict | counted],
            BORDERS: found.borders(),
            tables.VOTES: pd.concat(
                patients.assign(
                    learner="tree", seed=fold, subtype=placeholders(labels), cluster=labels + 1
                )
                for fold, labels in enumerate(tree.refits(), 1)
            ),
        },
        {
            "verdict": verdict["verdict"],
            "p_value": verdict["p_value"],
            "subtypes": len(tree.groups),
            "gaps": len(tree.root.gaps),
            "smallest": len(tree.groups[-1].patients),
            "mean_confidence": confidence.mean(),
        },
    )


def build_stability(inputs: Inputs, seed: int) -> Result:
    """Each group's overlap with what the folds' searches make of it, and the patients' map."""
    groups = load_groups(inputs)
    votes = inputs.frame("labels", tables.VOTES).pivot(index=KEY, columns="seed", values="cluster")
    refits = votes.loc[pd.MultiIndex.from_frame(groups.patients)].to_numpy(np.int64).T - 1
    members = one_hot(groups.labels) > 0
    again = refits[:, :, None] == np.arange(len(groups.names))
    overlaps = (members & again).sum(axis=1) / (members | again).sum(axis=1)
    widths = inputs.frame("cohesion", SILHOUETTES).groupby("subtype")["silhouette"].mean()
    stability = {
        "subtype": groups.names,
        "jaccard": overlaps.mean(axis=0),
        "dissolved": (overlaps <= 0.5).mean(axis=0),
        "silhouette": widths.reindex(groups.names).to_numpy(),
    }
    patients, views = load_prepared(inputs)
    rows, space = common_space(views, seed)
    components, shares = leading_components(patients.iloc[rows], space.scores)
    return Result({STABILITY: stability, COMPONENTS: components}, shares)
