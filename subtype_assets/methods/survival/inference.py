"""Large-sample tests and intervals, missing where there is nothing to test."""

import numpy as np
from scipy.special import chdtrc, ndtr

from subtype_assets.methods.arrays import Floats

Z_95 = 1.959963984540054
RATIO_COLUMNS = ["hr", "lower", "upper", "p_value", "log_hr", "se"]

_NO_VARIANCE = 1e-10


def chi_square_p(statistic: float, df: int) -> float:
    """The upper tail; missing without degrees of freedom."""
    return float(chdtrc(df, max(statistic, 0.0))) if df > 0 else np.nan


def normal_p(z: Floats | float) -> Floats:
    """The two-sided tail."""
    return 2 * ndtr(-np.abs(z))


def hazard_ratios(log_hr: Floats, se: Floats) -> dict[str, Floats]:
    """Ratios with their 95% Wald limits and p-values, under `RATIO_COLUMNS`."""
    with np.errstate(over="ignore"):
        ratios = np.exp([log_hr, log_hr - Z_95 * se, log_hr + Z_95 * se])
    return dict(zip(RATIO_COLUMNS, [*ratios, normal_p(log_hr / se), log_hr, se], strict=True))


def hazard_ratio(log_hr: float, se: float) -> dict[str, float]:
    """One row of `hazard_ratios`."""
    columns = hazard_ratios(np.array([log_hr]), np.array([se]))
    return {name: float(values[0]) for name, values in columns.items()}


def share_limits(estimate: float, se: float) -> tuple[float, float]:
    """95% Wald limits of a probability, kept between 0 and 1."""
    lower, upper = np.array([estimate - Z_95 * se, estimate + Z_95 * se]).clip(0, 1)
    return float(lower), float(upper)


def whitener(variance: Floats) -> Floats:
    """W such that |uW|² = uᵀV⁻u. It has as many columns as the variance has rank."""
    values, vectors = np.linalg.eigh(variance)
    kept = values > _NO_VARIANCE * values.max(initial=1.0)
    return vectors[:, kept] / np.sqrt(values[kept])


def score_test(score: Floats, variance: Floats) -> tuple[float, int, float]:
    """The statistic uᵀV⁻u, its degrees of freedom and its p-value."""
    if len(score) == 1 and variance[0, 0] > _NO_VARIANCE:
        statistic = float(score[0] ** 2 / variance[0, 0])
        return statistic, 1, chi_square_p(statistic, 1)
    white = score @ whitener(variance)
    statistic = float(white @ white) if len(white) else np.nan
    return statistic, len(white), chi_square_p(statistic, len(white))
