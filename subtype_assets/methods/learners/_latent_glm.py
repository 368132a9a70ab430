"""iClusterPlus's latent model for views of any likelihood, fitted by EM with Laplace's method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.special import expit, gammaln

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.learners._features import is_yes, standardised, varying
from subtype_assets.methods.views import View

Family = Literal["gaussian", "binomial", "poisson", "multinomial"]

_ROUNDS, _TOLERANCE = 60, 2e-3
_MOST_LEVELS = 10
_LONGEST_STEP = 1.0  # on the scale of the link


@dataclass
class GlmBlock:
    """One view and its part of the model. A multinomial feature has a column for each level.

    Attributes
    ----------
    starts
        The first column of each multinomial feature.
    loadings
        Factors by columns.
    """

    likelihood: Family
    values: Floats
    starts: Ints
    intercepts: Floats
    loadings: Floats
    noise: Floats

    @classmethod
    def of(cls, view: View, likelihood: Family, factors: int) -> Self:
        values: Floats = varying(view).astype(np.float64)
        starts = np.zeros(0, np.int64)
        if likelihood == "gaussian":
            values = standardised(view)
        elif likelihood == "poisson":
            _require(np.all(values >= 0) and not np.any(values % 1), view, "whole counts")
        else:
            levels = [np.unique(column) for column in values.T]
            most = 2 if likelihood == "binomial" else _MOST_LEVELS
            _require(all(len(own) <= most for own in levels), view, f"at most {most} levels each")
            if likelihood == "binomial":
                values = is_yes(view)
            else:
                starts = np.cumsum([0, *map(len, levels)])[:-1]
                values = np.hstack([values[:, [j]] == own for j, own in enumerate(levels)]) * 1.0
        mean = values.mean(axis=0)
        intercepts = 0 * mean if likelihood == "gaussian" else np.log(mean)
        intercepts -= np.log1p(-mean) if likelihood == "binomial" else 0
        return cls(
            likelihood, values, starts, intercepts, np.zeros((factors, len(mean))), 0 * mean + 1
        )

    def moments(self, factors: Floats) -> tuple[Floats, Floats]:
        """Each cell's mean, and its derivative by the linear predictor."""
        linear = self.intercepts + factors @ self.loadings
        if self.likelihood == "gaussian":
            return linear, np.ones_like(linear)
        if self.likelihood == "binomial":
            return (means := expit(linear)), means * (1 - means) + 1e-4
        means = np.exp(np.clip(linear, -30, 30))
        if self.likelihood == "poisson":
            return means, means + 1e-4
        widths = np.diff(self.starts, append=means.shape[1])
        means /= np.add.reduceat(means, self.starts, axis=1).repeat(widths, axis=1)
        return means, 2 * means * (1 - means) + 1e-4  # Twice the diagonal bounds the curvature.

    def refit(self, factors: Floats, covariance: Floats, penalty: float) -> None:
        """One reweighted lasso step for every column, given the factors' posterior."""
        means, weights = self.moments(factors)
        residuals, n = self.values - means, len(factors)
        step = np.clip(residuals.sum(axis=0) / weights.sum(axis=0), -_LONGEST_STEP, _LONGEST_STEP)
        self.intercepts += step
        residuals -= weights * step
        typical = weights.mean(axis=0)
        for row, (loading, scores) in enumerate(zip(self.loadings, factors.T, strict=True)):
            curvature = scores**2 @ weights / n + typical * covariance[row, row]
            slope = scores @ residuals / n - typical * (covariance[row] @ self.loadings)
            pull = slope + curvature * loading
            target = np.sign(pull) * np.maximum(np.abs(pull) - penalty, 0) / curvature
            step = np.clip(target - loading, -_LONGEST_STEP, _LONGEST_STEP)
            loading += step
            residuals -= weights * np.outer(scores, step)
        if self.likelihood == "gaussian":
            unsure = np.einsum("lj,lj->j", self.loadings, covariance @ self.loadings)
            self.noise = np.maximum(np.mean(residuals**2, axis=0) + unsure, 1e-3)

    def bic(self, factors: Floats) -> float:
        """As the R package counts it: at the factors, with a term for each loading in use."""
        x, means = self.values, self.moments(factors)[0]
        if self.likelihood == "gaussian":
            cells = -((x - means) ** 2 / self.noise + np.log(2 * np.pi * self.noise)) / 2
        elif self.likelihood == "poisson":
            cells = x * np.log(means) - means - gammaln(x + 1)
        else:
            cells = x * np.log(means + 1e-12)
            cells += (1 - x) * np.log(1 - means + 1e-12) if self.likelihood == "binomial" else 0
        return float(-2 * cells.sum() + np.count_nonzero(self.loadings) * np.log(x.size))


def fit_factors(blocks: Sequence[GlmBlock], start: Floats, penalty: float) -> Floats | None:
    """The patients' posterior modes, from standardised `start`. None if no feature is ever kept."""
    factors, count = start, start.shape[1]
    covariance, found = np.zeros((count, count)), None
    for done in range(_ROUNDS):
        for block in [*blocks] * (1 if done else 3):
            block.refit(factors, covariance, penalty)
        if not any(block.loadings.any() for block in blocks):
            break
        slopes, curvatures = -factors, np.tile(np.eye(count).ravel(), (len(factors), 1))
        for block in blocks:
            means, weights = block.moments(factors)
            weighted = block.loadings / block.noise
            slopes = slopes + (block.values - means) @ weighted.T
            curvatures += weights @ (weighted[:, None] * block.loadings).reshape(count**2, -1).T
        inverses = np.linalg.inv(curvatures.reshape(-1, count, count))
        moved = factors + np.clip((inverses @ slopes[..., None])[..., 0], -1, 1)
        # The lasso would otherwise trade ever smaller loadings for ever larger factors.
        moved, covariance = moved - moved.mean(axis=0), inverses.mean(axis=0)
        spreads = np.sqrt(moved.var(axis=0) + covariance.diagonal())
        found, covariance = moved / spreads, covariance / np.outer(spreads, spreads)
        if np.abs(found - factors).max() < _TOLERANCE:
            break
        factors = found
    return found


def _require(holds: bool | np.bool_, view: View, what: str) -> None:
    if not holds:
        raise InputError(
            f'iClusterPlus needs {what} in the features of "{view.name}" for that likelihood. '
            "Name another under `likelihoods`, or declare the view as `numeric` and turn "
            "`standardise` off for it."
        )
