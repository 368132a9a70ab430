"""Two-stage meta-analysis of log hazard ratios."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.stats.meta_analysis import combine_effects

from subtype_assets.methods.survival.inference import chi_square_p, hazard_ratio


def pool_hazard_ratios(log_hr: ArrayLike, se: ArrayLike) -> pd.DataFrame:
    """Two rows, `fixed` (inverse variance) and `random` (DerSimonian-Laird), under `method`.

    Cohorts without an estimate do not count. Cochran's q, its heterogeneity_p, i2 (a share) and
    tau2 are missing for fewer than two cohorts.
    """
    effects, variances = np.asarray(log_hr, dtype=np.float64), np.asarray(se, dtype=np.float64) ** 2
    known = np.isfinite(effects) & np.isfinite(variances) & (variances > 0)
    effects, variances = effects[known], variances[known]
    df, q, i2, tau2 = len(effects) - 1, np.nan, np.nan, np.nan
    if df > 0:
        with np.errstate(all="ignore"):  # statsmodels lets tau2 fall below 0
            pooled = combine_effects(effects, variances, method_re="dl")
            q, tau2 = max(pooled.q, 0.0), max(pooled.tau2, 0.0)
        i2 = 1 - df / max(q, df)
        fixed = hazard_ratio(pooled.mean_effect_fe, pooled.sd_eff_w_fe)
        random = hazard_ratio(pooled.mean_effect_re, pooled.sd_eff_w_re) if tau2 else fixed
    else:
        alone = (effects[0], variances[0] ** 0.5) if len(effects) else (np.nan, np.nan)
        fixed = random = hazard_ratio(*alone)
    table = pd.DataFrame([{"method": "fixed", **fixed}, {"method": "random", **random}])
    return table.assign(cohorts=df + 1, q=q, heterogeneity_p=chi_square_p(q, df), i2=i2, tau2=tau2)
