"""P-values from resampling, and their adjustment for many tests."""

import numpy as np

from subtype_assets.methods.arrays import Floats


def permutation_p(observed: float, null: Floats) -> float:
    """(b + 1) / (B + 1) for b null values at least as large, so never zero."""
    tolerance = 1e-12 * max(1.0, abs(observed))
    return float((np.count_nonzero(null >= observed - tolerance) + 1) / (len(null) + 1))


def benjamini_hochberg(p_values: Floats) -> Floats:
    """False discovery rates, in the shape given. Missing p-values stay missing and do not count."""
    flat = np.asarray(p_values, dtype=np.float64).ravel()
    tested = np.flatnonzero(~np.isnan(flat))
    order = tested[np.argsort(flat[tested])[::-1]]
    rates = np.full(len(flat), np.nan)
    scaled = flat[order] * len(order) / np.arange(len(order), 0, -1)
    rates[order] = np.minimum(np.minimum.accumulate(scaled), 1)
    return rates.reshape(np.shape(p_values))
