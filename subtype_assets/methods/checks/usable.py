"""The checks of one matrix in one call, for those who have no lake."""

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats
from subtype_assets.methods.checks.copies import find_copies
from subtype_assets.methods.checks.measured import Measured
from subtype_assets.methods.checks.quality import find_faults


def usable_samples(values: Floats, scale: str = "numeric") -> Bools:
    """Which samples a study would keep: none that failed, and the first of each set of copies.

    Parameters
    ----------
    values
        Samples by features, before normalisation.
    scale
        As a view declares it, such as "counts" or "log2".

    Returns
    -------
    array of bool
        One for each sample.

    Examples
    --------
    >>> wide = np.random.default_rng(0).normal(size=(30, 500))
    >>> np.flatnonzero(~usable_samples(np.vstack([wide, wide[:1]])))  # the last is a copy
    array([30])
    """
    is_usable = np.ones(len(values), bool)
    is_usable[[f.sample for f in find_faults(Measured(values, scale)) if f.is_failed]] = False
    rows = np.flatnonzero(is_usable)
    sets = find_copies([Measured(values, scale, rows)]).sets
    is_usable[rows[sets != NO_LABEL]] = False
    is_usable[rows[np.unique(sets, return_index=True)[1]]] = True
    return is_usable
