"""Two-stage meta-analysis of log hazard ratios."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.survival.inference import chi_square_p, hazard_ratio


def pool_hazard_ratios(log_hr: ArrayLike, se: ArrayLike) -> pd.DataFrame:
    """Two rows, `fixed` (inverse variance) and `random` (DerSimonian-Laird), under `method`.

    Cohorts without an estimate do not count. Cochran's q, its heterogeneity_p, i2 (a share) and
    tau2 are missing for fewer than two cohorts.
    """
    effects, variances = np.asarray(log_hr, dtype=np.float64), np.asarray(se, dtype=np.float64) ** 2
    known = np.isfinite(effects) & np.isfinite(variances) & (variances > 0)
    effects, variances = effects[known], variances[known]
    fixed = random = _weighted_mean(effects, variances)
    df, q, i2, tau2 = len(effects) - 1, np.nan, np.nan, np.nan
    if df > 0:
        weights = 1 / variances
        q = float(weights @ (effects - fixed["log_hr"]) ** 2)
        i2 = 1 - df / max(q, df)
        tau2 = max(q - df, 0) / (weights.sum() - weights @ weights / weights.sum())
        random = _weighted_mean(effects, variances + tau2)
    table = pd.DataFrame([{"method": "fixed", **fixed}, {"method": "random", **random}])
    return table.assign(cohorts=df + 1, q=q, heterogeneity_p=chi_square_p(q, df), i2=i2, tau2=tau2)


def _weighted_mean(effects: Floats, variances: Floats) -> dict[str, float]:
    precision = float((1 / variances).sum()) or np.nan
    return hazard_ratio(float((effects / variances).sum()) / precision, precision**-0.5)
