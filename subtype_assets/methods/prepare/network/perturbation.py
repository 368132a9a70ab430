"""How far each gene of a subject lies from what its Markov blanket predicts in references."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.prepare.network.search import search_network
from subtype_assets.methods.state import Fitted

MIN_REFERENCES = 10
MAX_GENES = 10_000
# A gene that repeats another has no error at all, and must not outweigh the rest by rounding.
_LEAST_ERROR = 0.05

Feature = Literal["cube_root", "squared"]


@dataclass(frozen=True)
class Perturbation(Fitted):
    """A gene network learned on reference subjects, and a regression for each gene.

    It holds summaries only: nothing has a row for each subject. Genes are numbered by their place
    in `columns`.

    Attributes
    ----------
    means, deviations
        Of each gene, among the references.
    references, feature
        The number of references, and the kind of feature.
    columns
        The columns of the input that are the network's genes, ascending.
    edges, is_directed
        Source and target of each edge, and whether the data settle that direction.
    starts, members
        Gene g's blanket is `members[starts[g]:starts[g + 1]]`.
    correlations
        For each gene in turn, the flattened correlation matrix of its blanket and then itself.
    errors
        The root mean square of each gene's leave-one-out residuals, in standard deviations.

    Examples
    --------
    >>> cohort = simulate_blood(seed=1, genes=40).discovery
    >>> network = Perturbation.fit(cohort.values[cohort.is_reference])
    >>> network.transform(cohort.values[~cohort.is_reference]).shape
    (320, 40)
    >>> around_first = network.edges[network.neighbourhood(np.array([0]))]
    """

    columns: Ints
    means: Floats
    deviations: Floats
    edges: Ints
    is_directed: Bools
    starts: Ints
    members: Ints
    correlations: Floats
    errors: Floats
    references: int
    feature: Feature

    @classmethod
    def fit(
        cls,
        reference: Floats,
        most_variable: int = 3000,
        penalty: float = 8.0,
        feature: Feature = "cube_root",
    ) -> Self:
        """Learn the network, and each gene's regression on its neighbours.

        Parameters
        ----------
        reference
            Log expression, references by genes. Genes that are constant or have a missing value are
            left out.
        most_variable
            The most genes in the network.
        penalty
            The search's cost of an edge, in units of the BIC's.
        feature
            "squared" for each scaled residual's square, or "cube_root" for the cube root of that.

        Returns
        -------
        Perturbation
            Ready to `transform`.
        """
        if penalty <= 0:
            raise InputError("The network's penalty must be above 0. The usual value is 8.")
        columns = _choose_genes(reference, most_variable)
        values = reference[:, columns].astype(np.float64)
        means, deviations = values.mean(axis=0), values.std(axis=0, ddof=1)
        scaled = (values - means) / deviations
        correlations = scaled.T @ scaled
        correlations /= len(scaled) - 1
        graph = search_network(correlations, len(scaled), penalty)
        blankets = [sorted(graph.blanket(gene)) for gene in range(len(columns))]
        edges = sorted((s, t) for t, parents in enumerate(graph.parents) for s in parents)
        blocks = [correlations[np.ix_([*b, g], [*b, g])] for g, b in enumerate(blankets)]
        left_out = [_left_out(scaled, g, blanket) for g, blanket in enumerate(blankets)]
        return cls(
            columns=columns,
            means=means,
            deviations=deviations,
            edges=np.array(edges, dtype=np.int64).reshape(-1, 2),
            is_directed=np.array([s in graph.compelled[t] for s, t in edges], dtype=bool),
            starts=np.cumsum([0, *map(len, blankets)]),
            members=np.array([gene for blanket in blankets for gene in blanket], dtype=np.int64),
            correlations=np.concatenate([block.ravel() for block in blocks]),
            errors=np.maximum(np.sqrt(np.mean(np.square(left_out), axis=1)), _LEAST_ERROR),
            references=len(scaled),
            feature=feature,
        )

    def blanket(self, gene: int) -> Ints:
        """The gene's parents, its children and their other parents."""
        return self.members[self.starts[gene] : self.starts[gene + 1]]

    def neighbourhood(self, genes: Ints) -> Bools:
        """Which edges to draw to show these genes with their blankets.

        Parameters
        ----------
        genes
            Their numbers in the network.

        Returns
        -------
        array of bool
            One for each of `edges`.
        """
        shown = np.concatenate([genes, *(self.blanket(gene) for gene in genes)])
        return np.isin(self.edges[:, 0], shown) & np.isin(self.edges[:, 1], shown)

    def transform(self, values: Floats) -> Floats:
        """How far each gene departs from the network, in subjects that were not references.

        Parameters
        ----------
        values
            Subjects by the columns that `fit` saw, NaN where unmeasured.

        Returns
        -------
        array
            Subjects by network genes. An unmeasured gene has no feature (NaN), and other genes are
            predicted from what is left of their blankets.
        """
        scaled = self._scale(values)
        residuals = np.empty(scaled.shape, dtype=np.float32, order="F")
        ends = np.cumsum((np.diff(self.starts) + 1) ** 2)
        for gene, block in enumerate(np.split(self.correlations, ends[:-1])):
            local = [*self.blanket(gene), gene]
            square = block.reshape(len(local), len(local))
            residuals[:, gene] = _residuals(scaled[:, local], square, self.references)
        return self._features(residuals)

    def leave_one_out(self, reference: Floats) -> Floats:
        """Features of the references that `fit` saw, each from regressions on the others.

        The network is not searched again, so these are still a little small.
        """
        if len(reference) != self.references:
            raise ValueError("Leave-one-out features are for the references that were fitted.")
        scaled = self._scale(reference)
        residuals = [_left_out(scaled, g, list(self.blanket(g))) for g in range(len(self.columns))]
        return self._features(np.transpose(residuals))

    def _scale(self, values: Floats) -> Floats:
        return np.asfortranarray((values[:, self.columns] - self.means) / self.deviations)

    def _features(self, residuals: Floats) -> Floats:
        squared = np.square(residuals / self.errors, dtype=np.float32, order="C")
        # The cube root makes a chi-square nearly normal (Wilson and Hilferty 1931).
        return np.cbrt(squared) if self.feature == "cube_root" else squared


