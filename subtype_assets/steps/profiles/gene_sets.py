"""Gene sets, in the names that a view uses."""

from collections.abc import Sequence

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.gene_sets import read_gene_sets
from subtype_assets.ingest.genes import find_genes, require_overlap
from subtype_assets.store.step import Inputs


def gene_names(features: pd.DataFrame) -> pd.Series:
    """Each feature's symbol, or its id if it has none. Several features may share a name."""
    return features["symbol"].fillna(features["feature"])


def load_gene_sets(
    inputs: Inputs, paths: Sequence[str], features: pd.DataFrame
) -> dict[str, list[str]]:
    """The sets of the node's GMT files, each reduced to `gene_names` of the features."""
    sets: dict[str, list[str]] = {}
    for path in paths:
        given = read_gene_sets(inputs.locate(path), path)
        genes = sorted({gene for members in given.values() for gene in members})
        found = find_genes(genes, features)
        require_overlap(genes, features, found, path, f"The view {features['view'].iloc[0]}")
        names = gene_names(features).to_numpy()
        known = {gene: names[row] for gene, row in zip(genes, found, strict=True) if row >= 0}
        for name, members in given.items():
            measured = [known[gene] for gene in members if gene in known]
            if sets.setdefault(name, measured) != measured:
                raise InputError(f'{path}: an earlier file has another set named "{name}".')
    return sets
