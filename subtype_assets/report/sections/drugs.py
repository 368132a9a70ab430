"""Predicted drug response by group, with each drug's accuracy."""

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Section, listing
from subtype_assets.report.measures import DESCRIPTIVE, comparison_blocks
from subtype_assets.report.results import Results


def section(results: Results) -> Section | None:
    if not results.has("drug_accuracy"):
        return None
    fit, least = results.summary("drug_response"), results.settings["drugs"]["min_spearman"]
    tests = results.table("drug_tests").rename(columns={"drug": "name"})
    blocks: list[Block] = [
        f"Of {words.count(fit['drugs'], 'drug')}, {results.summary('drug_tests')['drugs']:,} "
        f"reached a cross-validated Spearman correlation of {least:g} in cell lines; nothing is "
        "claimed for the others. Accuracy in cell lines may only reflect their tissues of origin, "
        "and says nothing of accuracy in patients: these are hypotheses, not treatment advice."
    ]
    if len(tests):
        axis_name = "Predicted log IC50 (lower is more sensitive)"
        blocks += [DESCRIPTIVE, *comparison_blocks(results, tests, "drugs", "Drug", axis_name)]
    blocks.append(
        listing(
            "Each drug's accuracy in cell lines that its model never saw.",
            results.table("drug_accuracy").sort_values("cv_spearman", ascending=False),
            {"drug": "Drug", "lines": "Cell lines", "cv_spearman": "Cross-validated Spearman"},
        )
    )
    return Section(
        "Drug response",
        blocks,
        [
            f"Drug response was predicted by ridge regression from {fit['lines']:,} cell lines, "
            f"after merging {fit['genes']:,} shared genes by ComBat, in the manner of Geeleher "
            "(2014), and its accuracy was measured in five folds of cell lines."
        ],
        [
            "Geeleher P, Cox NJ, Huang RS (2014). Clinical drug response can be predicted using "
            "baseline gene expression levels and in vitro drug sensitivity in cell lines. Genome "
            "Biol 15:R47."
        ],
    )
