"""How the subtypes line up with known classes: the guide, and those of `compare_with`."""

import numpy as np
import pandas as pd

from subtype_assets.methods.agreement import adjusted_rand, normalised_mutual_information, purity
from subtype_assets.methods.arrays import cross_table
from subtype_assets.methods.procedure import common_space
from subtype_assets.methods.selection.recovery import supervised_recovery, unsupervised_recovery
from subtype_assets.steps.data.columns import MOST_LEVELS
from subtype_assets.steps.groups import codes_of
from subtype_assets.steps.loading import load_columns, load_groups, load_prepared
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, FLAG, GROUP, NUMBER, SHARE, TEXT, Table

AGREEMENT = Table(
    "agreement",
    "How far the subtypes agree with a known grouping. For the guide also how well it is recovered "
    "by k-means and by a cross-validated classifier.",
    {
        "variable": TEXT,
        "is_guide": FLAG,
        "patients": COUNT,
        "ari": NUMBER.optional,
        "nmi": NUMBER.optional,
        "purity": SHARE.optional,
        "unsupervised_accuracy": SHARE.optional,
        "classifier_accuracy": SHARE.optional,
    },
)
KNOWN_CLASSES = Table(
    "known_classes",
    "The patients of a subtype who have one level of a known grouping.",
    {"variable": TEXT, "level": TEXT, "subtype": GROUP, "patients": COUNT},
)


def build(inputs: Inputs, seed: int) -> Result:
    groups = load_groups(inputs)
    guide = load_columns(inputs, "guide", groups.patients)
    known = {**load_columns(inputs, "compare_with", groups.patients), **guide}
    agreement, crossed = [], []
    for name, column in known.items():
        classes, levels = codes_of(column)
        row = dict.fromkeys(AGREEMENT.columns)
        row |= {"variable": name, "is_guide": name in guide, "patients": column.count()}
        agreement.append(row)
        if not 0 < len(levels) <= min(5 * MOST_LEVELS, column.count() / 2):  # else perhaps ids
            continue
        row["ari"] = adjusted_rand(groups.labels, classes)
        row["nmi"] = normalised_mutual_information(groups.labels, classes)
        row["purity"] = purity(groups.labels, classes)
        if name in guide and inputs.under("prepared"):
            rows, space = common_space(load_prepared(inputs)[1], seed)
            row["unsupervised_accuracy"] = unsupervised_recovery(space.scores, classes[rows], seed)
            row["classifier_accuracy"] = supervised_recovery(space.scores, classes[rows], seed)
        crossed += [
            (name, levels[level], groups.names[group], count)
            for (group, level), count in np.ndenumerate(cross_table(groups.labels, classes))
        ]
    return Result(
        {
            AGREEMENT: agreement,
            KNOWN_CLASSES: pd.DataFrame(crossed, columns=[*KNOWN_CLASSES.columns]),
        },
        {f"ari: {row['variable']}": row["ari"] for row in agreement},
    )
