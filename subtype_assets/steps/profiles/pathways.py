"""Gene sets beyond phenotype GSEA: over-representation, preranked GSEA and ssGSEA."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from subtype_assets.ingest.gene_sets import read_gene_sets
from subtype_assets.ingest.genes import as_table
from subtype_assets.methods.arrays import Ints, Texts
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.profiles.gene_sets import GeneSets, collapse_genes
from subtype_assets.methods.profiles.groups import REST
from subtype_assets.methods.profiles.gsea import preranked
from subtype_assets.methods.profiles.mirna_targets import targeted_pathways, targets_of
from subtype_assets.methods.profiles.set_scores import over_representation, ssgsea
from subtype_assets.steps import tables
from subtype_assets.steps.loading import load_groups, load_view
from subtype_assets.steps.profiles.differences import differences
from subtype_assets.steps.profiles.enrichment import ENRICHMENT
from subtype_assets.steps.profiles.gene_sets import gene_names, load_gene_sets
from subtype_assets.steps.profiles.markers import COMPARISON, DIRECTION, name_groups
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import AMOUNT, COUNT, NUMBER, SHARE, TEXT, Table, one_of

OVER_REPRESENTATION = Table(
    "over_representation",
    "A gene set or a miRNA's targets among the marker genes of one comparison and direction, or "
    "a gene set among the targets of its marker miRNAs. Sets with no overlap count in the FDR and "
    "have no row. Descriptive, as the markers are.",
    {"collection": one_of("gene_sets", "mirna_targets", "targeted_sets")}
    | COMPARISON
    | {
        "direction": DIRECTION,
        "gene_set": TEXT,
        "size": COUNT,
        "markers": COUNT,
        "overlap": COUNT,
        "fold_enrichment": AMOUNT,
        "p_value": SHARE,
        "fdr": SHARE,
    },
)
PRERANKED = Table(
    "preranked",
    "A gene set in one subtype against the rest, with genes ranked by moderated t. Descriptive; "
    "its null of random sets also ignores that genes are correlated.",
    ENRICHMENT.columns,
)
GENE_SET_SCORES = Table(
    "gene_set_scores",
    "A patient's raw ssGSEA score in one gene set.",
    tables.PATIENT | {"gene_set": TEXT, "score": NUMBER},
)

_LARGEST_TARGET_SET = 2000  # predicted targets often run past the 500 genes allowed a pathway


def build_over_representation(
    inputs: Inputs,
    view: str,
    count_test: str | None,
    pairwise: bool,
    collection: str,
    paths: list[str],
) -> Result:
    """The universe is the genes that were tested."""
    features = inputs.frame(f"harmonised/{view}", tables.HARMONISED_FEATURES)
    tests = differences(inputs, view, count_test, pairwise).table
    tested = np.unique(tests["feature"])
    codes, genes = pd.factorize(gene_names(features).iloc[tested])
    given = load_gene_sets(inputs, paths, features)
    largest = _LARGEST_TARGET_SET if collection == "mirna_targets" else 500
    sets = _sets_among(given, genes.to_numpy(np.str_), largest)

    def test(columns: Ints) -> pd.DataFrame:
        selected = np.isin(np.arange(len(genes)), codes[np.searchsorted(tested, columns)])
        return over_representation(selected, sets).assign(markers=selected.sum())

    summary = {"gene_sets": len(sets), "genes": len(genes), "largest": largest}
    return Result({OVER_REPRESENTATION: _by_direction(inputs, tests, test, collection)}, summary)


def build_targeted_sets(
    inputs: Inputs,
    view: str,
    count_test: str | None,
    pairwise: bool,
    targets: str,
    paths: list[str],
    draws: int,
    seed: int,
) -> Result:
    """The universe is the tested miRNAs that have known targets, and those targets."""
    tests = differences(inputs, view, count_test, pairwise).table
    tested = np.unique(tests["feature"])
    names = inputs.frame(f"harmonised/{view}", tables.HARMONISED_FEATURES)["feature"].iloc[tested]
    found = targets_of(list(names), read_gene_sets(inputs.locate(targets), targets))
    known = {column: genes for column, genes in zip(tested, found, strict=True) if genes}
    if not known:
        return Result({OVER_REPRESENTATION: []}, {"mirnas": 0})
    genes = pd.Index(sorted(set().union(*known.values())))
    is_target = np.array([genes.isin(own) for own in known.values()])
    universe = as_table(list(genes)).assign(view=f"{view}, through {targets},", symbol=genes)
    sets = _sets_among(load_gene_sets(inputs, paths, universe), genes.to_numpy(np.str_))

    def test(columns: Ints) -> pd.DataFrame:
        selected = np.isin(list(known), columns)
        found = targeted_pathways(selected, is_target, sets, draws, seed)
        return found.assign(markers=selected.sum())

    table = _by_direction(inputs, tests[tests["other"] == REST], test, "targeted_sets")
    return Result({OVER_REPRESENTATION: table}, {"mirnas": len(known), "gene_sets": len(sets)})


def _by_direction(
    inputs: Inputs, tests: pd.DataFrame, test: Callable[[Ints], pd.DataFrame], collection: str
) -> pd.DataFrame:
    """`test` on the raised markers of each comparison, and on the lowered ones."""
    markers, groups, rows = tests[tests["is_marker"]], load_groups(inputs), []
    for (group, other, is_up), part in markers.groupby(["group", "other", markers["effect"] > 0]):
        found = test(part["feature"].to_numpy())
        found = found.assign(group=group, other=other, direction="up" if is_up else "down")
        rows.append(name_groups(found[found["overlap"] > 0], groups))
    return pd.concat(rows).assign(collection=collection) if rows else pd.DataFrame()


def build_preranked(
    inputs: Inputs, view: str, paths: list[str], permutations: int, seed: int
) -> Result:
    """Of several features of one gene, the one with the largest statistic stands for it."""
    features = inputs.frame(f"harmonised/{view}", tables.HARMONISED_FEATURES)
    tests = differences(inputs, view, None, False).table
    tests = tests.assign(gene=gene_names(features).to_numpy()[tests["feature"]])
    given, names = load_gene_sets(inputs, paths, features), load_groups(inputs).names
    rows = []
    for group, part in tests.groupby("group"):
        genes = part.sort_values("statistic", key=abs).drop_duplicates("gene", keep="last")
        genes = genes.sort_values("gene")
        sets = _sets_among(given, genes["gene"].to_numpy(np.str_))
        found = preranked(genes["statistic"].to_numpy(), sets, permutations, seed)
        rows.append(found.assign(subtype=names[group]))
    return Result({PRERANKED: pd.concat(rows) if rows else []})


def build_scores(inputs: Inputs, view: str, paths: list[str]) -> Result:
    patients, values, features = load_view(inputs, view)
    complete = Preparation.fit(values)
    features = features.iloc[complete.kept]
    names = gene_names(features).to_numpy(np.str_)
    values, genes = collapse_genes(complete.transform(values), names)
    sets = _sets_among(load_gene_sets(inputs, paths, features), genes)
    rows = patients.iloc[np.repeat(np.arange(len(patients)), len(sets))].assign(
        gene_set=np.tile(sets.names, len(patients)), score=ssgsea(values, sets).ravel()
    )
    return Result({GENE_SET_SCORES: rows}, {"gene_sets": len(sets)})


def _sets_among(given: Mapping[str, list[str]], genes: Texts, largest: int = 500) -> GeneSets:
    """No set at all, rather than an error, when a single group leaves no gene tested."""
    return GeneSets.among(given if len(genes) else {}, genes, max_size=largest)
