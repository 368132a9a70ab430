"""Whether a cohort is on discovery's platform, and the map onto that platform if it is not.

Both matrices have the same columns. A column with a NaN in discovery, or with nothing but NaN in
the new cohort, is not shared.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.space import MANY_FEATURES, subsample
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.transfer.base import ratio, read_columns
from subtype_assets.methods.transfer.typicality import Subspace

_MIN_PATIENTS = 10
_PRIOR_PATIENTS = 10
_MOST = 2000  # patients, and features, in the comparison of platforms
_MAX_SHIFT = 0.4
_MAX_MIX_SHIFT = 2.0
_MAX_SPREAD = 2.0
_LEAST_ERROR = 0.25  # of the squared error that a mean of so many patients has


@dataclass(frozen=True)
class Calibration(Fitted):
    """A straight line per feature, fitted once and then applied to each patient alone.

    It gives the cohort the means and spreads of discovery patients *with the cohort's case mix*.
    Plain centring would instead force discovery's mix of subtypes on it.

    Attributes
    ----------
    slope, intercept
        NaN for a feature that is not shared, or is constant in the cohort.
    matches
        The discovery level taken for each level of the cohort's guide.
    """

    slope: Floats
    intercept: Floats
    matches: dict[str, str]

    @classmethod
    def fit(
        cls, values: Floats, discovery: Floats, weights: Floats, matches: dict[str, str]
    ) -> Self:
        """`weights` give discovery's patients the mix of those in `values`."""
        shared = shared_features(values, discovery)
        new, old = read_columns(values, shared), read_columns(discovery, shared)
        filled = np.where(np.isnan(new), np.nanmean(new, axis=0), new)
        n, weights = len(new), weights / weights.sum()
        mean = weights @ old
        slopes = ratio(np.sqrt(weights @ (old - mean) ** 2), _spread(filled))
        if np.any(is_positive := slopes > 0):
            # A small cohort's spreads are noisy: pull each slope towards the typical one.
            trust = n / (n + _PRIOR_PATIENTS)
            slopes = slopes**trust * np.median(slopes[is_positive]) ** (1 - trust)
        slope, intercept = np.full((2, values.shape[1]), np.nan)
        slope[shared], intercept[shared] = slopes, mean - slopes * filled.mean(axis=0)
        return cls(slope, intercept, matches)

    @property
    def features(self) -> Ints:
        """The columns that come out with values. Derive the platform's classifier on these."""
        return np.flatnonzero(~np.isnan(self.slope))

    def transform(self, values: Floats) -> Floats:
        """The values on discovery's scale."""
        return values * self.slope + self.intercept


def shared_features(values: Floats, discovery: Floats) -> Ints:
    """The columns that both cohorts measured."""
    shared = np.flatnonzero(np.isfinite(values).any(axis=0) & np.isfinite(discovery).all(axis=0))
    if len(shared) == 0:
        raise InputError(
            "The cohort shares no feature with discovery. Check that both name them the same way."
        )
    return shared


def is_same_platform(values: Floats, discovery: Floats, seed: int) -> bool:
    """Whether discovery's frozen parameters suit the cohort, so that it needs no calibration.

    Another case mix moves a cohort's mean along discovery's leading axes, by no more than patients
    differ. Another platform moves it off them, or changes the spread. The limits are effect sizes
    beyond sampling error, since a large cohort always differs significantly.

    A mean can also be too near. If it lacks its own sampling error it was put there, by z-scores or
    a joint correction for batch, and then says nothing of the case mix.
    """
    shared = shared_features(values, discovery)
    old = discovery[np.ix_(subsample(len(discovery), _MOST, seed), shared)]
    varied = np.argsort(-old.var(axis=0), kind="stable")[:_MOST]
    old, new = read_columns(old, varied), read_columns(values, shared[varied])
    subspace = Subspace.fit(old, seed)
    along, away = subspace.distances(np.nanmean(new, axis=0, keepdims=True))[0]
    chance = 2 * (1 / len(new) + 1 / len(old))
    spreads = ratio(np.nanstd(new, axis=0), _spread(old))
    spread = np.nanmedian(spreads) if len(new) >= _MIN_PATIENTS else 1.0
    about_own_mean = subspace.distances(new - np.nanmean(new, axis=0) + subspace.mean)[:, 1]
    least = _LEAST_ERROR * np.nanmean(about_own_mean) / len(new) * (new.shape[1] >= MANY_FEATURES)
    return bool(
        least <= away <= _MAX_SHIFT**2 + chance
        and along <= _MAX_MIX_SHIFT**2 + chance
        and 1 / _MAX_SPREAD**2 <= spread <= _MAX_SPREAD
    )


def _spread(values: Floats) -> Floats:
    """Standard deviations that are exactly zero for a constant column."""
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 0)
