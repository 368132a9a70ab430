"""Which genes are paired. No outcome is read, so folds need not repeat this choice."""

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.profiles.moderated import moderated_t, paired_moderated_t

MIN_REFERENCES = 3
MOSTLY = 0.8


def against_references(
    tumours: Floats, references: Floats, own_tumour: Ints
) -> tuple[pd.DataFrame, bool]:
    """Moderated t for each gene, positive if higher in tumours; and whether it was paired.

    `own_tumour` is each reference's row in `tumours`, or -1. The test is paired if that leaves
    out at most a fifth of either side.
    """
    is_matched = own_tumour >= 0
    if is_matched.sum() >= MOSTLY * max(len(tumours), len(references)):
        return paired_moderated_t(tumours[own_tumour[is_matched]], references[is_matched]), True
    sides = np.repeat([0, 1], [len(tumours), len(references)])
    return moderated_t(np.vstack([tumours, references]), sides, pairwise=True), False


def most_variable(values: Floats, is_eligible: Bools, most: int) -> Bools:
    """The eligible columns that vary, cut to the `most` that vary most."""
    eligible = np.flatnonzero(is_eligible & (np.ptp(values, axis=0) > 0))
    order = np.argsort(-values[:, eligible].var(axis=0, dtype=np.float64), kind="stable")
    return np.isin(np.arange(values.shape[1]), eligible[order[:most]])
