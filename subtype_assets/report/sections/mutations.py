"""Mutations by subtype."""

import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from subtype_assets.methods.error_rates import FDR
from subtype_assets.report import words
from subtype_assets.report.blocks import Figure, Section, listing
from subtype_assets.report.figures.grids import draw_z_grid, z_grid_size
from subtype_assets.report.results import Results

_GENES_DRAWN = 60
_FLAGS = "*†‡§"


def section(results: Results) -> Section | None:
    if not results.has("mutation_tests"):
        needs = "It needs two groups of five sequenced patients, and genes that several carry."
        is_planned = "mutation_tests" in results.artefacts
        return Section("Mutations", skipped={"Mutations by subtype": needs}) if is_planned else None
    tests = results.table("mutation_tests").sort_values(["p_value", "gene"])
    sequenced = results.summary("mutation_tests")["sequenced"]
    lists = {
        name: set(results.table("listed_genes", gene_list=name)["gene"])
        for name in results.settings["profiles"].get("gene_lists", {})
    }
    flags = {f"On {name}": tests["gene"].isin(genes) for name, genes in lists.items()}
    return Section(
        "Mutations",
        [
            _heat_map(results, tests, lists),
            listing(
                f"Each gene in each group against the rest, in {sequenced:,} sequenced patients. "
                "Z given burden compares only patients with similar numbers of mutated genes.",
                tests.assign(**flags),
                {
                    "gene": "Gene",
                    "subtype": "Group",
                    "observed": "Mutated",
                    "expected": "Expected",
                    "z": "Z",
                    "z_given_burden": "Z given burden",
                    "p_value": "Exact p",
                    "fdr": "FDR",
                }
                | {heading: heading for heading in flags},
            ),
        ],
        [
            f"Non-silent mutations of {words.count(tests['gene'].nunique(), 'gene')} were compared "
            "among sequenced patients by hypergeometric Z-scores and exact tests."
        ],
    )


def _heat_map(results: Results, tests: pd.DataFrame, lists: dict[str, set[str]]) -> Figure:
    genes = tests["gene"].drop_duplicates()
    genes = genes.head(max(10, min(_GENES_DRAWN, tests.loc[tests["fdr"] < FDR, "gene"].nunique())))
    shown = tests[tests["gene"].isin(genes)]
    z, fdr = (
        shown.pivot(index="gene", columns="subtype", values=name).reindex(columns=results.groups)
        for name in ("z", "fdr")
    )
    if len(z) > 2:
        z = z.iloc[leaves_list(linkage(z.fillna(0).to_numpy(float), "ward", optimal_ordering=True))]
    is_marked, flags = fdr.loc[z.index] < FDR, dict(zip(_FLAGS, lists, strict=False))
    z.index = [
        f"{gene} {''.join(flag for flag, name in flags.items() if gene in lists[name])}".strip()
        for gene in z.index
    ]
    key = "".join(f' {flag} On the list "{name}".' for flag, name in flags.items())
    return Figure(
        "mutations",
        f"The {len(z)} genes that differ most, clustered by their Z-scores: red is mutated more "
        f"often than chance would give, blue less. A dot marks FDR < 0.05.{key}",
        draw_z_grid,
        {"z": z, "is_marked": is_marked, "colours": results.colours},
        z_grid_size(len(z)),
    )
