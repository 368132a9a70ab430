"""Gene sets in a list of genes (over-representation), and in single patients (ssGSEA)."""

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Bools, Floats
from subtype_assets.methods.blocks import blocks, float_type
from subtype_assets.methods.profiles.gene_sets import GeneSets
from subtype_assets.methods.significance import benjamini_hochberg


def over_representation(selected: Bools, sets: GeneSets) -> pd.DataFrame:
    """One-sided hypergeometric tests of whether chosen genes crowd into sets.

    Parameters
    ----------
    selected
        Whether each gene was chosen.
    sets
        Taken among the genes that were tested, and so could have been selected.

    Returns
    -------
    DataFrame
        A row for each `gene_set`: `size`, `overlap`, `fold_enrichment`, `p_value` and `fdr`.

    Examples
    --------
    >>> over_representation(np.arange(40) < 8, sets)[["gene_set", "overlap", "fold_enrichment"]]
      gene_set  overlap  fold_enrichment
    0    other        0              0.0
    1  planted        8              4.0
    """
    overlaps = np.bincount(sets.owners[selected[sets.members]], minlength=len(sets))
    chosen = int(selected.sum())
    (found, sizes), alike = np.unique([overlaps, sets.sizes], axis=1, return_inverse=True)
    p_values = hypergeom.sf(found - 1, sets.n_genes, chosen, sizes)[alike.ravel()]
    return pd.DataFrame(
        {
            "gene_set": sets.names,
            "size": sets.sizes,
            "overlap": overlaps,
            "fold_enrichment": overlaps / sets.sizes * sets.n_genes / (chosen or np.nan),
            "p_value": p_values,
            "fdr": benjamini_hochberg(p_values),
        }
    )


def ssgsea(values: Floats, sets: GeneSets) -> Floats:
    """Single-sample enrichment (Barbie 2009), as GSVA's raw scores.

    They are not divided by the cohort's range, so a patient's scores depend on nobody else.

    Parameters
    ----------
    values
        Complete expression, patients by genes.
    sets
        From `GeneSets.among`, for the same genes in the same order.

    Returns
    -------
    array
        Patients by sets.

    Examples
    --------
    >>> scores = ssgsea(values, sets)
    >>> scores.shape, np.allclose(ssgsea(values[:1], sets), scores[:1])
    ((60, 2), True)
    """
    if np.isnan(values).any():
        raise InputError("ssGSEA needs a value in every cell. Impute or drop the missing ones.")
    n, p = values.shape
    members, scores = sets.indicators(), np.empty((n, len(sets)), dtype=float_type(values))
    for rows in blocks(n, p, 200_000):
        places, ranks = np.array([_ranks(row) for row in values[rows]]).transpose(1, 2, 0)
        weights = np.sqrt(np.sqrt(ranks))
        inside = (members @ (weights * places)) / (members @ weights)
        outside = (p * (p + 1) / 2 - members @ places) / (p - sets.sizes)[:, None]
        scores[rows] = (inside - outside).T
    return scores


def _ranks(row: Floats) -> Floats:
    """Places from the bottom, the earlier of tied genes higher; and mean ranks, rounded down."""
    p, order = len(row), np.argsort(row)
    ordered = row[order]
    is_new = np.append(True, ordered[1:] != ordered[:-1])
    runs, edges = np.cumsum(is_new) - 1, np.append(np.flatnonzero(is_new), p)
    order = runs * p - np.sort(runs * p - order)
    ranks = np.empty((2, p))
    ranks[0][order] = np.arange(1, p + 1)
    ranks[1][order] = ((edges[:-1] + edges[1:] + 1) // 2)[runs]
    return ranks
