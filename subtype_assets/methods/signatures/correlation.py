"""Spearman's correlation for many columns at once."""

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats


def spearman(first: Floats, second: Floats) -> Floats:
    """Column by column, over the rows known in both; missing where either side is constant."""
    is_known = np.isfinite(first) & np.isfinite(second)
    a, b = (pd.DataFrame(np.where(is_known, side, np.nan)).rank() for side in (first, second))
    with np.errstate(all="ignore"):
        return a.corrwith(b).to_numpy(float)
