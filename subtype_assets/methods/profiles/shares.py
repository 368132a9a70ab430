"""Fisher's exact test for features that are 0 or 1, in the form of the other tests of groups."""

import numpy as np
import pandas as pd

from subtype_assets.methods.profiles.contingency import cell_tests
from subtype_assets.methods.profiles.groups import GroupMoments, comparisons, stack


def share_tests(summary: GroupMoments, pairwise: bool) -> pd.DataFrame:
    """As `t_tests`, but the change is a difference of shares and the statistic is a Z-score."""
    tables = []
    for comparison in comparisons(summary.groups, pairwise):
        sides = summary.pool(comparison.inside), summary.pool(comparison.outside)
        sizes = np.column_stack([side.counts for side in sides])
        shares = np.column_stack([side.means for side in sides])
        carriers = np.rint(shares * sizes).astype(np.int64)
        z, p_values = np.full((2, len(sizes)), np.nan)
        for measured in np.unique(sizes, axis=0):
            alike = (sizes == measured).all(axis=1)
            _, z_scores, exact = cell_tests(carriers[alike], measured)
            z[alike], p_values[alike] = z_scores[:, 0], exact[:, 0]
        changes = np.where(sizes.all(axis=1), shares[:, 0] - shares[:, 1], np.nan)
        tables.append(comparison.table(np.arange(len(sizes)), changes, z, p_values))
    return stack(tables)
