"""Fisher's exact test for features that are 0 or 1, in the form of the other tests of groups."""

import numpy as np
import pandas as pd

from subtype_assets.methods.contingency import cell_tests
from subtype_assets.methods.profiles.groups import GroupMoments, comparisons, stack


def share_tests(summary: GroupMoments, pairwise: bool) -> pd.DataFrame:
    """Fisher's exact test of features that are 0 or 1.

    Parameters
    ----------
    summary
        The features within each group, from `GroupMoments.of`.
    pairwise
        Compare every two groups, and not each with the rest.

    Returns
    -------
    DataFrame
        As from `moderated_t`, but the change is a difference of shares and the statistic is a
        Z-score.

    Examples
    --------
    >>> from subtype_assets.methods.profiles.groups import GroupMoments
    >>> is_high = (values > 9.5).astype(float)
    >>> tests = share_tests(GroupMoments.of(is_high, labels), pairwise=False)
    >>> tests.query("group == 1 and fdr < 0.001")["feature"].tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    """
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
