"""iClusterBayes: a latent factor model that selects its features (Mo et al. 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numba import njit
from pydantic import Field, NonNegativeInt, PositiveInt

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.learners._features import is_yes, standardised
from subtype_assets.methods.learners._svd import approximate_svd
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import Views


@dataclass(frozen=True)
class Posterior:
    """Mean factors, and each varying feature's chance of bearing on them (binary ones last)."""

    factors: Floats
    inclusion: Floats


@dataclass(frozen=True, kw_only=True)
class IClusterBayes(Learner):
    """k-means on the posterior means of k - 1 factors, sampled by Gibbs.

    `prior_inclusion` is the prior chance that a feature depends on the factors. Binary views
    have a probit link.
    """

    task_per = ("seed", "k")

    prior_inclusion: Annotated[float, Field(gt=0, lt=1)] = 0.5
    burn_in: NonNegativeInt = 200
    draws: PositiveInt = 400

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        return {
            k: kmeans(self.sample(views, max(k - 1, 1), seed).factors, k, seed, starts=100)
            for k in ks
        }

    def sample(self, views: Views, count: int, seed: int) -> Posterior:
        """The posterior of a model with `count` factors."""
        random = generator(seed, "iclusterbayes", count)
        features, answers = _features(views)
        n, gaussians = views.n_patients, len(features) - len(answers)
        mean, inclusion = np.zeros((n, count)), np.zeros(len(features))
        if not len(features):
            return Posterior(mean, inclusion)
        factors = reference = _principal_start(features, count, random)
        variances, intercepts = np.ones(len(features)), np.zeros(len(answers))
        log_odds = float(np.log(self.prior_inclusion / (1 - self.prior_inclusion)))
        for sweep in range(-self.burn_in, self.draws):
            # On these axes a feature's loadings are independent given the factors.
            energies, axes = np.linalg.eigh(factors.T @ factors)
            turned = np.ascontiguousarray((factors @ axes).T, dtype=np.float32)
            loadings, evidence = _draw_features(
                features, turned, np.maximum(energies, 0), variances, gaussians, log_odds, random
            )
            precision = np.eye(count) + (loadings.T / variances) @ loadings
            factors, expected = _draw_factors(evidence.T, precision, random)
            if len(answers):
                fitted = loadings[gaussians:] @ factors.T
                _draw_latent(features[gaussians:], answers, fitted, intercepts, random)
            factors = _unit_variance(factors @ axes.T)
            if sweep == 0:
                reference = factors
            if sweep >= 0:
                # The factors are identified only up to rotation.
                left, _, right = np.linalg.svd(factors.T @ reference)
                mean += expected @ (axes.T @ left @ right)
                inclusion += loadings[:, 0] != 0
        return Posterior(mean / self.draws, inclusion / self.draws)


def _features(views: Views) -> tuple[Floats, Floats]:
    """Features by patients: z-scores with the binary views last, and those views as 0 and 1."""
    binary = [view for view in views if view.is_binary]
    ordered = [view for view in views if not view.is_binary] + binary
    features = np.vstack([standardised(view).T for view in ordered], dtype=np.float32)
    answers = np.vstack([np.empty((0, views.n_patients)), *(is_yes(view).T for view in binary)])
    return np.ascontiguousarray(features), np.ascontiguousarray(answers)


def _principal_start(features: Floats, count: int, random: np.random.Generator) -> Floats:
    leading = approximate_svd(features.T, count + 10, random)[0][:, :count]
    beyond_rank = random.standard_normal((len(leading), count - leading.shape[1]))
    return _unit_variance(np.hstack([leading, beyond_rank]))


def _unit_variance(factors: Floats) -> Floats:
    centred = factors - factors.mean(axis=0)
    return centred / np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred) + 1e-300)


def _draw_factors(
    evidence: Floats, precision: Floats, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """A draw and its expectation. Averaging the latter gives identical patients one answer."""
    root = np.linalg.inv(np.linalg.cholesky(precision))
    expected = evidence @ (root.T @ root)
    return expected + random.standard_normal(evidence.shape) @ root, expected


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _draw_features(
    features: Floats,
    factors: Floats,
    energies: Floats,
    variances: Floats,
    gaussians: int,
    prior_log_odds: float,
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Draw each feature's switch, loadings and variance, reading the matrix once.

    `factors` has orthogonal rows, of squared lengths `energies`. Returns the loadings B and the
    evidence for the next factors, BᵀΨ⁻¹X.
    """
    count, n = factors.shape
    loadings = np.zeros((len(features), count))
    evidence = np.zeros((count, n), dtype=np.float32)
    products, precisions = np.empty(count), np.empty(count)
    for j in range(len(features)):
        weight, log_odds = 1 / variances[j], prior_log_odds
        for axis in range(count):
            product = np.float32(0)
            for i in range(n):
                product += features[j, i] * factors[axis, i]
            products[axis] = product
            precisions[axis] = 1 + energies[axis] * weight
            log_odds += ((product * weight) ** 2 / precisions[axis] - np.log(precisions[axis])) / 2
        is_on = random.random() * (1 + np.exp(min(-log_odds, 700.0))) < 1
        residual = float(n)
        for axis in range(count if is_on else 0):
            noise = random.standard_normal() * np.sqrt(precisions[axis])
            loading = loadings[j, axis] = (products[axis] * weight + noise) / precisions[axis]
            residual += loading * (energies[axis] * loading - 2 * products[axis])
        if j < gaussians:
            variances[j] = (1 + max(residual, 0.0) / 2) / random.standard_gamma(1 + n / 2)
        for axis in range(count if is_on else 0):
            share = np.float32(loadings[j, axis] / variances[j])
            for i in range(n):
                evidence[axis, i] += share * features[j, i]
    return loadings, evidence


@njit(cache=True, nogil=True)
def _draw_latent(
    latent: Floats, answers: Floats, fitted: Floats, intercepts: Floats, random: np.random.Generator
) -> None:
    """Albert and Chib's augmentation: redraw the normal values behind the answers.

    Also redraws the intercepts, and stores `latent` with them taken off.
    """
    n = latent.shape[1]
    for j in range(len(latent)):
        total = 0.0
        for i in range(n):
            sign, mean = 2 * answers[j, i] - 1, intercepts[j] + fitted[j, i]
            latent[j, i] = mean + sign * _normal_above(-sign * mean, random)
            total += latent[j, i] - fitted[j, i]
        intercepts[j] = total / (n + 1) + random.standard_normal() / np.sqrt(n + 1)
        for i in range(n):
            latent[j, i] -= intercepts[j]


@njit(cache=True, nogil=True, inline="always")
def _normal_above(bound: float, random: np.random.Generator) -> float:
    """A standard normal draw beyond `bound`; in the tail, by Robert's exponential proposals."""
    while True:
        if bound < 0:
            draw = random.standard_normal()
            if draw > bound:
                return draw
        else:
            rate = (bound + np.sqrt(bound * bound + 4)) / 2
            draw = bound + random.standard_exponential() / rate
            if 2 * random.standard_exponential() > (draw - rate) ** 2:
                return draw
