"""Per-group summaries of every feature, from which any comparison of groups follows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints
from subtype_assets.methods.prepare.blocks import Moments, moments


@dataclass(frozen=True)
class GroupMoments:
    """Groups by features: patients measured, their mean, and their centred sum of squares."""

    groups: Ints
    counts: Ints
    means: Floats
    squares: Floats

    @classmethod
    def of(cls, values: Floats, labels: Ints) -> Self:
        groups = np.unique(labels[labels != NO_LABEL])
        parts = [moments(values[labels == group]) for group in groups]
        shape = len(groups), values.shape[1]
        return cls(
            groups,
            np.reshape([part.counts for part in parts], shape),
            np.reshape([part.means for part in parts], shape),
            np.reshape([part.squares for part in parts], shape),
        )

    def pool(self, chosen: Bools) -> Moments:
        """The chosen groups as one."""
        counts, means = self.counts[chosen], self.means[chosen]
        total = counts.sum(axis=0)
        mean = (counts * means).sum(axis=0) / np.maximum(total, 1)
        squares = (self.squares[chosen] + counts * (means - mean) ** 2).sum(axis=0)
        return Moments(total, mean, squares)
