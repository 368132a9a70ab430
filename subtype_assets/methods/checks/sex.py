"""The sex that a sample's expression shows."""

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Texts

# Symbol, Ensembl id and Entrez id. XIST comes first, and the rest lie on the Y chromosome.
GENES = (
    ("XIST", "ENSG00000229807", "7503"),
    ("RPS4Y1", "ENSG00000129824", "6192"),
    ("DDX3Y", "ENSG00000067048", "8653"),
    ("KDM5D", "ENSG00000012817", "8284"),
    ("EIF1AY", "ENSG00000198692", "9086"),
    ("UTY", "ENSG00000183878", "7404"),
    ("USP9Y", "ENSG00000114374", "8287"),
)

_MIN_SAMPLES = 8
_MIN_STEP = 1.5  # log2 units between a gene that is off and one that is on
_MIN_SEPARATION = 4.0  # standard deviations


def expressed_sex(xist: Floats, y_genes: Floats) -> tuple[Texts, Floats]:
    """Each sample's sex, "female", "male" or ""; and its mean of the Y genes less its XIST.

    Both take samples by genes on a log2 scale, and either may have no column. Only a gene that is
    on counts as evidence, because tumours often lose the Y chromosome or silence XIST.
    """
    x, y = _mean(xist), _mean(y_genes)
    has_x, has_y = _is_on(x), _is_on(y)
    sexes = np.select([has_x & ~has_y, has_y & ~has_x], ["female", "male"], "")
    return sexes, np.nan_to_num(y) - np.nan_to_num(x)


def _mean(values: Floats) -> Floats:
    counts = (~np.isnan(values)).sum(axis=1)
    return np.nansum(values, axis=1, dtype=np.float64) / np.where(counts, counts, np.nan)


def _is_on(levels: Floats) -> Bools:
    """Who is at the upper of two distinct levels; nobody, if the cohort has only one."""
    ordered = np.sort(levels[~np.isnan(levels)])
    n = len(ordered)
    if n < _MIN_SAMPLES:
        return np.zeros(len(levels), bool)
    below = np.arange(1, n)
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * (n - below))
    off, on = np.split(ordered, [between.argmax() + 1])
    step = np.median(on) - np.median(off)
    spread = 1.4826 * np.median(np.abs(np.concatenate([off - np.median(off), on - np.median(on)])))
    is_distinct = step >= max(_MIN_STEP, _MIN_SEPARATION * spread)
    return is_distinct & (levels > np.median(off) + step / 2)
