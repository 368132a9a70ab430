"""Per-group summaries of every feature, from which any comparison of groups follows."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints
from subtype_assets.methods.blocks import Moments, moments
from subtype_assets.methods.significance import benjamini_hochberg

REST = -1

_COLUMNS = ["group", "other", "feature", "log2_fold_change", "statistic", "p_value", "fdr"]


@dataclass(frozen=True)
class GroupMoments:
    """Groups by features: patients measured, their mean, and their centred sum of squares.

    `weights` is the patients' total weight, which is their count unless they are weighted.
    """

    groups: Ints
    counts: Ints
    weights: Floats
    means: Floats
    squares: Floats

    @classmethod
    def of(cls, values: Floats, labels: Ints) -> Self:
        groups = np.unique(labels[labels != NO_LABEL])
        parts = [moments(values[labels == group]) for group in groups]
        shape = len(groups), values.shape[1]
        counts = np.reshape([part.counts for part in parts], shape)
        return cls(
            groups,
            counts,
            counts.astype(np.float64),
            np.reshape([part.means for part in parts], shape),
            np.reshape([part.squares for part in parts], shape),
        )

    def pool(self, chosen: Bools) -> Moments:
        """The chosen groups as one."""
        weights, means = self.weights[chosen], self.means[chosen]
        total = weights.sum(axis=0)
        mean = (weights * means).sum(axis=0) / np.where(total > 0, total, 1)
        squares = (self.squares[chosen] + weights * (means - mean) ** 2).sum(axis=0)
        return Moments(self.counts[chosen].sum(axis=0), mean, squares)


@dataclass(frozen=True)
class Contrast:
    """One group against another, or against the `REST`; the masks run over the groups."""

    group: int
    other: int
    inside: Bools
    outside: Bools

    def table(
        self, features: Ints, changes: Floats, statistics: Floats, p_values: Floats
    ) -> pd.DataFrame:
        """A row per feature, with its FDR. A positive change is up in `group`."""
        fdr = benjamini_hochberg(p_values)
        columns = (self.group, self.other, features, changes, statistics, p_values, fdr)
        return pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))


def comparisons(groups: Ints, pairwise: bool) -> list[Contrast]:
    """Every pair, lower group first, or each group against the rest. One group gives none."""
    if pairwise:
        return [Contrast(a, b, groups == a, groups == b) for a, b in combinations(groups, 2)]
    return [Contrast(a, REST, groups == a, groups != a) for a in groups if len(groups) > 1]


def stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The tables of several comparisons as one, which keeps its columns when there are none."""
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_COLUMNS)
