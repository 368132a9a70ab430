"""Spearman's correlation for many columns at once."""

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats


def spearman(first: Floats, second: Floats) -> Floats:
    """Column by column, over the rows known in both; missing where either side is constant."""
    is_known = np.isfinite(first) & np.isfinite(second)
    middle = (is_known.sum(axis=0) + 1) / 2
    a, b = (
        np.nan_to_num(pd.DataFrame(np.where(is_known, side, np.nan)).rank().to_numpy() - middle)
        for side in (first, second)
    )
    spread = np.sqrt((a**2).sum(axis=0) * (b**2).sum(axis=0))
    return (a * b).sum(axis=0) / np.where(spread > 0, spread, np.nan)
