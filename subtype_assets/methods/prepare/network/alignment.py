"""Bring another cohort onto the network's scale through its own reference subjects."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.prepare.network.perturbation import (
    MIN_REFERENCES,
    Perturbation,
    require_references,
)
from subtype_assets.methods.state import Fitted


@dataclass(frozen=True)
class ReferenceAlignment(Fitted):
    """A line for each network gene that maps one cohort's references onto discovery's.

    Cases play no part, so the cohort's mix of subtypes cannot be corrected away. A gene that too
    few references have, or that is constant among them, becomes unmeasured (NaN).

    Attributes
    ----------
    columns
        Those of the network's genes.
    slopes, intercepts
        Each gene's line.

    Examples
    --------
    >>> blood = simulate_blood(seed=1, genes=40)
    >>> network = Perturbation.fit(blood.discovery.values[blood.discovery.is_reference])
    >>> references = blood.validation.values[blood.validation.is_reference]
    >>> aligned = ReferenceAlignment.fit(network, references).transform(references)
    >>> np.allclose(aligned.mean(axis=0), network.means, atol=0.001)
    True
    """

    columns: Ints
    slopes: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, network: Perturbation, reference: Floats) -> Self:
        """Learn each gene's line from another cohort's references.

        Parameters
        ----------
        network
            The one learned in discovery.
        reference
            Log expression, references by the columns that the network was fitted on.

        Returns
        -------
        ReferenceAlignment
            Ready to `transform`.
        """
        require_references(len(reference), "Aligning a cohort")
        values = np.ma.masked_invalid(reference[:, network.columns].astype(np.float64))
        counts = values.count(axis=0)
        usable = (counts >= MIN_REFERENCES) & (values.ptp(axis=0).filled(0) > 0)
        if 2 * usable.sum() < len(usable):
            raise InputError(
                f"The cohort's references measure {usable.sum():,} of the network's "
                f"{len(usable):,} genes, and half are needed. Check its gene ids, or build the "
                "network on genes that it measures."
            )
        deviations = values.std(axis=0, ddof=1).filled(np.nan)[usable]
        log_ratios = np.log(network.deviations[usable] / deviations)
        noise = (1 / (counts[usable] - 1) + 1 / (network.references - 1)) / 2
        slopes = np.full(len(usable), np.nan)
        slopes[usable] = np.exp(_shrink(log_ratios, noise))
        intercepts = network.means - slopes * values.mean(axis=0).filled(np.nan)
        return cls(network.columns, slopes, intercepts)

    def transform(self, values: Floats) -> Floats:
        """Put that cohort's subjects on discovery's scale.

        Parameters
        ----------
        values
            Subjects by the same columns.

        Returns
        -------
        array
            The same matrix with the network's genes aligned, ready for `Perturbation.transform`.
        """
        aligned = values.astype(np.result_type(values, np.float32))
        aligned[:, self.columns] = values[:, self.columns] * self.slopes + self.intercepts
        return aligned


def _shrink(estimates: Floats, noise: Floats) -> Floats:
    """Pull estimates toward their mean by the share of their spread that sampling explains."""
    signal = max(estimates.var() - noise.mean(), 0)
    return estimates.mean() + (estimates - estimates.mean()) * signal / (signal + noise)
