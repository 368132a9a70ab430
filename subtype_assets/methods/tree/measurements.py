"""A view as the search reads it: a block at a time, less sample level and what was set aside."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numba import njit

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.views import View

MANY_FEATURES = 100  # from here on, a sample's overall level is taken to be the assay's doing
_PANEL = 20
_PROFILE_DOMINATES = 2.0  # variance between features, over the variance within one


@dataclass(frozen=True)
class Measurements:
    """One view of a study's patients. `values` is never copied whole, nor changed.

    Attributes
    ----------
    rows
        Each patient's row of `values`; -1 for one who lacks the view.
    levels, spreads
        For each row, what is subtracted from it and what it is then divided by.
    design, effects
        Rows by terms, and terms by features: their product is subtracted too.
    is_usable
        For each feature, whether it has not been set aside.
    is_panel
        Whether the features are so many that a subtype must show in several. One of a few
        measurements, or of someone's principal components, may well define a subtype alone.
    """

    name: str
    values: Floats
    rows: Ints
    levels: Floats
    spreads: Floats
    design: Floats
    effects: Floats
    is_usable: Bools
    is_panel: bool

    @classmethod
    def of(cls, view: View) -> Self:
        """Samples with many features are centred, unless these are shares (as beta values are).

        They are scaled too where a common profile makes most of their spread, as in intensities
        and counts. In log ratios the spread is the biology, and dividing by it would push patients
        towards the two ends of any strong factor, and so make a gap.
        """
        values = view.values
        n, p = values.shape
        levels, spreads = np.zeros(n, np.float32), np.ones(n, np.float32)
        is_panel = p >= _PANEL and not _are_components(values)
        if is_panel and p >= MANY_FEATURES and (values.min() < 0 or values.max() > 1):
            levels = values.mean(axis=1, dtype=np.float64).astype(np.float32)
            variances = np.concatenate([values[part].var(axis=1) for part in blocks(n, p)])
            profile = values.mean(axis=0, dtype=np.float64).var()
            if profile > _PROFILE_DOMINATES * (variances.mean() - profile) and variances.all():
                spreads = np.sqrt(variances / variances.mean()).astype(np.float32)
        rows = np.where(view.present, np.cumsum(view.present) - 1, -1)
        design, effects = np.zeros((n, 0), np.float32), np.zeros((0, p), np.float32)
        is_usable = np.ones(p, bool)
        return cls(view.name, values, rows, levels, spreads, design, effects, is_usable, is_panel)

    def as_delivered(self) -> Self:
        """With nothing subtracted, so that values at a detection limit are still tied."""
        zeros = np.zeros_like(self.levels)
        return replace(self, levels=zeros, spreads=zeros + 1, effects=self.effects[:0])

    def read(self, patients: Ints, features: Ints) -> Floats:
        """A new single-precision block. Every one of the patients has the view."""
        found = np.empty((len(patients), len(features)), np.float32)
        rows = self.rows[patients]
        _gather(self.values, rows, features, self.levels, self.spreads, found)
        for part in blocks(*found.shape) if len(self.effects) else ():
            found[part] -= self.design[rows[part]] @ self.effects[:, features]
        return found

    def without_effect(self, patients: Ints, terms: Floats) -> Self:
        """Less the least-squares effect of `terms`, which have a row for each of the patients."""
        has_view = self.rows[patients] >= 0
        if not has_view.any():
            return self
        patients, terms = patients[has_view], terms[has_view] - terms[has_view].mean(axis=0)
        solver = np.linalg.pinv(terms, rtol=1e-6).astype(np.float32)
        features = np.arange(self.values.shape[1])
        parts = blocks(len(features), len(patients), 4_000_000)
        effects = np.hstack([solver @ self.read(patients, features[part]) for part in parts])
        design = np.zeros((len(self.values), terms.shape[1]), np.float32)
        design[self.rows[patients]] = terms
        return replace(
            self,
            design=np.hstack([self.design, design]),
            effects=np.vstack([self.effects, effects]),
        )

    def without_feature(self, feature: int) -> Self:
        return replace(self, is_usable=self.is_usable & (np.arange(len(self.is_usable)) != feature))


def _are_components(values: Floats) -> bool:
    """Whether the first columns are far less correlated than chance would leave them."""
    first = values[:, :_PANEL]
    if not np.ptp(first, axis=0).all():
        return False
    correlations = np.asarray(np.corrcoef(first.T))[np.triu_indices(_PANEL, 1)]
    return bool(len(values) * np.mean(correlations**2) < 0.25)


@njit(cache=True, nogil=True)
def _gather(
    values: Floats, rows: Ints, features: Ints, levels: Floats, spreads: Floats, found: Floats
) -> None:
    for i, row in enumerate(rows):
        level, factor = levels[row], 1 / spreads[row]
        for j, feature in enumerate(features):
            found[i, j] = (values[row, feature] - level) * factor
