"""The null quantiles that `methods.selection.dip` holds."""

import numpy as np

from subtype_assets.methods.seeds import generator
from subtype_assets.methods.selection.dip import NULL_SIZES, NULL_TAILS, dip


def dip_table(draws):
    """One row of quantiles per sample size, as Python source."""
    rows = []
    for n in NULL_SIZES:
        rng = generator(0, "dip table", n)
        statistics = np.sqrt(n) * np.array([dip(rng.random(n)) for _ in range(draws)])
        quantiles = np.quantile(statistics, 1 - np.array(NULL_TAILS))
        rows.append(f"{quantiles.round(4).tolist()},")
    return "\n".join(rows)
