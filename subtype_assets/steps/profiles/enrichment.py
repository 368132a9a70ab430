"""Gene set enrichment of each subtype against the rest, and its macro-categories."""

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.profiles.categories import DEFAULT_RULES, categorise, summarise
from subtype_assets.methods.profiles.gene_sets import GeneSets, collapse_genes
from subtype_assets.methods.profiles.gsea import gsea
from subtype_assets.steps.loading import load_groups, load_view, rows_of
from subtype_assets.steps.profiles.gene_sets import gene_names, load_gene_sets
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, GROUP, NUMBER, SHARE, TEXT, Table, one_of

ENRICHMENT = Table(
    "enrichment",
    "A gene set in one subtype against the rest. A p-value of 0 means under 1 / null_count. "
    "Descriptive: the same genes made the subtypes.",
    {
        "subtype": GROUP,
        "gene_set": TEXT,
        "nes": NUMBER.optional,
        "fdr": SHARE.optional,
        "p_value": SHARE.optional,
        "es": NUMBER,
        "size": COUNT,
        "leading_edge": COUNT,
        "null_count": COUNT,
        "null": one_of("phenotype", "genes"),
    },
)
ENRICHED_CATEGORIES = Table(
    "enriched_categories",
    "A macro-category's sets with FDR under 0.1 in one subtype and direction, and the largest.",
    {
        "subtype": GROUP,
        "category": TEXT,
        "direction": one_of("up", "down"),
        "sets": COUNT,
        "gene_set": TEXT,
        "size": COUNT,
        "nes": NUMBER,
        "fdr": SHARE,
    },
)
SET_CATEGORIES = Table(
    "gene_set_categories",
    "A gene set and its macro-category; none if no keyword fits.",
    {"gene_set": TEXT, "category": TEXT.optional},
)


def build(
    inputs: Inputs,
    view: str,
    gene_sets: list[str],
    editions: dict[str, str],
    permutations: int,
    seed: int,
) -> Result:
    """`editions` names the file behind each named collection, for the report to cite."""
    groups = load_groups(inputs)
    patients, values, features = load_view(inputs, view)
    complete = Preparation.fit(values)
    features = features.iloc[complete.kept]
    genes = gene_names(features).to_numpy(np.str_)
    values, genes = collapse_genes(complete.transform(values), genes)
    given = load_gene_sets(inputs, gene_sets, features)
    sets = GeneSets.among(given, genes)
    if not len(sets):
        raise InputError(
            f"None of the {len(given)} gene sets has 15 to 500 genes in the view {view}. "
            "Use other `gene_sets`, or remove the key."
        )
    rows = rows_of(patients, groups.patients)
    found = gsea(values, np.where(rows < 0, -1, groups.labels[rows]), sets, permutations, seed)
    summary = {
        "view": view,
        "editions": editions,
        "gene_sets": len(sets),
        "outside_15_to_500_genes": len(given) - len(sets),
        "genes": len(genes),
        "fdr_below_0.1": (found["fdr"] < 0.1).sum(),
    }
    return Result({ENRICHMENT: found.assign(subtype=groups.named(found["group"]))}, summary)


def build_categories(inputs: Inputs, categories: list[tuple[str, list[str]]] | None) -> Result:
    """Kept apart from the permutations, so that editing a keyword costs nothing."""
    rules = DEFAULT_RULES if categories is None else dict(categories)
    found = inputs.frame("enrichment", ENRICHMENT)
    dots = summarise(found.rename(columns={"subtype": "group"}), rules).dots
    placed = categorise(found["gene_set"].unique(), rules)
    return Result(
        {
            ENRICHED_CATEGORIES: dots.rename(columns={"group": "subtype"}),
            SET_CATEGORIES: pd.DataFrame(placed.items(), columns=list(SET_CATEGORIES.columns)),
        },
        {"unmapped_sets": sum(category is None for category in placed.values())},
    )
