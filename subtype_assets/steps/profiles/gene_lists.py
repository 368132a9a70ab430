"""Which of the tested genes are on the study's own lists, such as a panel or known drivers."""

import numpy as np

from subtype_assets.ingest.gene_sets import read_gene_list
from subtype_assets.ingest.genes import as_table, match_features
from subtype_assets.ingest.nomenclature import are_genes, keys_of, present_symbols
from subtype_assets.methods.arrays import Bools
from subtype_assets.steps.profiles.mutations import MUTATION_SCREEN
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import TEXT, Table

LISTED_GENES = Table(
    "listed_genes",
    "A gene whose mutations were tested, and one of the study's lists that holds it.",
    {"gene_list": TEXT, "gene": TEXT},
)


def build(inputs: Inputs, lists: dict[str, list[str] | str]) -> Result:
    genes = inputs.frame("mutation_tests", MUTATION_SCREEN)["gene"]
    rows = []
    for name, given in lists.items():
        listed = read_gene_list(inputs.locate(given), given) if isinstance(given, str) else given
        found = genes[are_listed(genes.tolist(), listed)] if len(genes) else []
        rows += [{"gene_list": name, "gene": gene} for gene in found]
    return Result({LISTED_GENES: rows})


def are_listed(genes: list[str], listed: list[str]) -> Bools:
    is_found = match_features(genes, listed) >= 0
    if are_genes(keys_of(as_table(genes))):
        is_found |= np.isin(present_symbols(genes), present_symbols(listed))
    return is_found
