"""Whether a sample is like the patients of discovery."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.selection.space import deal_folds, subsample
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.transfer.base import ratio, row_products

_COMPONENTS = 10
_MAX_PATIENTS = 2000
_FOLDS = 3
_MARGIN = 1.5
_MANY_FEATURES = 50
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
        """By a randomised decomposition. At most a third of the features become axes."""
        mean, scale = values.mean(axis=0), values.std(axis=0)
        least = _LEAST_SCALE * np.median(scale[scale > 0]) if scale.any() else 1.0
        is_wide = len(scale) >= _MANY_FEATURES
        scale = np.maximum(scale, least) if is_wide else np.where(scale > 0, scale, least)
        standard = (values - mean) / scale
        rank = int(np.clip(min(standard.shape) // 3, 1, _COMPONENTS))
        sketch = generator(seed, "subspace").standard_normal((len(standard), rank + 10))
        for _ in range(2):
            sketch = np.linalg.qr(standard @ (standard.T @ sketch))[0]
        _, sizes, axes = np.linalg.svd(sketch.T @ standard, full_matrices=False)
        variances = np.maximum(sizes[:rank] ** 2 / len(standard), 1e-12)
        return cls(mean, scale, np.ascontiguousarray(axes[:rank]), variances)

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

    With 50 features or more, a profile can also be too smooth to be a measurement (constant, or
    far closer to the axes than anyone in discovery), or lack discovery's correlations (noise has
    almost none of its distance along the axes). On a short questionnaire all of that is normal.
    """

    subspace: Subspace
    upper: Floats
    least_away: float
    least_ratio: float

    @classmethod
    def fit(cls, values: Floats, seed: int) -> Self:
        values = values[subsample(len(values), _MAX_PATIENTS, seed)]
        folds = deal_folds(np.zeros(len(values), int), _FOLDS, generator(seed, "typicality"))
        held_out = np.vstack(
            [
                Subspace.fit(values[folds != fold], seed).distances(values[folds == fold])
                for fold in np.unique(folds)
            ]
        )
        subspace = Subspace.fit(values, seed)
        # Axes that fit noise stretch their own patients, who must not be turned away for that.
        both = [np.quantile(own, 0.99, axis=0) for own in (held_out, subspace.distances(values))]
        upper = _MARGIN * np.maximum(*both) + 1e-9
        if values.shape[1] < _MANY_FEATURES or np.any(np.ptp(values, axis=1) == 0):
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
