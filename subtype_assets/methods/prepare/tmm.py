"""Trimmed mean of M-values (Robinson and Oshlack 2010), with edgeR's default trimming."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.state import Fitted

_RATIO_TRIM = 0.3
_ABUNDANCE_TRIM = 0.05
_BLOCK = 100_000  # small enough to stay in the processor's cache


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
        genes = np.flatnonzero(self.reference > 0)
        factors = np.ones(len(counts))
        if not len(genes):
            return factors / self.centre
        other = self.reference[genes] / self.reference_total
        reference = other, np.log2(other), (1 - other) / self.reference[genes]
        work = np.empty((5, max(1, _BLOCK // len(genes)), len(genes)))
        for rows in blocks(len(counts), len(genes), _BLOCK):
            block = _columns(counts[rows], genes)
            factors[rows] = _factors(block, totals[rows, None], reference, work[:, : len(block)])
        return factors / self.centre


def tmm_factors(counts: Floats) -> Floats:
    """Factors of one cohort, with geometric mean 1, as `edgeR::calcNormFactors` gives them."""
    totals = library_totals(counts)
    row = _reference_row(counts, totals)
    raw = Tmm(counts[row].astype(np.float64), totals[row], 1.0).transform(counts, totals)
    return raw / _geometric_mean(raw, totals)


def library_totals(counts: Floats) -> Floats:
    """Each sample's sum over the genes that it has."""
    totals = np.asarray(counts.sum(axis=1, dtype=np.float64))
    gaps = np.isnan(totals)
    totals[gaps] = np.nansum(counts[gaps], axis=1, dtype=np.float64)
    return totals


def _factors(block: Floats, totals: Floats, reference: tuple[Floats, ...], work: Floats) -> Floats:
    """Raw factors, given the reference's shares, their logs and variances. No row affects another.

    `work` has room for five blocks, since fresh memory would cost more than the arithmetic.
    """
    (other, other_log, other_variance), (counts, own, ratios, abundances, spare) = reference, work
    counts[:], is_absent = block, ~(block > 0)
    counts[is_absent] = np.nan
    sizes = counts.shape[1] - is_absent.sum(axis=1, dtype=np.int32)
    with np.errstate(invalid="ignore", divide="ignore"):
        np.divide(counts, totals, out=own)
        np.log2(np.divide(own, other, out=ratios), out=ratios)
        np.add(np.log2(own, out=abundances), other_log, out=abundances)
        kept = _untrimmed(ratios, sizes, _RATIO_TRIM, spare)
        kept &= _untrimmed(abundances, sizes, _ABUNDANCE_TRIM, spare)
        variances = np.divide(np.subtract(1, own, out=own), counts, out=own)
        variances += other_variance
        weights = np.divide(kept, variances, out=own)
        weights[is_absent] = ratios[is_absent] = 0
        means = np.multiply(weights, ratios, out=spare).sum(axis=1) / weights.sum(axis=1)
    differs = np.abs(ratios, out=ratios).max(axis=1) >= 1e-6
    return np.where(differs & kept.any(axis=1), np.exp2(means), 1.0)


def _columns(block: Floats, genes: Ints) -> Floats:
    return block if len(genes) == block.shape[1] else block.take(genes, axis=1)


def _geometric_mean(factors: Floats, totals: Floats) -> float:
    return float(np.exp(np.log(factors[totals > 0]).mean()))


def _reference_row(counts: Floats, totals: Floats) -> int:
    """The sample of most typical upper quartile, among the better-measured half."""
    expressed = np.flatnonzero(np.fmax.reduce(counts) > 0)
    quartiles, measured = np.zeros((2, len(counts)))
    filled = np.flatnonzero(totals > 0)
    for block in blocks(len(filled), len(expressed), _BLOCK):
        rows = filled[block]
        ordered = _columns(counts[rows], expressed)
        ordered.sort(axis=1)  # missing counts sort last
        measured[rows] = sizes = _leading(~np.isnan(ordered))
        below, part = np.divmod(0.75 * (sizes - 1), 1)
        places = np.array([below, below + (part > 0)], dtype=np.int64)
        low, high = ordered[np.arange(len(rows)), places].astype(np.float64)
        quartiles[rows] = (low + part * (high - low)) / totals[rows]
    rows = np.flatnonzero(measured >= np.median(measured[totals > 0]))
    if np.median(quartiles[rows]) == 0:
        return int(rows[np.nansum(np.sqrt(counts[rows]), axis=1).argmax()])
    return int(rows[np.abs(quartiles[rows] - quartiles[rows].mean()).argmin()])


def _untrimmed(values: Floats, sizes: Ints, trim: float, ordered: Floats) -> Bools:
    """Whose rank in its row, ties averaged, lies outside both tails. Missing values have none."""
    ordered[:] = values
    ordered[np.isnan(values)] = np.inf
    ordered.sort(axis=1)
    cut = (sizes * trim).astype(np.int64)
    edges = ordered[np.arange(len(sizes)), np.array([cut, sizes - cut - 1]), None]
    ranks = (_leading(ordered < edges) + _leading(ordered <= edges) + 1)[..., None] / 2
    low = np.where(ranks[0] >= cut[:, None] + 1, edges[0], np.nextafter(edges[0], np.inf))
    high = np.where(ranks[1] <= (sizes - cut)[:, None], edges[1], np.nextafter(edges[1], -np.inf))
    return (values >= low) & (values <= high)


def _leading(flags: Bools) -> Ints:
    """How many are true along the last axis, given that those come first."""
    return np.where(flags[..., -1], flags.shape[-1], flags.argmin(axis=-1))
