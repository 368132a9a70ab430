"""Large-sample tests and intervals, missing where there is nothing to test."""

import numpy as np
from scipy.special import chdtrc, ndtr

from subtype_assets.methods.arrays import Floats

Z_95 = 1.959963984540054
RATIO_COLUMNS = ["hr", "lower", "upper", "p_value", "log_hr", "se"]


def chi_square_p(statistic: float, df: int) -> float:
    """The upper tail; missing without degrees of freedom."""
    return float(chdtrc(df, max(statistic, 0.0))) if df > 0 else np.nan


def normal_p(z: Floats | float) -> Floats:
    """The two-sided tail."""
    return 2 * ndtr(-np.abs(z))


def hazard_ratio(log_hr: float, se: float) -> dict[str, float]:
    """A ratio with its 95% Wald limits and p-value, under `RATIO_COLUMNS`."""
    with np.errstate(over="ignore"):
        ratios = np.exp(log_hr + se * np.array([0, -Z_95, Z_95])).tolist()
    values = [*ratios, float(normal_p(log_hr / se)), log_hr, se]
    return dict(zip(RATIO_COLUMNS, values, strict=True))


def share_limits(estimate: float, se: float) -> tuple[float, float]:
    """95% Wald limits of a probability, kept between 0 and 1."""
    lower, upper = np.clip([estimate - Z_95 * se, estimate + Z_95 * se], 0, 1)
    return float(lower), float(upper)


def whitener(variance: Floats) -> Floats:
    """W such that |uW|² = uᵀV⁻u. It has as many columns as the variance has rank."""
    values, vectors = np.linalg.eigh(variance)
    kept = values > 1e-10 * values.max(initial=1.0)
    return vectors[:, kept] / np.sqrt(values[kept])


def score_test(score: Floats, variance: Floats) -> tuple[float, int, float]:
    """The statistic uᵀV⁻u, its degrees of freedom and its p-value."""
    white = score @ whitener(variance)
    statistic = float(white @ white) if len(white) else np.nan
    return statistic, len(white), chi_square_p(statistic, len(white))
