"""What the shape of a cohort says of its mix of subtypes.

Another platform may move and stretch every feature, so a cohort's mean says nothing. How its
patients spread about that mean does: it is wide along the contrast of two subtypes only if both are
there, and lopsided if one is rare. Here each feature is standardised within the cohort, and the
result is compared with what discovery's patients would give under each mix.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import orth
from scipy.special import logsumexp, softmax

from subtype_assets.methods.arrays import Floats, Ints, one_hot
from subtype_assets.methods.axes import leading_axes
from subtype_assets.methods.space import centres

_OTHER_AXES = 4
_KEPT_SIGNAL = 0.1, 1.3  # the least and the most, as a share of discovery's variance
_TAILS = 15  # degrees of freedom
_RIDGE = 0.03  # of the mean variance along the axes
_LEAST_VARIANCE = 0.05  # of a feature's, in all of discovery
_PRIOR_PATIENTS = 15  # of the pooled covariance, in each subtype's own
_MOST_PATIENTS = 300  # No two populations are so alike that more would be more evidence.

# The prior's standard deviations for the logarithm of each subtype's share over discovery's.
_TILTS = (0.3, 0.3, 1.0, 4.0)
_DRAWS, _KEPT, _ROUNDS = 400, 100, 8


class Shape:
    """A cohort and discovery along the subtypes' contrasts, and a few other axes for the scale.

    Parameters
    ----------
    values, discovery
        In the same columns, all of which vary in both. No value is missing.
    labels
        Discovery's. Every class from 0 up has a patient.
    """

    def __init__(self, values: Floats, discovery: Floats, labels: Ints, seed: int) -> None:
        old, new = ((v - v.mean(axis=0)) / v.std(axis=0) for v in (discovery, values))
        n, sizes = len(old), np.bincount(labels)
        residuals = old - centres(old, labels)[labels]
        contrasts = (one_hot(labels) / sizes - 1 / n) * np.sqrt(sizes / n)
        mixing = np.hstack([contrasts, _other_scores(old, old.T @ contrasts, seed)])
        _, lengths, rotation = np.linalg.svd(old.T @ mixing, full_matrices=False)
        is_axis = lengths > 1e-4 * lengths[0]
        self._mixing = mixing @ rotation[is_axis].T / lengths[is_axis]
        self._axes = (old.T @ self._mixing).astype(np.float32)
        # Discovery's patients made the axes, and would seem further apart than new ones are.
        self._own = (old * residuals * (sizes / np.maximum(sizes - 1, 1))[labels, None]).astype("f")
        self._old, self._squares = old.astype(np.float32), (old**2).astype(np.float32)
        self._members, self._labels = one_hot(labels), labels
        self._scores = new @ self._axes
        # Each subtype's shape is known only from its own share of discovery.
        self._patients = 1 / (1 / len(new) + min(len(sizes), 3) / n + 1 / _MOST_PATIENTS)

    def log_likelihood(self, weights: Floats) -> float:
        """Of the cohort, if it were drawn from discovery's patients with these chances."""
        return float(self._patients * logsumexp(self._densities(weights), axis=0).mean())

    def classes(self, weights: Floats) -> Ints:
        """Each patient's likeliest subtype under that mix."""
        return np.asarray(self._densities(weights).argmax(axis=0))

    def _densities(self, weights: Floats) -> Floats:
        """Subtypes by patients: the log of each one's share times its Student's t density."""
        single = weights.astype(np.float32)
        variances = single @ self._squares - (single @ self._old) ** 2
        gains = 1 / np.sqrt(np.maximum(variances, _LEAST_VARIANCE))
        scores = self._old @ (self._axes * gains[:, None])
        scores = scores - self._mixing * (self._own @ gains)[:, None]
        scores -= weights @ scores
        # A noisier platform weakens every axis alike, and puts noise in the place of what is lost.
        total = np.mean(self._scores**2)
        kept = np.clip((total - 1) / max((weights @ scores**2).mean() - 1, 1e-3), *_KEPT_SIGNAL)
        scores *= np.sqrt(kept)
        shares = weights @ self._members
        within = self._members.T * weights / np.maximum(shares, 1e-300)[:, None]
        means = within @ scores
        residuals, d = scores - means[self._labels], scores.shape[1]
        own = (within[:, None, :] * residuals.T) @ residuals
        counts = 1 / np.maximum((within**2).sum(axis=1), 1e-3)
        trust = (counts / (counts + _PRIOR_PATIENTS + d))[:, None, None]
        covariances = trust * own + (1 - trust) * np.tensordot(shares, own, 1)
        scales = (covariances + (max(1 - kept, 0) + _RIDGE * total) * np.eye(d)) * (1 - 2 / _TAILS)
        roots = np.linalg.inv(np.linalg.cholesky(scales))
        apart = (((self._scores - means[:, None]) @ roots.transpose(0, 2, 1)) ** 2).sum(axis=2)
        heights = np.log(np.maximum(shares, 1e-300) * roots.diagonal(axis1=1, axis2=2).prod(axis=1))
        return heights[:, None] - (_TAILS + d) / 2 * np.log1p(apart / _TAILS)


def _other_scores(old: Floats, contrasts: Floats, seed: int) -> Floats:
    """On the leading axes beside the contrasts. One that noise could give would not recur."""
    (n, p), basis = old.shape, orth(contrasts, 1e-4)
    rest = old - old @ basis @ basis.T
    axes, sizes = leading_axes(rest, min(_OTHER_AXES, n // 10), seed)
    noise = (np.vdot(rest, rest) - np.sum(sizes**2)) / (n * p) * (np.sqrt(n) + np.sqrt(p)) ** 2
    is_real = sizes**2 > max(2 * noise, 1e-6)
    return rest @ axes[is_real].T / sizes[is_real] / np.sqrt(n)


def prior_tilts(k: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Draws by subtypes, and the spread that each was drawn with. Half are near discovery's mix."""
    spreads = np.resize(_TILTS, _DRAWS)[:, None]
    return spreads * rng.standard_normal((_DRAWS, k)), spreads


def likely_tilts(
    log_likelihood: Callable[[Floats], float], k: int, rng: np.random.Generator
) -> Floats:
    """Draws from the posterior, by sequential Monte Carlo with Crank-Nicolson moves."""
    tilts, spreads = prior_tilts(k, rng)
    fits, heat = np.array([log_likelihood(tilt) for tilt in tilts]), 0.0
    for last in np.arange(_ROUNDS) == _ROUNDS - 1:
        step = 1 - heat
        while not last and 1 / np.sum(softmax(step * fits) ** 2) < _KEPT / 2:
            step *= 0.7
        heat += step
        places = (np.arange(_KEPT) + rng.random()) / _KEPT
        kept = np.searchsorted(softmax(step * fits).cumsum()[:-1], places)
        tilts, spreads, fits = tilts[kept], spreads[kept], fits[kept]
        reach = np.exp(rng.uniform(np.log(0.05), 0, tilts.shape)) * (
            rng.random(tilts.shape) < 3 / k
        )
        moved = np.sqrt(1 - reach**2) * tilts + reach * spreads * rng.standard_normal(tilts.shape)
        found = np.array([log_likelihood(tilt) for tilt in moved])
        is_taken = -rng.exponential(size=_KEPT) < heat * (found - fits)
        tilts[is_taken], fits[is_taken] = moved[is_taken], found[is_taken]
        if heat >= 1:
            break
    return tilts
