"""Gene set enrichment analysis (Subramanian 2005), with the desktop program's defaults."""

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.blocks import Moments
from subtype_assets.methods.profiles import gsea_null
from subtype_assets.methods.profiles.gene_sets import GeneSets
from subtype_assets.methods.profiles.groups import GroupMoments

COLUMNS = ["gene_set", "size", "es", "leading_edge", "nes", "p_value", "null_count", "fdr", "null"]

_MIN_PATIENTS = 3
_MIN_FOR_PHENOTYPE = 7


def gsea(
    values: Floats, labels: Ints, sets: GeneSets, permutations: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """Gene set enrichment analysis of each group against all other labelled patients.

    Parameters
    ----------
    values
        Patients by genes: complete log expression, neither centred nor scaled, since the metric
        depends on its level.
    labels
        Each patient's group, from 0; -1 leaves the patient out.
    sets
        From `GeneSets.among`, for the same genes in the same order.
    permutations
        The number of shuffles.
    seed
        Fixes the random draws.

    Returns
    -------
    DataFrame
        A row for each `group` and `gene_set`, with `es`, `nes`, `leading_edge`, `p_value` and
        `fdr`.

    Notes
    -----
    A p-value of 0 means under 1 / `null_count`. With under 7 patients on a side there are too few
    distinct shuffles, and `null` is "genes" rather than "phenotype". Under 3, a group has no rows.

    Examples
    --------
    >>> gsea(values, labels, sets).query("group == 1 and nes > 0")["gene_set"].tolist()
    ['planted']
    """
    if (labels == NO_LABEL).any():
        values, labels = values[labels != NO_LABEL], labels[labels != NO_LABEL]
    groups, sizes = np.unique(labels, return_counts=True)
    sides = np.minimum(sizes, len(labels) - sizes)
    if not len(sets) or not (sides >= _MIN_PATIENTS).any():
        return pd.DataFrame(columns=["group", *COLUMNS])
    summary = GroupMoments.of(values, labels)
    if (summary.counts != sizes[:, None]).any():
        raise InputError("GSEA needs a value in every cell. Impute or drop the missing ones first.")
    nulls = {}
    if (large := sides >= _MIN_FOR_PHENOTYPE).any():
        scores = gsea_null.shuffled_patients(values, sizes[large], sets, permutations, seed)
        nulls = dict(zip(np.flatnonzero(large), scores, strict=True))
    tables = []
    for index in np.flatnonzero(sides >= _MIN_PATIENTS):
        own = np.arange(len(groups)) == index
        metric = signal_to_noise(summary.pool(own), summary.pool(~own))
        if index in nulls:
            table = _table(metric, nulls[index], sets).assign(null="phenotype")
        else:
            table = preranked(metric, sets, permutations, seed)
        tables.append(table.assign(group=groups[index]))
    return pd.concat(tables, ignore_index=True)[["group", *COLUMNS]]


def preranked(
    metric: Floats, sets: GeneSets, permutations: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """GSEA of a signed score per gene, against random sets.

    Random sets ignore that genes are correlated, so these p-values are optimistic.

    Parameters
    ----------
    metric
        A finite score for each gene.
    sets
        From `GeneSets.among`, for the same genes in the same order.
    permutations
        The number of random sets of each size.
    seed
        Fixes the random draws.

    Returns
    -------
    DataFrame
        A row for each set, with the columns of `gsea` but `group`.

    Examples
    --------
    >>> change = values[labels == 1].mean(axis=0) - values[labels == 0].mean(axis=0)
    >>> preranked(change, sets).query("nes > 0 and fdr < 0.05")["gene_set"].tolist()
    ['planted']
    """
    if unusable := np.count_nonzero(~np.isfinite(metric)):
        raise InputError(f"{unusable} genes have no finite score to rank by. Leave them out.")
    if not len(sets):
        return pd.DataFrame(columns=COLUMNS)
    null = gsea_null.shuffled_genes(metric, sets, permutations, seed)
    return _table(metric, null, sets).assign(null="genes")


def signal_to_noise(inside: Moments, outside: Moments) -> Floats:
    """Difference of means over the sum of deviations, each at least 0.2 of its mean's size."""
    centre = np.average(
        [inside.means, outside.means], axis=0, weights=[inside.counts, outside.counts]
    )
    noise = np.zeros(len(centre))
    for side in (inside, outside):
        level = np.abs(side.means)
        level = np.where(level > gsea_null.ZERO_MEAN * np.abs(centre), level, 1)
        noise += np.maximum(np.sqrt(side.variances), gsea_null.DEVIATION_FLOOR * level)
    return (inside.means - outside.means) / noise


def enrichment_scores(metric: Floats, sets: GeneSets) -> tuple[Floats, Ints]:
    """Each set's score and the size of its leading edge. A set with no weight scores 0."""
    order = np.argsort(-metric, kind="stable")
    owners, first, sizes = sets.owners, sets.starts[:-1], sets.sizes
    positions = np.sort(owners * len(order) + np.argsort(order)[sets.members]) % len(order)
    weights = np.abs(metric[order][positions])
    totals = np.add.reduceat(weights, first)
    weights = weights / np.where(totals > 0, totals, 1)[owners]
    climbed = np.cumsum(weights)
    climbed -= (climbed - weights)[first][owners]
    earlier = np.arange(len(owners)) - first[owners]
    after = climbed - (positions - earlier) / (len(order) - sizes)[owners]
    before = after - weights
    highest, lowest = np.maximum.reduceat(after, first), np.minimum.reduceat(before, first)
    is_up = highest >= -lowest
    at_extreme = np.where(is_up[owners], after == highest[owners], before == lowest[owners])
    peak = np.minimum.reduceat(np.where(at_extreme, earlier, len(order)), first)
    has_weight = totals > 0
    return (
        np.where(is_up, highest, lowest) * has_weight,
        np.where(is_up, peak + 1, sizes - peak) * has_weight,
    )


def _table(metric: Floats, null: Floats, sets: GeneSets) -> pd.DataFrame:
    scores, leading = enrichment_scores(metric, sets)
    nes, p_values, fdr = np.full((3, len(sets)), np.nan)
    counts = np.zeros(len(sets), dtype=np.int64)
    for sign, chosen, same_sign in ((1, scores >= 0, null >= 0), (-1, scores < 0, null < 0)):
        magnitudes = np.abs(null) * same_sign
        available = same_sign.sum(axis=0)
        typical = magnitudes.sum(axis=0, dtype=np.float64) / np.maximum(available, 1)
        counts[chosen] = available[chosen]
        chosen = chosen & (typical > 0)
        nes[chosen] = scores[chosen] / typical[chosen]
        # The margin counts a shuffle that recreates the classes, whatever its rounding.
        beyond = (magnitudes >= np.abs(scores) - 1e-6) & same_sign
        p_values[chosen] = beyond.sum(axis=0)[chosen] / available[chosen]
        magnitudes /= np.where(typical > 0, typical, 1).astype(np.float32)
        fdr[chosen] = _false_discovery_rates(sign * nes[chosen], magnitudes, same_sign.sum(axis=1))
    columns = (sets.names, sets.sizes, scores, leading, nes, p_values, counts, fdr)
    return pd.DataFrame(dict(zip(COLUMNS[:-1], columns, strict=True)))


def _false_discovery_rates(observed: Floats, null: Floats, counts: Ints) -> Floats:
    """For one sign. `null` is permutations by sets, with 0 for scores of the other sign."""
    levels, inverse, ties = np.unique(observed, return_inverse=True, return_counts=True)
    thresholds = levels.astype(np.float32)
    expected = np.zeros(len(levels))
    for row, count in zip(np.sort(null[counts > 0]), counts[counts > 0], strict=True):
        expected += 1 - np.searchsorted(row[-count:], thresholds) / count
    found = np.cumsum(ties[::-1])[::-1] / max(len(observed), 1)
    return np.minimum(expected / np.maximum(np.count_nonzero(counts), 1) / found, 1)[inverse]
