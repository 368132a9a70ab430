"""Variance components of crossed random intercepts, by restricted maximum likelihood.

statsmodels' `MixedLM` takes crossed terms only as one group, with a matrix of patients by patients.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dtrtri

from subtype_assets.methods.arrays import Bools, Floats, Ints, one_hot

_MAX_RATIO = 1e6
_MAX_STEPS = 60


class RandomIntercepts:
    """The model y = mean + one random intercept per term + noise, for any number of responses.

    The unknowns are each term's variance over the noise's. By the Woodbury identity every
    matrix has one row per level, not per patient. Terms are labels with no unused level; a
    patient with no label takes no effect from that term.
    """

    def __init__(self, terms: Sequence[Ints]) -> None:
        indicators = np.hstack([one_hot(term) for term in terms])
        self._design = indicators - indicators.mean(axis=0)  # projects out the mean
        self._products = self._design.T @ self._design
        self._term_of = np.repeat(np.arange(len(terms)), [term.max() + 1 for term in terms])
        self._by_term = one_hot(self._term_of)
        self._freedom = len(indicators) - 1

    def shares(self, response: Floats) -> Floats:
        """Each term's share of the variance, then the residual's."""
        centred = response - response.mean()
        sums = self._design.T @ centred / np.linalg.norm(centred)
        ratios = np.full(self._by_term.shape[1], 0.1)
        deviance, residual, whitener = self._evaluate(ratios, sums)
        for _ in range(_MAX_STEPS):
            gradient, curvature = self._derivatives(ratios, sums, residual, whitener)
            step = _bounded_step(ratios, gradient, curvature)
            if -gradient @ step < 1e-7:
                break
            for length in 0.5 ** np.arange(20):
                trial = np.clip(ratios + length * step, 0, _MAX_RATIO)
                evaluated = self._evaluate(trial, sums)
                if evaluated[0] < deviance:
                    ratios, (deviance, residual, whitener) = trial, evaluated
                    break
            else:
                break
        return np.append(ratios, 1) / (ratios.sum() + 1)

    def _evaluate(self, ratios: Floats, sums: Floats) -> tuple[float, float, Floats]:
        """The profiled deviance, the weighted residual, and W with V⁻¹ = I - Z WᵀW Zᵀ."""
        active = self._active(ratios)
        if not active.any():
            return 0.0, 1.0, np.empty((0, 0))
        roots = np.sqrt(ratios[self._term_of[active]])
        inner = self._products[active][:, active] * roots * roots[:, None]
        inner[np.diag_indices_from(inner)] += 1
        factor = np.linalg.cholesky(inner)
        whitener = dtrtri(factor, lower=True)[0] * roots
        residual = max(1 - np.sum((whitener @ sums[active]) ** 2), 1e-12)
        deviance = 2 * np.log(np.diag(factor)).sum() + self._freedom * np.log(residual)
        return float(deviance), float(residual), whitener

    def _derivatives(
        self, ratios: Floats, sums: Floats, residual: float, whitener: Floats
    ) -> tuple[Floats, Floats]:
        """The gradient, and the Hessian where it is positive, else its expectation."""
        active, by_term = self._active(ratios), self._by_term
        whitened = whitener @ self._products[active]
        weighted = self._products - whitened.T @ whitened
        scores = by_term * (sums - whitened.T @ (whitener @ sums[active]))[:, None]
        traces, fits = np.diag(weighted) @ by_term, (scores**2).sum(axis=0) / residual
        overlap = by_term.T @ weighted**2 @ by_term
        gradient = traces - self._freedom * fits
        observed = 2 * scores.T @ weighted @ scores / residual - np.outer(fits, fits)
        hessian = self._freedom * observed - overlap
        free = (ratios > 0) | (gradient < 0)
        if free.any() and np.linalg.eigvalsh(hessian[free][:, free])[0] > 0:
            return gradient, hessian
        return gradient, overlap - np.outer(traces, traces) / self._freedom

    def _active(self, ratios: Floats) -> Bools:
        return ratios[self._term_of] > 0


def _bounded_step(ratios: Floats, gradient: Floats, curvature: Floats) -> Floats:
    """Descend the quadratic model, holding at zero each ratio that reaches it."""
    step = np.zeros(len(ratios))
    free = (ratios > 0) | (gradient < 0)
    while free.any():
        block = curvature[free][:, free]
        units = 1 / np.sqrt(np.maximum(np.diag(block), 1e-300))
        pull = -(gradient + curvature @ step)[free] * units
        move = np.zeros(len(ratios))
        move[free] = units * np.linalg.lstsq(block * units * units[:, None], pull, 1e-10)[0]
        room = np.divide(ratios + step, -move, out=np.full(len(move), np.inf), where=move < 0)
        first = room.argmin()
        if room[first] >= 1:
            return step + move
        step += room[first] * move
        step[first], free[first] = -ratios[first], False
    return step
