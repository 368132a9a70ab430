"""Linear discriminant analysis for many features, few patients, and strong continuous factors.

scikit-learn's has no covariance of a few factors and a diagonal, which so many features need.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.axes import leading_axes
from subtype_assets.methods.space import MANY_FEATURES, centres
from subtype_assets.methods.transfer.base import Rule, row_products

_FACTORS = 20
_THRESHOLD = 1.5  # standard errors
_LEAST_NOISE = 0.05  # of a feature's variance; indicators of one variable leave none
_LEVEL = 1e3  # the spread granted to a sample's overall level, in units of noise


@dataclass(frozen=True)
class Discriminant(Rule):
    """The likeliest class, when all share a covariance of a few factors plus independent noise.

    A direction counts by how well it separates the classes, however little variance it holds.
    Unmeasured features are integrated out, not filled in.

    Attributes
    ----------
    mean, scale
        Each feature's mean, and the standard deviation of its noise. The rest is in those units.
    centroids, factors
        Classes by features, and factors by features.
    priors
        The logarithm of each class's share.
    """

    max_values: ClassVar[float] = 4e6

    mean: Floats
    scale: Floats
    centroids: Floats
    factors: Floats
    priors: Floats

    @classmethod
    def choose(cls, contrasts: Floats, each: int) -> Ints:
        """As many raised as lowered, so that a class does not look like a brighter sample."""
        order = np.argsort(contrasts, axis=1, kind="stable")
        return np.unique([order[:, : each // 2], order[:, -(each // 2) :]])

    @classmethod
    def fit(cls, values: Floats, labels: Ints) -> tuple[Self, Ints]:
        n, p = values.shape
        sizes, means = np.bincount(labels), centres(values, labels)
        mean, df = sizes @ means / n, max(1, n - len(sizes))
        residuals = values - means[labels]
        variances = np.einsum("ij,ij->j", residuals, residuals) / df
        typical = np.median(variances) if p >= MANY_FEATURES else variances
        scale = np.sqrt(np.maximum((variances + typical) / 2, 0.01 * means.var(axis=0)))
        residuals /= scale
        axes, spreads, noise = _factors(residuals, df)
        contrasts = (means - mean) / scale / np.sqrt(noise)
        factors = axes * np.sqrt(np.maximum(spreads / noise - 1, 0))[:, None]
        rule = cls(mean, scale * np.sqrt(noise), contrasts, factors, np.log(sizes / n))
        if p >= MANY_FEATURES:
            rule = rule._denoised(np.sqrt(1 / sizes - 1 / n))._without_level()
        return rule, np.arange(p)

    def similarities(self, values: Floats) -> Floats:
        weights, offsets = self._linear
        standard = (values - self.mean) / self.scale
        scores = row_products(standard, weights) + offsets
        for row in np.flatnonzero(np.isnan(scores[:, 0])):
            scores[row] = self._partial(standard[row])
        return scores

    @cached_property
    def _basis(self) -> Floats:
        return np.vstack([self.factors, self.centroids])

    @cached_property
    def _products(self) -> Floats:
        return row_products(self._basis, self._basis)

    @cached_property
    def _linear(self) -> tuple[Floats, Floats]:
        """Each class's weights and offset, for a patient who has every feature."""
        shares, products = self._solve(self._products)
        weights = self.centroids - row_products(shares, self.factors.T)
        return weights, self.priors - products.diagonal() / 2

    def _solve(self, products: Floats) -> tuple[Floats, Floats]:
        """By Woodbury's identity: the centroids' factor scores, and their Mahalanobis products."""
        r = len(self.factors)
        shares = np.linalg.solve(np.eye(r) + products[:r, :r], products[:r, r:]).T
        return shares, products[r:, r:] - row_products(shares, products[r:, :r])

    def _partial(self, standard: Floats) -> Floats:
        """One patient's scores under the same model, on the features that were measured."""
        is_missing, r = np.isnan(standard), len(self.factors)
        if is_missing.all():
            return np.full(len(self.priors), np.nan)
        lacking = self._basis[:, is_missing]
        shares, products = self._solve(self._products - row_products(lacking, lacking))
        own = row_products(np.where(is_missing, 0, standard)[None], self._basis)
        scores = own[:, r:] - row_products(own[:, :r], shares)
        return scores[0] + self.priors - products.diagonal() / 2

    def _denoised(self, errors: Floats) -> Self:
        """Soft-threshold what the factors do not explain of each centroid.

        Otherwise the sampling error of a small class's mean, summed over many features, puts it
        further from its own new patients than a large class is.
        """
        limit = _THRESHOLD * errors[:, None]
        return replace(self, centroids=self.centroids - np.clip(self._linear[0], -limit, limit))

    def _without_level(self) -> Self:
        """With a sample's overall level as one more factor, unless that is what parts classes."""
        level = 1 / self.scale
        factors = np.vstack([self.factors, _LEVEL * level / np.linalg.norm(level)])
        blind = replace(self, factors=factors)
        return blind if np.all(blind._separations() >= self._separations() / 2) else self

    def _separations(self) -> Floats:
        """The squared Mahalanobis distance of each pair of classes."""
        products = self._solve(self._products)[1]
        lengths = products.diagonal()
        return lengths[:, None] + lengths - 2 * products


def _factors(residuals: Floats, df: int) -> tuple[Floats, Floats, float]:
    """Leading axes, the variance along each, and the mean variance along all other directions."""
    p = residuals.shape[1]
    rank = min(_FACTORS, df // 3, p - 1)
    axes, sizes = leading_axes(residuals, rank, seed=0)
    noise = (np.vdot(residuals, residuals) - np.sum(sizes**2)) / (df - rank) / (p - rank)
    return axes, sizes**2 / df, max(float(noise), _LEAST_NOISE)
