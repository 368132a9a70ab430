"""Which genes are mutated more, or less, often in each group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, sparray
from scipy.special import ndtr

from subtype_assets.methods import contingency
from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints, Texts, one_hot
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.significance import benjamini_hochberg

_BURDEN_STRATA = 5


@dataclass(frozen=True)
class MutationTests:
    """`genes` has a test across groups for each gene; `cells` a row per gene and group.

    In `cells`, `patients` counts the group's sequenced patients. `z_given_burden` compares only
    patients in the same fifth of mutated-gene count (Mantel-Haenszel), since a heavily mutated
    group otherwise looks enriched for every long gene.
    """

    genes: pd.DataFrame
    cells: pd.DataFrame


def mutation_tests(
    mutated: Bools | sparray,
    genes: Texts,
    labels: Ints,
    sequenced: Bools,
    min_carriers: int = 3,
    seed: int = 0,
) -> MutationTests:
    """Test each gene with enough carriers among the patients who are labelled and sequenced.

    Parameters
    ----------
    mutated
        Patients by genes, dense or sparse. Any entry but 0 marks a carrier.
    genes
        The name of each column.
    labels
        Each patient's group, from 0; -1 leaves the patient out.
    sequenced
        Which patients were sequenced.
    min_carriers
        A gene with fewer is not tested.
    seed
        Fixes the random draws.

    Returns
    -------
    MutationTests
        `genes` has a test across groups for each gene, and `cells` a row for each gene and group.

    Examples
    --------
    >>> mutated = np.c_[labels == 1, np.arange(60) % 4 == 0]
    >>> tests = mutation_tests(mutated, genes[:2], labels, np.ones(60, bool))
    >>> tests.genes.query("fdr < 0.05")["gene"].tolist()
    ['G0']
    """
    rows = np.flatnonzero(sequenced & (labels != NO_LABEL))
    groups, codes, sizes = np.unique(labels[rows], return_inverse=True, return_counts=True)
    counts, stratum_sizes = _count_carriers(mutated, rows, codes, len(groups))
    carriers = counts.sum(axis=(1, 2))
    tested = (carriers >= max(min_carriers, 1)) & (carriers < len(rows)) & (len(groups) > 1)
    counts, names = counts[tested], np.asarray(genes)[tested]
    observed = counts.sum(axis=1)
    expected, z, p_values = contingency.cell_tests(observed, sizes)
    adjusted = _stratified_z(counts, stratum_sizes).ravel()
    cells = {
        "gene": np.repeat(names, len(groups)),
        "group": np.tile(groups, len(names)),
        "patients": np.tile(sizes, len(names)),
        "observed": observed.ravel(),
        "expected": expected.ravel(),
        "z": z.ravel(),
        "p_value": p_values.ravel(),
        "fdr": benjamini_hochberg(p_values.ravel()),
        "z_given_burden": adjusted,
        "p_given_burden": 2 * ndtr(-np.abs(adjusted)),
    }
    return MutationTests(_global_tests(names, observed, sizes, seed), pd.DataFrame(cells))


def _count_carriers(mutated: Bools | sparray, rows: Ints, codes: Ints, k: int) -> tuple[Ints, Ints]:
    """Carriers as genes by burden strata by groups, and patients as strata by groups."""
    carries = (csr_array(mutated)[rows] != 0).astype(np.float64)
    burden = carries.sum(axis=1)
    strata = np.searchsorted(np.sort(burden), burden) * _BURDEN_STRATA // max(len(rows), 1)
    members = one_hot(strata * k + codes, _BURDEN_STRATA * k)
    counts = (carries.T @ members).reshape(carries.shape[1], _BURDEN_STRATA, k)
    return counts.astype(np.int64), members.sum(axis=0).reshape(_BURDEN_STRATA, k).astype(np.int64)


def _stratified_z(counts: Ints, sizes: Ints) -> Floats:
    strata = [contingency.cell_moments(counts[:, s].sum(axis=1), n) for s, n in enumerate(sizes)]
    expected, variances = np.sum(strata, axis=0)
    return contingency.z_scores(counts.sum(axis=1) - expected, variances)


def _global_tests(names: Texts, observed: Ints, sizes: Ints, seed: int) -> pd.DataFrame:
    """Genes with equally many carriers share one null distribution."""
    carriers = observed.sum(axis=1)
    statistics, p_values = np.zeros((2, len(names)))
    tests = np.empty(len(names), dtype=object)
    for count in np.unique(carriers):
        same = carriers == count
        tables = np.stack([observed[same], sizes - observed[same]], axis=1)
        rng = generator(seed, "mutations", int(count))
        statistics[same], p_values[same], tests[same] = contingency.chi_square_tests(tables, rng)
    columns = {"gene": names, "test": tests, "carriers": carriers, "statistic": statistics}
    return pd.DataFrame(columns).assign(p_value=p_values, fdr=benjamini_hochberg(p_values))