def require_references(count: int, purpose: str) -> None:
    """Refuse a reference group too small to estimate variances from."""
    if count < MIN_REFERENCES:
        raise InputError(
            f"{purpose} needs at least {MIN_REFERENCES} reference subjects and has {count}. "
            "Loosen the `reference` condition, or add controls."
        )


def _choose_genes(reference: Floats, most_variable: int) -> Ints:
    require_references(len(reference), "A gene network")
    usable = np.flatnonzero(np.ptp(reference, axis=0) > 0)
    variances = reference.var(axis=0, dtype=np.float64)[usable]
    columns = np.sort(usable[np.argsort(-variances, kind="stable")[: max(most_variable, 0)]])
    if not 2 <= len(columns) <= MAX_GENES:
        raise InputError(
            f"A gene network takes 2 to {MAX_GENES:,} genes that vary and are complete among the "
            f"references, and has {len(columns):,}. Change `most_variable` or the references."
        )
    return columns


def _ridge(size: int, references: int) -> Floats:
    """Least squares in effect, until a blanket outgrows a quarter of the references."""
    return np.eye(size) * max(size / references - 0.25, 1e-8)


def _left_out(scaled: Floats, gene: int, blanket: list[int]) -> Floats:
    """Each reference's residual from the regression on the other references."""
    n, predictors = len(scaled), scaled[:, blanket]
    solved = np.linalg.solve(
        predictors.T @ predictors + (n - 1) * _ridge(len(blanket), n), predictors.T
    )
    leverages = 1 / n + np.einsum("ij,ji->i", predictors, solved)
    return (scaled[:, gene] - predictors @ (solved @ scaled[:, gene])) / (1 - leverages)


def _residuals(local: Floats, correlations: Floats, references: int) -> Floats:
    """The last column's residuals, on the scale that they have with a whole blanket."""
    is_measured = ~np.isnan(local[:, :-1])
    whole, variance = _regress(correlations, np.ones(local.shape[1] - 1, dtype=bool), references)
    residuals = local[:, -1] - local[:, :-1] @ whole
    lacking = np.flatnonzero(~is_measured.all(axis=1) & ~np.isnan(local[:, -1]))
    if len(lacking):
        patterns, which = np.unique(is_measured[lacking], axis=0, return_inverse=True)
        for number, kept in enumerate(patterns):
            rows = lacking[which == number]
            weights, wider = _regress(correlations, kept, references)
            predicted = local[rows, :-1][:, kept] @ weights
            residuals[rows] = (local[rows, -1] - predicted) * np.sqrt(variance / wider)
    return residuals


def _regress(correlations: Floats, kept: Bools, references: int) -> tuple[Floats, float]:
    """Weights of the kept genes, and the expected squared error in a new subject."""
    size = int(kept.sum())
    among, with_gene = correlations[:-1, :-1][kept][:, kept], correlations[-1, :-1][kept]
    inverse = np.linalg.inv(among + _ridge(size, references))
    weights = inverse @ with_gene
    unexplained = max(1 - 2 * weights @ with_gene + weights @ among @ weights, 1e-16)
    # Generalised cross-validation: more predictors fit the references better than they predict.
    return weights, unexplained / (1 - (1 + np.sum(inverse * among)) / references) ** 2
