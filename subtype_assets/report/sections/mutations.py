"""Mutations by subtype."""

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Figure, Section, listing
from subtype_assets.report.figures.grids import draw_z_grid, z_grid_size
from subtype_assets.report.results import Results

_FDR = 0.05
_GENES_DRAWN = 60


def section(results: Results) -> Section | None:
    if not results.has("mutation_tests"):
        needs = "It needs two groups of sequenced patients, and genes that several of them carry."
        is_planned = "mutation_tests" in results.artefacts
        return Section("Mutations", skipped={"Mutations by subtype": needs}) if is_planned else None
    tests = results.table("mutation_tests").sort_values(["p_value", "gene"])
    sequenced = results.summary("mutation_tests")["sequenced"]
    return Section(
        "Mutations",
        [
            _heat_map(results, tests),
            listing(
                f"Each gene in each group against the rest, in {sequenced:,} sequenced patients. "
                "Z given burden compares only patients with similar numbers of mutated genes.",
                tests,
                {
                    "gene": "Gene",
                    "subtype": "Group",
                    "observed": "Mutated",
                    "expected": "Expected",
                    "z": "Z",
                    "z_given_burden": "Z given burden",
                    "p_value": "Exact p",
                    "fdr": "FDR",
                },
            ),
        ],
        [
            f"Non-silent mutations of {words.count(tests['gene'].nunique(), 'gene')} were compared "
            "among sequenced patients by hypergeometric Z-scores and exact tests."
        ],
    )


def _heat_map(results: Results, tests: pd.DataFrame) -> Figure:
    genes = tests["gene"].drop_duplicates()
    genes = genes.head(max(10, min(_GENES_DRAWN, tests.loc[tests["fdr"] < _FDR, "gene"].nunique())))
    shown = tests[tests["gene"].isin(genes)]
    z, fdr = (
        shown.pivot(index="gene", columns="subtype", values=name).reindex(columns=results.groups)
        for name in ("z", "fdr")
    )
    peaks = pd.DataFrame({"group": z.fillna(0).idxmax(axis=1), "z": -z.max(axis=1)})
    order = peaks.sort_values(["group", "z"]).index
    return Figure(
        "mutations",
        f"The {len(z)} genes that differ most: red is mutated more often than chance would give, "
        "blue less. A dot marks FDR < 0.05.",
        draw_z_grid,
        {"z": z.loc[order], "is_marked": fdr.loc[order] < _FDR, "colours": results.colours},
        z_grid_size(len(z)),
    )
