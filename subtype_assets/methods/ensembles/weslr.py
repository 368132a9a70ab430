"""subtype-WESLR (Song et al. 2022): a weighted ensemble with sparse latent representation.

It seeks a non-negative, nearly orthogonal indicator F that is smooth on each view's neighbour
graph, agrees with the base partitions, and is linearly predictable from each view.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.sparse import csr_array

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, one_hot
from subtype_assets.methods.ensembles.base import Consensus, Ensemble, Voter
from subtype_assets.methods.ensembles.tally import settle, voter_weights
from subtype_assets.methods.extension import choose_fitted
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.learners.spectral import affinity, nearest_neighbours
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import View, Views, leading_eigenvectors

_MAX_PATIENTS = 2500


@dataclass(frozen=True)
class Solution:
    """F, the weights, and the objective before each iteration and after the last."""

    indicator: Floats
    view_weights: dict[str, float]
    learner_weights: dict[str, float]
    objective: Floats


@dataclass(frozen=True, kw_only=True)
class WESLR(Ensemble):
    """The defaults are those of the authors' script.

    In the paper's symbols: `neighbours` K, `sigma` θ, `ensemble_weight` δ, `regression_weight` μ,
    `sparsity` λ, `orthogonality` σ, and `exponent` both r1 and r2.
    """

    neighbours: PositiveInt = 20
    sigma: PositiveFloat = 0.5
    ensemble_weight: NonNegativeFloat = 0.1
    regression_weight: NonNegativeFloat = 0.001
    sparsity: NonNegativeFloat = 1.0
    orthogonality: PositiveFloat = 100.0
    exponent: Annotated[float, Field(gt=1)] = 2.0
    iterations: PositiveInt = 2000

    def combine(
        self, voters: Sequence[Voter], k: int, views: Views, guide: Ints | None, seed: int
    ) -> Consensus:
        rows = choose_fitted(views, False, _MAX_PATIENTS, seed)
        if len(rows) < k:
            raise InputError(
                f"k = {k} is more than the {len(rows)} patients who have every view, as WESLR "
                "needs. Lower k, or use views that more patients have."
            )
        fitted = views.subset(rows)
        solution = self.solve([Voter(v.learner, v.labels[rows]) for v in voters], k, fitted, seed)
        labels = np.full(views.n_patients, NO_LABEL)
        labels[rows] = solution.indicator.argmax(axis=1)
        return replace(
            settle(labels, voters, views),
            view_weights=solution.view_weights,
            learner_weights=solution.learner_weights,
        )

    def solve(self, voters: Sequence[Voter], k: int, views: Views, seed: int) -> Solution:
        """Minimise the objective by multiplicative updates, on patients who have every view."""
        graphs = _Graphs([self._neighbour_graph(view) for view in views], voters)
        regressions = [_Regression(view, k, self, seed) for view in views]
        weights = self._balance(np.ones(len(graphs.degrees)), len(views))
        indicator = _start(graphs.laplacian(self._strengths(weights, len(views))), k, seed)
        objective, change = [], np.inf
        for done in range(self.iterations + 1):
            pulls = graphs.pulls(indicator)
            roughness = graphs.roughness(indicator, pulls)
            if done:
                weights = self._balance(roughness, len(views))
            strengths = self._strengths(weights, len(views))
            overlap = indicator.T @ indicator
            objective.append(
                strengths @ roughness
                + sum(regression.cost(indicator) for regression in regressions)
                + self.orthogonality / 2 * np.sum((overlap - np.eye(k)) ** 2)
            )
            if done == self.iterations or change < 1e-5:
                break
            predicted = self.regression_weight * np.sum([r.predicted for r in regressions], axis=0)
            gain = (strengths @ pulls).reshape(indicator.shape) + self.orthogonality * indicator
            stiffness = strengths @ graphs.degrees + len(views) * self.regression_weight
            loss = stiffness[:, None] * indicator + self.orthogonality * indicator @ overlap
            indicator = _step(indicator, predicted, gain, loss)
            change = sum(regression.update(indicator) for regression in regressions) / len(views)
        shares = weights.tolist()
        return Solution(
            indicator,
            dict(zip((view.name for view in views), shares[: len(views)], strict=True)),
            dict(zip(graphs.learners, shares[len(views) :], strict=True)),
            np.array(objective),
        )

    def _neighbour_graph(self, view: View) -> Any:
        kernel = affinity(view.distances(), self.neighbours, self.sigma)
        near = nearest_neighbours(kernel, self.neighbours)
        np.fill_diagonal(near, False)
        return csr_array(near | near.T, dtype=np.float64)

    def _balance(self, roughness: Floats, n_views: int) -> Floats:
        """The best weights: those of the views, then those of the learners, each summing to 1."""
        parts = np.maximum(roughness[:n_views], 1e-12), np.maximum(roughness[n_views:], 1e-12)
        weights = [(part.min() / part) ** (1 / (self.exponent - 1)) for part in parts]
        return np.concatenate([part / part.sum() for part in weights])

    def _strengths(self, weights: Floats, n_views: int) -> Floats:
        strengths = weights**self.exponent
        strengths[n_views:] *= self.ensemble_weight
        return strengths


class _Graphs:
    """One graph for each view, then one for each learner, which links those it puts together."""

    def __init__(self, adjacencies: list[Any], voters: Sequence[Voter]) -> None:
        self.adjacencies = adjacencies
        runs: dict[str, list[Floats]] = {}
        for voter, weight in zip(voters, voter_weights(voters), strict=True):
            runs.setdefault(voter.learner, []).append(np.sqrt(weight) * one_hot(voter.labels))
        self.learners = list(runs)
        self.members = [np.hstack(columns) for columns in runs.values()]
        self.degrees = self.pulls(np.ones((len(voters[0].labels), 1)))

    def pulls(self, indicator: Floats) -> Floats:
        """Each adjacency matrix times `indicator`, flattened to a row."""
        products = [adjacency @ indicator for adjacency in self.adjacencies]
        products += [members @ (members.T @ indicator) for members in self.members]
        return np.array(products).reshape(len(products), -1)

    def roughness(self, indicator: Floats, pulls: Floats) -> Floats:
        """tr(F'LF) for each graph's Laplacian L."""
        lengths = np.einsum("ij,ij->i", indicator, indicator)
        return self.degrees @ lengths - pulls @ indicator.ravel()

    def laplacian(self, strengths: Floats) -> Floats:
        laplacian = np.diag(strengths @ self.degrees)
        for strength, adjacency in zip(strengths, self.adjacencies, strict=False):
            laplacian -= strength * adjacency.toarray()
        for strength, members in zip(strengths[len(self.adjacencies) :], self.members, strict=True):
            laplacian -= strength * members @ members.T
        return laplacian


class _Regression:
    """Sparse non-negative loadings that predict F from one view's principal scores.

    The scores are orthogonal, so the update needs no features-by-features matrix.
    """

    def __init__(self, view: View, k: int, settings: WESLR, seed: int) -> None:
        scores = view.scores
        variances = np.sum(scores**2, axis=0)
        # A view with a score for every patient could predict any F, so it is cut as in the paper.
        if view.shape[1] >= view.shape[0]:
            count = np.searchsorted(np.cumsum(variances), 0.95 * variances.sum()) + 1
            scores, variances = np.ascontiguousarray(scores[:, :count]), variances[:count]
        self.scores, self.variances = scores, variances[:, None]
        self.weight, self.sparsity = settings.regression_weight, settings.sparsity
        self.loadings: Floats = generator(seed, "weslr").random((len(variances), k))
        self.predicted = scores @ self.loadings

    def cost(self, indicator: Floats) -> float:
        misfit, norms = self.predicted - indicator, self.loadings.sum(axis=0)
        return float(self.weight * np.vdot(misfit, misfit) + self.sparsity * norms @ norms)

    def update(self, indicator: Floats) -> float:
        """Take one step, and return its relative size."""
        before = self.loadings
        loss = self.weight * self.variances * before + self.sparsity * before.sum(axis=0)
        self.loadings = _step(before, self.weight * (self.scores.T @ indicator), 0.0, loss)
        self.predicted = self.scores @ self.loadings
        return float(np.linalg.norm(self.loadings - before) / (np.linalg.norm(before) + 1e-300))


def _step(values: Floats, signed: Floats, gain: Floats | float, loss: Floats) -> Floats:
    """A multiplicative update; `signed` adds to the gain or to the loss, as its sign says."""
    up, down = gain + np.maximum(signed, 0), loss + np.maximum(-signed, 1e-200)
    stepped = values * np.sqrt(up / down)
    stepped[stepped < 1e-100] = 0  # arithmetic on denormal numbers is slow
    return stepped


def _start(laplacian: Floats, k: int, seed: int) -> Floats:
    """A softened spectral partition. Random starts end in worse minima."""
    indicator = one_hot(kmeans(leading_eigenvectors(-laplacian, k)[1], k, seed), k) + 0.2
    return indicator / np.linalg.norm(indicator, axis=0)
