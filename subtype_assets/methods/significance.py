"""P-values from resampling, and their adjustment for many tests."""

import numpy as np

from subtype_assets.methods.arrays import Floats


def permutation_p(observed: float, null: Floats) -> float:
    """(b + 1) / (B + 1) for b null values at least as large, so never zero."""
    tolerance = 1e-12 * max(1.0, abs(observed))
    return float((np.count_nonzero(null >= observed - tolerance) + 1) / (len(null) + 1))


def benjamini_hochberg(p_values: Floats) -> Floats:
    """False discovery rates, in the shape given. Missing p-values stay missing and do not count."""
    from scipy.stats import false_discovery_control  # `export` and Dagster seldom need it

    rates = np.array(p_values, dtype=np.float64)
    is_tested = ~np.isnan(rates)
    rates[is_tested] = false_discovery_control(rates[is_tested].clip(0, 1))
    return rates
