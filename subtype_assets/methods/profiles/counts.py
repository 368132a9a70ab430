"""Raw counts made ready for a test between groups."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.prepare.tmm import library_totals, tmm_factors

_MIN_COUNT = 10
_MIN_TOTAL = 15


def expressed(counts: Floats, labels: Ints) -> Bools:
    """Genes with enough reads to test, by the rule of `edgeR::filterByExpr`, and no gaps.

    Library sizes are TMM's. Every patient needs a label and some reads.
    """
    totals = library_totals(counts) * tmm_factors(counts)
    smallest = np.unique(labels, return_counts=True)[1].min()
    needed = smallest if smallest <= 10 else 10 + 0.7 * (smallest - 10)
    enough = counts >= (_MIN_COUNT * (totals / np.median(totals)))[:, None]
    return (enough.sum(axis=0, dtype=np.int32) >= needed - 1e-9) & (
        counts.sum(axis=0) >= _MIN_TOTAL
    )


@dataclass(frozen=True)
class Libraries:
    """The expressed genes of the labelled patients who have reads, with TMM library sizes.

    `counts` is genes by patients, since the tests work gene by gene. Patients are sorted by group,
    then size. `rows` and `features` give the places in the original matrix, and `codes` each
    patient's position in `groups`.
    """

    counts: Floats
    sizes: Floats
    rows: Ints
    features: Ints
    groups: Ints
    codes: Ints

    @classmethod
    def of(cls, counts: Floats, labels: Ints) -> Self:
        if (counts < 0).any():
            raise InputError("This test needs raw counts, and some values are negative.")
        rows = np.flatnonzero((labels != NO_LABEL) & (counts > 0).any(axis=1))
        if len(rows) < len(counts):
            counts, labels = counts[rows], labels[rows]
        features = np.flatnonzero(expressed(counts, labels)) if len(rows) else rows
        counts = counts.take(features, axis=1)
        sizes = counts.sum(axis=1, dtype=np.float64)
        if not (has_reads := sizes > 0).all():
            counts, labels, sizes, rows = (own[has_reads] for own in (counts, labels, sizes, rows))
        groups, codes = np.unique(labels, return_inverse=True)
        if counts.size:
            sizes *= tmm_factors(counts)
        order, by_gene = np.lexsort((sizes, codes)), np.empty(counts.shape[::-1], counts.dtype)
        for patients in blocks(len(order), len(features)):
            by_gene[:, patients] = counts[order[patients]].T
        return cls(by_gene, sizes[order], rows[order], features, groups, codes[order])

    @property
    def members(self) -> list[slice]:
        """Each group's patients."""
        bounds = self.codes.searchsorted(np.arange(len(self.groups) + 1))
        return [slice(*ends) for ends in pairwise(bounds.tolist())]

    @property
    def is_testable(self) -> bool:
        """Whether there are two groups, two genes, and a replicate to learn the noise from."""
        return len(self.codes) > len(self.groups) > 1 and len(self.features) > 1
