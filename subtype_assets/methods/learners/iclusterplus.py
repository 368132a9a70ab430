"""iClusterPlus's latent model (Mo et al. 2013), fitted by EM instead of by sampling."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numba import njit
from pydantic import NonNegativeFloat

from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.arrays import Floats, Ints, fix_signs
from subtype_assets.methods.learners._features import standardised
from subtype_assets.methods.learners._latent_glm import Family, GlmBlock, fit_factors
from subtype_assets.methods.learners._svd import approximate_svd
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import View, Views

_ROUNDS = 200
_EXACT_ROUNDS = 3
_SUBSPACE = 48
_PENALTIES = (0.01, 0.03, 0.06, 0.1, 0.2, 0.4)
_NO_FEATURE = "iClusterPlus kept no feature. Lower its `penalty`."


@dataclass(frozen=True, kw_only=True)
class IClusterPlus(Learner):
    """k-means on k - 1 latent factors whose loadings carry a lasso `penalty`.

    `likelihoods` names each view's. By default a view whose features all have two levels is
    binomial, and any other Gaussian. The penalty "bic" is chosen from a grid. Only the closing
    k-means draws random numbers.
    """

    is_stochastic = False

    penalty: NonNegativeFloat | Literal["bic"] = 0.03
    likelihoods: dict[str, Family] = field(default_factory=dict, hash=False)

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        factors = self.factors(views, [max(k - 1, 1) for k in ks])
        return {k: kmeans(z, k, seed, starts=100) for k, z in zip(ks, factors, strict=True)}

    def departures(self, views: int) -> str:
        tuned = "one for all views, chosen by BIC" if self.penalty == "bic" else "not tuned"
        return (
            "iClusterPlus was fitted by EM, where its authors sample, with Gaussian features "
            f"standardised; its lasso penalty was {tuned}."
        )

    def factors(self, views: Views, counts: Sequence[int]) -> list[Floats]:
        """The patients' places in the latent space, for each number of factors."""
        names = [view.name for view in views]
        for name in self.likelihoods.keys() - set(names):
            raise InputError(f'`likelihoods` names no view "{name}". {suggest(name, names)}')
        kinds = [self.likelihoods.get(view.name) or _usual_likelihood(view) for view in views]
        if self.penalty != "bic" and set(kinds) == {"gaussian"}:
            return self._gaussian_factors(views, counts, self.penalty)
        data, found = standardised(views, np.float32), []
        for count in counts:
            start = _leading_subspace(data, _subspace_size(count))[0][:, :count].astype(np.float64)
            fits = []
            for penalty in _PENALTIES if self.penalty == "bic" else [self.penalty]:
                pairs = zip(views, kinds, strict=True)
                blocks = [GlmBlock.of(view, kind, start.shape[1]) for view, kind in pairs]
                if (own := fit_factors(blocks, start * np.sqrt(len(start)), penalty)) is not None:
                    fits.append((sum(block.bic(own) for block in blocks), own))
            if not fits:
                raise InputError(_NO_FEATURE)
            found.append(min(fits, key=lambda fit: fit[0])[1])
        return found

    def _gaussian_factors(
        self, views: Views, counts: Sequence[int], penalty: float
    ) -> list[Floats]:
        """The posterior means, which are exact and far quicker if every view is Gaussian.

        The factors lie close to the leading principal components. So EM runs on the data's
        projection onto those, and only its last rounds read the whole matrix.
        """
        data = standardised(views, np.float32)
        n = len(data)
        sizes = [_subspace_size(count) for count in counts]
        subspaces = {size: _leading_subspace(data, size) for size in set(sizes)}
        found: list[Floats] = []
        for count, size in zip(counts, sizes, strict=True):
            basis, projected = subspaces[size]
            start = np.sqrt(n) * np.eye(len(projected))[:count]
            model = _Model(start, n, data.shape[1], penalty)
            model.improve(projected, _ROUNDS)
            model.factors = model.factors @ basis.T
            model.improve(data, _EXACT_ROUNDS)
            found.append(model.factors.T)
        return found


class _Model:
    """EM's state. `factors` and `loadings` have a row for each factor."""

    def __init__(self, factors: Floats, patients: int, features: int, penalty: float) -> None:
        self.factors = factors
        self.patients = patients
        self.penalty = penalty
        self.loadings = np.zeros((len(factors), features), dtype=np.float32)
        self.covariance = np.zeros((len(factors), len(factors)))

    def improve(self, data: Floats, rounds: int) -> None:
        """EM on standardised data, in any orthonormal basis that `factors` shares."""
        for _ in range(rounds):
            moments = self.factors @ self.factors.T / self.patients + self.covariance
            moments = moments.astype(np.float32)
            cross = (self.factors / self.patients).astype(np.float32) @ data
            before = self.loadings.copy()
            _lasso(self.loadings, cross, moments, self.penalty)
            if not self.loadings.any():
                if not before.any():
                    raise InputError(_NO_FEATURE)
                # Unrelated features let the loadings fade away. The last factors then stand.
                self.loadings = before
                return
            explained = np.einsum("lj,lj->j", self.loadings, 2 * cross - moments @ self.loadings)
            weighted = self.loadings / np.maximum(1 - explained, 1e-3)
            self.covariance = np.linalg.inv(np.eye(len(moments)) + weighted @ self.loadings.T)
            self.factors = self.covariance @ (data @ weighted.T).T
            if np.abs(self.loadings - before).max() < 1e-4:
                return


def _usual_likelihood(view: View) -> Family:
    values = view.values
    low, high = values.min(axis=0), values.max(axis=0)
    is_binary = view.is_binary or all(np.all((row == low) | (row == high)) for row in values)
    return "binomial" if is_binary else "gaussian"


def _subspace_size(factors: int) -> int:
    return -(-3 * factors // _SUBSPACE) * _SUBSPACE


def _leading_subspace(data: Floats, size: int) -> tuple[Floats, Floats]:
    """About the leading left singular vectors, and the data in that basis."""
    basis = fix_signs(approximate_svd(data, size, generator(0, "subspace"))[0])
    return basis, basis.T @ data


@njit(cache=True, nogil=True)
def _lasso(loadings: Floats, cross: Floats, moments: Floats, penalty: float) -> None:
    """Coordinate descent for all features at once, from the last round's loadings."""
    count, features = loadings.shape
    partial = np.empty(features, dtype=np.float32)
    for _ in range(3):
        for factor in range(count):
            row = loadings[factor]
            for j in range(features):
                partial[j] = cross[factor, j]
            for other in range(count):
                if other != factor:
                    overlap, theirs = moments[other, factor], loadings[other]
                    for j in range(features):
                        partial[j] -= overlap * theirs[j]
            bound = np.float32(penalty * np.sqrt(moments[factor, factor]))
            scale = np.float32(1 / moments[factor, factor])
            for j in range(features):
                row[j] = (partial[j] - min(max(partial[j], -bound), bound)) * scale
