"""How altered each patient's genome is. Compare groups with `clinical_associations`."""

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.blocks import blocks

EXOME_MEGABASES = 38.0
ALTERED_LOG2_RATIO = 0.2


def mutation_burden(
    patient_of_call: Ints, sequenced: Bools, megabases: float = EXOME_MEGABASES
) -> Floats:
    """Calls per megabase, missing for the unsequenced. Pass the protein-altering calls only."""
    calls = np.bincount(patient_of_call, minlength=len(sequenced))
    return np.where(sequenced, calls / megabases, np.nan)


def fraction_altered_in_genes(values: Floats) -> Floats:
    """The share of each patient's measured genes that is gained or lost; missing with none.

    Values are log2 ratios or GISTIC calls, so that 0 is the normal state.
    """
    altered, measured = np.zeros((2, len(values)))
    for rows in blocks(*values.shape):
        altered[rows] = (np.abs(values[rows]) > ALTERED_LOG2_RATIO).sum(axis=1)
        measured[rows] = (~np.isnan(values[rows])).sum(axis=1)
    return altered / np.where(measured > 0, measured, np.nan)
