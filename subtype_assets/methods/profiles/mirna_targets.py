"""Pathways among the targets of some miRNAs, judged against those of random miRNAs.

Predicted targets crowd into the same pathways whichever miRNAs are chosen, so a hypergeometric
test of the targets finds those pathways for random miRNAs too (Bleazard 2015).
"""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Bools, Floats
from subtype_assets.methods.profiles.gene_sets import GeneSets
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.significance import benjamini_hochberg, permutation_p

_NAME = re.compile(r"(mir|let)[-_.]?(\d+[a-z]*)(?:[-_.]\d(?!p))?(?:[-_.]([35])p)?")
_BLOCK = 250


def targets_of(mirnas: Sequence[str], targets: Mapping[str, Iterable[str]]) -> list[set[str]]:
    """Each miRNA's targets, from sets that may spell it otherwise: hsa-miR-21-5p or MIR21_5P.

    A name without an arm, as a precursor's, stands for both arms.
    """
    by_stem: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for name in targets:
        for family, number, arm in _NAME.findall(name.lower()):
            by_stem.setdefault((family, number), []).append((arm, name))
    found = []
    for mirna in mirnas:
        names = {mirna} & targets.keys()
        for family, number, arm in [] if names else _NAME.findall(mirna.lower()):
            alike = by_stem.get((family, number), [])
            names |= {name for other, name in alike if arm == other or not (arm and other)}
        found.append({gene for name in names for gene in targets[name]})
    return found


def targeted_pathways(
    selected: Bools, is_target: Bools, sets: GeneSets, draws: int, seed: int
) -> pd.DataFrame:
    """Test which sets hold the genes that any selected miRNA targets.

    The statistic is the share of those genes that lie in a set.

    Parameters
    ----------
    selected
        Whether each miRNA was chosen.
    is_target
        miRNAs by genes.
    sets
        From `GeneSets.among`, for the same genes in the same order.
    draws
        The null is so many random choices of as many miRNAs.
    seed
        Fixes the random draws.

    Returns
    -------
    DataFrame
        As from `over_representation`.

    Examples
    --------
    >>> is_target = np.eye(20, dtype=bool).repeat(2, axis=1)  # two genes for each miRNA
    >>> tests = targeted_pathways(np.arange(20) < 4, is_target, sets, draws=999, seed=1)
    >>> tests.query("fdr < 0.05")["gene_set"].tolist()
    ['planted']
    """
    choices = generator(seed, "mirna targets").permuted(np.tile(selected, (draws, 1)), axis=1)
    choices, members = np.vstack([selected, choices]), sets.indicators()
    targets = is_target.astype(np.float32)
    overlaps, totals = [], []
    for start in range(0, len(choices), _BLOCK):
        is_hit = choices[start : start + _BLOCK].astype(np.float32) @ targets > 0
        overlaps.append(members @ is_hit.T)
        totals.append(is_hit.sum(axis=1))
    overlap = np.hstack(overlaps)
    shares: Floats = overlap / np.maximum(np.concatenate(totals), 1)
    p_values = np.array([permutation_p(row[0], row[1:]) for row in shares])
    return pd.DataFrame(
        {
            "gene_set": sets.names,
            "size": sets.sizes,
            "overlap": overlap[:, 0].astype(np.int64),
            "fold_enrichment": shares[:, 0] / np.maximum(shares.mean(axis=1), 1e-300),
            "p_value": p_values,
            "fdr": benjamini_hochberg(p_values),
        }
    )
