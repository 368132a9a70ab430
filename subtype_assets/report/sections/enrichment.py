"""Gene set enrichment by subtype."""

from typing import Any

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, Section, listing
from subtype_assets.report.figures.grids import draw_category_dots
from subtype_assets.report.results import Results
from subtype_assets.report.set_dots import enrichment_dots
from subtype_assets.specs.references import COLLECTIONS, LICENCE


def section(results: Results) -> Section | None:
    if not results.has("enrichment"):
        return None
    summary = results.summary("enrichment")
    table = results.table("enrichment").merge(results.table("gene_set_categories"))
    table = table.assign(strength=-table["nes"].abs()).sort_values(["fdr", "strength", "gene_set"])
    blocks: list[Block] = [
        "These results are descriptive: the same expression values made the groups, so their "
        "false discovery rates are too small to count as tests."
    ]
    if len(dots := results.table("enriched_categories")):
        caption = (
            "Macro-categories with a set at FDR < 0.1: lowered on the left of each column, raised "
            "on the right. Colour and area show the FDR and size of the largest such set."
        )
        size = (6.4, max(2.2, 0.6 + 0.27 * dots["category"].nunique()))
        data = {"dots": dots, "colours": results.colours}
        blocks.append(Figure("enrichment", caption, draw_category_dots, data, size))
    blocks += enrichment_dots(results, "leading_sets", "GSEA", table)
    headings = {"gene_set": "Gene set", "subtype": "Group", "category": "Category", "size": "Genes"}
    caption = (
        "Each group against the rest. An FDR of 0 means that no permutation was as extreme. Sets "
        "with no category match no keyword; `categories` in the study replaces the keywords."
    )
    blocks.append(listing(caption, table, headings | {"nes": "NES", "fdr": "FDR"}))
    return Section(
        "Gene sets",
        blocks,
        [
            f"Each group was compared with the rest by GSEA (Subramanian 2005) on "
            f"{summary['genes']:,} genes, with the signal-to-noise metric, "
            f"{results.settings['permutations']:,} phenotype permutations and "
            f"{words.count(summary['gene_sets'], 'set')} of 15 to 500 genes.{_origin(summary)}"
        ],
        ["Subramanian A et al. (2005). Gene set enrichment analysis. PNAS 102:15545-15550."],
    )


def _origin(summary: dict[str, Any]) -> str:
    used = [f"{COLLECTIONS[n].title} ({file})" for n, file in summary.get("editions", {}).items()]
    if not used:
        return ""
    return f" These included MSigDB's collections (Liberzon 2015; {LICENCE}) of {words.join(used)}."
