"""Bring a view from its declared scale to the one that is analysed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.blocks import blocks, float_type
from subtype_assets.methods.prepare.tmm import Tmm
from subtype_assets.methods.prepare.zeros import without_zeros
from subtype_assets.methods.state import Fitted

LINEAR_SCALES = ("counts", "tpm")
SCALES = (*LINEAR_SCALES, "log2", "beta", "numeric", "binary", "mixed", "qlq_items")

_SHARE_ROUNDS = 10
_POOLING_SAMPLES = 100


@dataclass(frozen=True)
class Normaliser(Fitted):
    """Linear scales become log2(parts per million + 1); the others pass through.

    Attributes
    ----------
    scale
        That of the values as given.
    lengths
        Feature lengths, when counts become TPM. A feature of unknown length comes out missing.
    shares
        Each feature's mean share of a sample's total. The total of a sample that lacks features is
        scaled up by the share they usually hold, so that the rest are not inflated.
    tmm
        The stored reference, for counts without lengths.
    filled
        The features in which a zero means missing; None if every zero is to be kept.

    Examples
    --------
    >>> normaliser = Normaliser.fit(counts, "counts")
    >>> normaliser.method
    'log2(CPM + 1), with TMM library sizes'
    >>> normaliser.transform(counts[:1]).shape
    (1, 40)
    """

    scale: str
    lengths: Floats | None = None
    shares: Floats | None = None
    tmm: Tmm | None = None
    filled: Ints | None = None

    @classmethod
    def fit(cls, values: Floats, scale: str, lengths: Floats | None = None) -> Self:
        """Learn what is needed to normalise any one sample.

        Parameters
        ----------
        values
            Patients by features.
        scale
            As a view declares it, such as "counts" or "log2".
        lengths
            Each feature's length, with which counts become TPM. Other scales ignore it.

        Returns
        -------
        Normaliser
            Ready to `transform`.
        """
        if scale not in SCALES:
            raise InputError(f'There is no scale "{scale}". {suggest(scale, SCALES)}')
        if scale not in LINEAR_SCALES:
            return cls(scale)
        if scale == "counts" and lengths is not None:
            lengths = np.where(lengths > 0, lengths, np.nan).astype(np.float64)
        else:
            lengths = None
        shares, totals = _shares_and_totals(values, lengths)
        needs_tmm = scale == "counts" and lengths is None
        return cls(scale, lengths, shares, Tmm.fit(values, totals) if needs_tmm else None)

    def for_storage(self, values: Floats) -> Self:
        """Without TMM's reference, which is one patient's counts. `values` are those of `fit`."""
        if self.tmm is None or self.shares is None:
            return self
        some = _rates(values[:: 1 + len(values) // _POOLING_SAMPLES], None)
        return replace(self, tmm=self.tmm.pooled(some, _totals(some, self.shares), self.shares))

    @property
    def method(self) -> str:
        """What `transform` does, in words for a report."""
        if self.shares is None:
            return "used as given"
        return "log2(TPM + 1)" if self.tmm is None else "log2(CPM + 1), with TMM library sizes"

    def transform(self, values: Floats, overwrites: bool = False) -> Floats:
        """Normalise samples.

        Parameters
        ----------
        values
            Patients by the features of `fit`.
        overwrites
            Whether the result may be written into `values`, to save memory.

        Returns
        -------
        array
            The analysed values. Missing cells stay missing, as does a sample whose total is 0.
        """
        values = without_zeros(values, self.filled)
        if self.shares is None:
            return values
        logged = values if overwrites else np.empty(values.shape, dtype=float_type(values))
        for rows in blocks(*values.shape):
            rates = _rates(values[rows], self.lengths)
            totals = _totals(rates, self.shares)
            if self.tmm is not None:
                totals *= self.tmm.transform(rates, totals)
            rates *= (1e6 / totals)[:, None]
            rates += 1
            np.log2(rates, out=logged[rows], dtype=logged.dtype, casting="same_kind")
        return logged


def _rates(values: Floats, lengths: Floats | None) -> Floats:
    """A row-major copy, so that a row's sum does not depend on the rows beside it."""
    if (values < 0).any():
        raise InputError(
            "A view declared as counts or tpm holds negative values. If it is already on a log "
            "scale, declare `scale: log2`."
        )
    rates = values.astype(np.float64, order="C")
    if lengths is not None:
        rates /= lengths
    return rates


def _totals(rates: Floats, shares: Floats) -> Floats:
    """Each sample's total as if no feature were missing; missing where that is zero."""
    totals = rates.sum(axis=1)
    for row in np.flatnonzero(np.isnan(totals)):
        measured = ~np.isnan(rates[row])
        covered = shares[measured].sum()
        totals[row] = rates[row][measured].sum() / covered if covered > 0 else 0
    return np.where(totals > 0, totals, np.nan)


def _shares_and_totals(values: Floats, lengths: Floats | None) -> tuple[Floats, Floats]:
    """With scattered missing cells, shares and totals depend on each other: alternate."""
    n, p = values.shape
    shares, totals = np.full(p, 1 / max(p, 1)), np.empty(n)
    for _ in range(_SHARE_ROUNDS):
        sums, counts = np.zeros((2, p))
        for rows in blocks(n, p):
            rates = _rates(values[rows], lengths)
            totals[rows] = _totals(rates, shares)
            rates /= totals[rows, None]
            missing = np.isnan(rates)
            rates[missing] = 0
            sums += rates.sum(axis=0)
            counts += len(rates) - (missing.sum(axis=0) if missing.any() else 0)
        if not sums.any():
            raise InputError("A view declared as counts or tpm has no value above zero.")
        means = sums / np.maximum(counts, 1)
        previous, shares = shares, means / means.sum()
        if counts.min() == counts.max() or np.abs(shares - previous).sum() < 1e-6:
            break
    return shares, totals
