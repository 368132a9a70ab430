"""Whether a sample is like the patients of discovery."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.axes import leading_axes
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.space import MANY_FEATURES, deal_folds
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.transfer.base import ratio, row_products

_COMPONENTS = 10
_FOLDS = 3
_MARGIN = 1.5
_LEAST_SCALE = 0.25  # of the median; a nearly constant feature would otherwise decide alone


@dataclass(frozen=True)
class Subspace(Fitted):
    """The leading principal axes of standardised features, and the variance along each."""

    mean: Floats
    scale: Floats
    axes: Floats
    variances: Floats

    @classmethod
    def fit(cls, values: Floats, seed: int) -> Self:
        """At most a third of the features become axes."""
        mean, scale = values.mean(axis=0), values.std(axis=0)
        least = _LEAST_SCALE * np.median(scale[scale > 0]) if scale.any() else 1.0
        is_wide = len(scale) >= MANY_FEATURES
        scale = np.maximum(scale, least) if is_wide else np.where(scale > 0, scale, least)
        standard = (values - mean) / scale
        rank = int(np.clip(min(standard.shape) // 3, 1, _COMPONENTS))
        axes, sizes = leading_axes(standard, rank, seed)
        return cls(mean, scale, axes, np.maximum(sizes**2 / len(standard), 1e-12))

    def distances(self, values: Floats) -> Floats:
        """Two mean squares per patient: along the axes (Hotelling's), and away from them."""
        is_measured = ~np.isnan(values)
        standard = np.where(is_measured, (values - self.mean) / self.scale, 0)
        scores = row_products(standard, self.axes)
        away = np.maximum((standard**2).sum(axis=1) - (scores**2).sum(axis=1), 0)
        along = (scores**2 / self.variances).mean(axis=1)
        return np.column_stack([along, ratio(away, is_measured.sum(axis=1).astype(np.float64))])


@dataclass(frozen=True)
class Typicality(Fitted):
    """Limits on both distances: 1.5 times the 99th percentile in discovery, held out or not.

    A group of under 1% can lie wholly beyond that percentile, so each group's median counts too.

    With 50 features or more, a profile can also be too smooth to be a measurement (constant, or
    far closer to the axes than anyone in discovery), or lack discovery's correlations (noise has
    almost none of its distance along the axes). On a short questionnaire all of that is normal.
    """

    subspace: Subspace
    upper: Floats
    least_away: float
    least_ratio: float

    @classmethod
    def fit(cls, values: Floats, labels: Ints, seed: int) -> Self:
        folds = deal_folds(np.zeros(len(values), int), _FOLDS, generator(seed, "typicality"))
        held_out = np.empty((len(values), 2))
        for is_out in (folds == fold for fold in np.unique(folds)):
            held_out[is_out] = Subspace.fit(values[~is_out], seed).distances(values[is_out])
        subspace = Subspace.fit(values, seed)
        # Axes that fit noise stretch their own patients, who must not be turned away for that.
        both = np.stack([held_out, subspace.distances(values)], axis=1)
        medians = [np.median(both[labels == label], axis=0) for label in np.unique(labels)]
        upper = _MARGIN * np.max([np.quantile(both, 0.99, axis=0), *medians], axis=(0, 1)) + 1e-9
        if values.shape[1] < MANY_FEATURES or np.any(np.ptp(values, axis=1) == 0):
            return cls(subspace, upper, 0.0, 0.0)
        along, away = held_out.T
        least_ratio = np.min(along / (away + 1e-9)) / 3
        return cls(subspace, upper, float(away.min() / 4), float(least_ratio))

    def predict(self, values: Floats) -> Bools:
        """Which patients lie within the limits."""
        distances = self.subspace.distances(values)
        along, away = distances.T
        is_typical = np.all(distances <= self.upper, axis=1)
        is_typical &= (away >= self.least_away) & (along >= self.least_ratio * away)
        if self.least_away > 0:
            is_typical &= np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
        return is_typical
