"""Trimmed mean of M-values (Robinson and Oshlack 2010), with edgeR's default trimming."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats
from subtype_assets.methods.state import Fitted

_RATIO_TRIM = 0.3
_ABUNDANCE_TRIM = 0.05


@dataclass(frozen=True)
class Tmm(Fitted):
    """The reference sample, and the geometric mean of the training samples' raw factors."""

    reference: Floats
    reference_total: float
    centre: float

    @classmethod
    def fit(cls, counts: Floats, totals: Floats) -> Self:
        """Learn from counts and library sizes. Missing counts and empty libraries are ignored."""
        row = _reference_row(counts, totals)
        reference, total = counts[row].astype(np.float64), float(totals[row])
        raw = cls(reference, total, 1.0).transform(counts, totals)
        return cls(reference, total, _geometric_mean(raw, totals))

    def pooled(self, counts: Floats, totals: Floats, shares: Floats) -> Self:
        """Nearly the same factors, with the average sample as reference in place of a patient.

        `shares` has each gene's mean share of a library; `counts` are some of the training samples.
        """
        total = float(np.median(totals[totals > 0]))
        average = type(self)(shares * total, total, 1.0)
        ratios = average.transform(counts, totals) / self.transform(counts, totals)
        return replace(average, centre=_geometric_mean(ratios, totals))

    def transform(self, counts: Floats, totals: Floats) -> Floats:
        """Each sample's factor: its effective library size is its total times this."""
        factors = [self._factor(row, total) for row, total in zip(counts, totals, strict=True)]
        return np.array(factors) / self.centre

    def _factor(self, row: Floats, total: float) -> float:
        shared = (row > 0) & (self.reference > 0)
        if not shared.any():
            return 1.0
        counts, reference = row[shared].astype(np.float64), self.reference[shared]
        own, other = counts / total, reference / self.reference_total
        ratios = np.log2(own / other)
        if np.abs(ratios).max() < 1e-6:
            return 1.0
        abundances = np.log2(own) + np.log2(other)
        kept = _untrimmed(ratios, _RATIO_TRIM) & _untrimmed(abundances, _ABUNDANCE_TRIM)
        if not kept.any():
            return 1.0
        weights = kept / ((1 - own) / counts + (1 - other) / reference)
        return float(2 ** (np.sum(weights * ratios) / weights.sum()))


def tmm_factors(counts: Floats) -> Floats:
    """Factors of one cohort, with geometric mean 1, as `edgeR::calcNormFactors` gives them."""
    totals = np.asarray(np.nansum(counts, axis=1, dtype=np.float64))
    row = _reference_row(counts, totals)
    raw = Tmm(counts[row].astype(np.float64), totals[row], 1.0).transform(counts, totals)
    return raw / _geometric_mean(raw, totals)


def _geometric_mean(factors: Floats, totals: Floats) -> float:
    return float(np.exp(np.log(factors[totals > 0]).mean()))


def _reference_row(counts: Floats, totals: Floats) -> int:
    """The sample of most typical upper quartile, among the better-measured half."""
    expressed = np.fmax.reduce(counts) > 0
    quartiles, measured = np.zeros((2, len(counts)))
    for row in np.flatnonzero(totals > 0):
        ordered = np.sort(counts[row][expressed])  # missing counts sort last
        measured[row] = size = np.count_nonzero(~np.isnan(ordered))
        below, part = divmod(0.75 * (size - 1), 1)
        low, high = ordered[[int(below), int(below) + int(part > 0)]].tolist()
        quartiles[row] = (low + part * (high - low)) / totals[row]
    rows = np.flatnonzero(measured >= np.median(measured[totals > 0]))
    if np.median(quartiles[rows]) == 0:
        return int(rows[np.nansum(np.sqrt(counts[rows]), axis=1).argmax()])
    return int(rows[np.abs(quartiles[rows] - quartiles[rows].mean()).argmin()])


def _untrimmed(values: Floats, trim: float) -> Bools:
    """Whose rank, ties averaged, lies outside both tails."""
    ordered = np.sort(values)
    cut = int(len(values) * trim)
    edges = ordered[[cut, -cut - 1]]
    ranks = (np.searchsorted(ordered, edges) + np.searchsorted(ordered, edges, "right") + 1) / 2
    above = values >= edges[0] if ranks[0] >= cut + 1 else values > edges[0]
    below = values <= edges[1] if ranks[1] <= len(values) - cut else values < edges[1]
    return above & below
