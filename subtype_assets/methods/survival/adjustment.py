"""What an interaction is adjusted for: covariates, and a marker known to predict benefit."""

import numpy as np
import pandas as pd

from subtype_assets.methods.survival.terms import is_factor, is_known

MAX_NUMERIC_LEVELS = 5


def with_missing_indicators(covariates: pd.DataFrame) -> pd.DataFrame:
    """Complete columns, numbered from 0, in which being missing has an effect of its own.

    That keeps every patient, and is valid for the effects of an arm that was randomised after the
    covariates were measured (White and Thompson 2005).
    """
    columns = []
    for _, values in covariates.where(is_known(covariates)).items():
        if is_factor(values):
            columns.append(pd.factorize(values, sort=True)[0].astype(str))
        elif values.count():
            columns.append(values.fillna(values.mean()).to_numpy(float))
            columns += [values.isna().to_numpy(float)] if values.hasnans else []
    return pd.DataFrame({str(at): c for at, c in enumerate(columns)}, range(len(covariates)))


def marker_by_arm(marker: pd.Series, arms: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
    """Strata and columns that give a complete marker its own effect in each arm.

    The strata cross the arm with the marker's levels. A number with over five values is cut into
    quarters, since its effect may be a threshold, and also gets a slope in each arm.
    """
    slopes = pd.DataFrame(index=range(len(marker)))
    levels = marker.to_numpy()
    if not is_factor(marker) and marker.nunique() > MAX_NUMERIC_LEVELS:
        ranks = marker.rank(pct=True).to_numpy(float)
        levels = np.ceil(4 * ranks)
        slopes = pd.DataFrame({f"slope {arm}": ranks * (arms == arm) for arm in np.unique(arms)})
    strata = pd.DataFrame({"level": levels, "arm": arms}).groupby(["level", "arm"]).ngroup()
    return strata.to_numpy(), slopes
