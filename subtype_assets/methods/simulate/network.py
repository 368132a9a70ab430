"""Simulated blood cohorts whose subtypes differ in how genes are wired, not in their levels."""

from dataclasses import dataclass

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints
from subtype_assets.methods.seeds import generator


@dataclass(frozen=True)
class Wiring:
    """A linear Gaussian network in which each gene has mean 0 and variance 1.

    `parents[g]` are earlier genes, and together they explain `explained[g]` of its variance.
    """

    parents: list[Ints]
    explained: Floats

    @classmethod
    def random(cls, genes: int, random: np.random.Generator) -> "Wiring":
        """A tenth of the genes have no regulator, and the rest one or two."""
        counts = np.where(np.arange(genes) < max(2, genes // 10), 0, random.integers(1, 3, genes))
        parents = [random.choice(gene, count, replace=False) for gene, count in enumerate(counts)]
        return cls(parents, np.where(counts > 0, random.uniform(0.6, 0.85, genes), 0))

    def rewire(self, genes: Ints, random: np.random.Generator) -> "Wiring":
        """The same network, but these genes answer to other regulators."""
        parents = list(self.parents)
        for gene in genes:
            others = np.setdiff1d(np.arange(gene), parents[gene])
            parents[gene] = random.permutation(others)[: len(parents[gene])]
        return Wiring(parents, self.explained)

    def sample(self, subjects: int, random: np.random.Generator) -> Floats:
        """Subjects by genes."""
        mixing = np.eye(len(self.parents))  # each gene as a sum of independent noises
        for gene, parents in enumerate(self.parents):
            if len(parents):
                drive = mixing[parents].sum(axis=0)
                mixing[gene] *= np.sqrt(1 - self.explained[gene])
                mixing[gene] += drive * np.sqrt(self.explained[gene] / (drive @ drive))
        return random.standard_normal((subjects, len(mixing))) @ mixing.T


@dataclass(frozen=True)
class BloodCohort:
    """Log2 expression, subjects by genes, and each case's subtype; references have none."""

    values: Floats
    subtypes: Ints

    @property
    def is_reference(self) -> Bools:
        return self.subtypes == NO_LABEL


@dataclass(frozen=True)
class BloodStudy:
    """Two cohorts, the references' true network, and the genes rewired in each subtype."""

    discovery: BloodCohort
    validation: BloodCohort
    wiring: Wiring
    rewired: list[Ints]


def simulate_blood(
    seed: int,
    genes: int = 400,
    references: int = 128,
    cases: int = 320,
    subtypes: int = 4,
    rewired_share: float = 0.12,
) -> BloodStudy:
    """Simulate a discovery cohort, and one of the same size with another case mix and platform.

    Parameters
    ----------
    seed
        Fixes the random draws.
    genes, references, cases, subtypes
        How many of each a cohort has.
    rewired_share
        Each subtype rewires its own share of the genes, and every gene keeps its mean and variance.
        With 0 the cases are drawn from the reference network itself.

    Returns
    -------
    BloodStudy
        `discovery` and `validation`, each with log2 `values`, `subtypes` and `is_reference`; and
        the true network.

    Examples
    --------
    >>> simulate_blood(seed=1, genes=40, references=20, cases=30).discovery.values.shape
    (50, 40)
    """
    random = generator(seed, "blood")
    wiring = Wiring.random(genes, random)
    regulated = random.permutation(np.flatnonzero(wiring.explained))
    each = round(genes * rewired_share)
    rewired = [np.sort(part[:each]) for part in np.array_split(regulated, subtypes)]
    wirings = {NO_LABEL: wiring} | {s: wiring.rewire(g, random) for s, g in enumerate(rewired)}
    means, deviations = random.uniform(5, 11, genes), random.uniform(0.4, 0.9, genes)

    def cohort(mix: Floats, shifts: Floats, stretches: Floats) -> BloodCohort:
        drawn = random.choice(subtypes, cases, p=mix / mix.sum())
        labels = np.concatenate([np.full(references, NO_LABEL), drawn])
        values = np.empty((len(labels), genes))
        for label, network in wirings.items():
            values[labels == label] = network.sample(int(np.sum(labels == label)), random)
        values = means + shifts + values * deviations * stretches
        return BloodCohort(values.astype(np.float32), labels)

    mix = np.linspace(2, 1, subtypes)
    discovery = cohort(mix, np.zeros(genes), np.ones(genes))
    validation = cohort(mix[::-1], random.normal(0.5, 1, genes), random.lognormal(0, 0.25, genes))
    return BloodStudy(discovery, validation, wiring, rewired)
