"""How altered each patient's genome is. Compare groups with `clinical_associations`."""

import numpy as np

from subtype_assets.errors import InputError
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


def fraction_altered_in_segments(
    patient_of_segment: Ints, lengths: Floats, log2_ratios: Floats, n_patients: int
) -> Floats:
    """The share of each patient's measured bases that is gained or lost; missing with none."""
    if (lengths < 0).any():
        raise InputError("Some copy-number segments end before they start. Check their columns.")
    measured = np.where(np.isfinite(log2_ratios) & np.isfinite(lengths), lengths, 0)
    altered = measured * (np.abs(log2_ratios) > ALTERED_LOG2_RATIO)
    sums = [np.bincount(patient_of_segment, bases, n_patients) for bases in (altered, measured)]
    return sums[0] / np.where(sums[1] > 0, sums[1], np.nan)


def fraction_altered_in_genes(values: Floats) -> Floats:
    """The share of each patient's measured genes that is gained or lost; missing with none.

    Values are log2 ratios or GISTIC calls, so that 0 is the normal state.
    """
    altered, measured = np.zeros((2, len(values)))
    for rows in blocks(*values.shape):
        altered[rows] = (np.abs(values[rows]) > ALTERED_LOG2_RATIO).sum(axis=1)
        measured[rows] = (~np.isnan(values[rows])).sum(axis=1)
    return altered / np.where(measured > 0, measured, np.nan)
