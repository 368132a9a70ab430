"""Over-representation, preranked GSEA and ssGSEA."""

import pandas as pd

from subtype_assets.methods.error_rates import FDR
from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, Section, Tabs, listing, pooled
from subtype_assets.report.figures.heat_maps import draw_heat_map, heat_map_size
from subtype_assets.report.results import KEY, Results
from subtype_assets.report.sections.markers import by_group
from subtype_assets.report.set_dots import enrichment_dots, set_dots

_ROWS_LISTED = 150
_SETS_DRAWN = 24

_COLLECTIONS = {"gene_sets": "Gene sets", "mirna_targets": "miRNA targets"}
_FOUND = {
    "gene_sets": "Gene sets among the marker genes",
    "mirna_targets": "miRNAs whose targets are among the marker genes",
    "targeted_sets": "Gene sets among the targets of the marker miRNAs",
}
_ON_REQUEST = {"preranked": "preranked GSEA", "ssgsea": "a score for each patient"}


def section(results: Results) -> Section:
    found = Section("Pathways")
    panels: dict[str, list[Block]] = {}
    for collection, name in _COLLECTIONS.items():
        if summary := results.summary(f"over_representation/{collection}"):
            panels[f"{name} among markers"] = _over_represented(results, collection)
            found.methods.append(
                f"{name} ({summary['gene_sets']:,} sets of 15 to {summary['largest']:,} genes) "
                "were sought among each comparison's raised and lowered markers by the one-sided "
                f"hypergeometric test, with the {summary['genes']:,} tested genes as the universe."
            )
    _add_targeted_sets(results, found, panels)
    if not panels:
        return found
    if results.has("preranked"):
        panels["Preranked GSEA"] = [
            *enrichment_dots(results, "preranked", "preranked GSEA", results.table("preranked")),
            _preranked(results),
        ]
        found.methods.append(
            "Preranked GSEA ordered genes by their moderated t, against "
            f"{results.settings['permutations']:,} random sets of each size."
        )
    text = "Like the markers that they rest on, these results are descriptive."
    for key, gives in _ON_REQUEST.items():
        if results.settings["gene_sets"] and not results.settings["profiles"][key]:
            text += f" `profiles: {{{key}: true}}` in the study adds {gives}."
    found.blocks.append(text)
    if results.has("gene_set_scores"):
        found.blocks.append(_scores(results))
        found.methods.append("Each patient was scored in each set by ssGSEA (Barbie 2009).")
        found.citations.append(
            "Barbie DA et al. (2009). Systematic RNA interference reveals that oncogenic "
            "KRAS-driven cancers require TBK1. Nature 462:108-112."
        )
    found.blocks += [Tabs(panels)] if len(panels) > 1 else next(iter(panels.values()))
    return found


def _add_targeted_sets(results: Results, found: Section, panels: dict[str, list[Block]]) -> None:
    summary = results.summary("over_representation/targeted_sets")
    if summary.get("mirnas") == 0:
        needs = "No set in `mirna_targets` is named after a miRNA of the view, as MIR21_5P is."
        found.skipped["Gene sets that marker miRNAs target"] = needs
    elif summary:
        panels["Gene sets that marker miRNAs target"] = _over_represented(results, "targeted_sets")
        found.methods.append(
            "Gene sets were sought among the targets of each group's marker miRNAs, against "
            f"{results.settings['permutations']:,} random choices of as many of the "
            f"{summary['mirnas']:,} tested miRNAs that have known targets (Bleazard 2015)."
        )
        found.citations.append(
            "Bleazard T, Lamb JA, Griffiths-Jones S (2015). Bias in microRNA functional "
            "enrichment analysis. Bioinformatics 31:1592-1598."
        )


def _over_represented(results: Results, collection: str) -> list[Block]:
    table = results.table("over_representation", collection=collection)
    table = table[table["fdr"] < FDR].sort_values(["p_value", "gene_set"])
    if not len(table):
        return ["No set is over-represented at FDR < 0.05."]
    listed = listing(
        f"{words.count(len(table), 'over-representation')} at FDR < 0.05"
        f"{f'; these are the first {_ROWS_LISTED}' if len(table) > _ROWS_LISTED else ''}.",
        table.head(_ROWS_LISTED).fillna({"other": "the rest"}),
        {"gene_set": "Set", "subtype": "Group", "other": "Against", "direction": "Markers"}
        | {"overlap": "In the set", "size": "Set size", "fold_enrichment": "Fold", "fdr": "FDR"},
    )
    own = table[table["other"].isna()]
    sign = own["direction"].map({"up": 1, "down": -1}).astype(float)
    dots = own.assign(value=sign * own["fold_enrichment"], count=own["overlap"], is_marked=True)
    caption = (
        f"{_FOUND[collection]}, each {results.noun} against the rest: the leading ones at "
        "FDR < 0.05. Lowered markers are on the left of each column, raised ones on the right."
    )
    names = "Fold enrichment (negative: lowered)", "Genes found"
    return [*set_dots(results, f"over_represented_{collection}", caption, dots, *names), listed]


def _preranked(results: Results) -> Block:
    table = results.table("preranked").sort_values("nes", key=abs, ascending=False)
    return listing(
        "The strongest sets, each group against the rest. Random sets ignore that genes are "
        "correlated, so these rates are smaller than those from shuffled patients.",
        table.head(_ROWS_LISTED),
        {"gene_set": "Set", "subtype": "Group", "size": "Genes", "nes": "NES", "fdr": "FDR"},
    )


def _scores(results: Results) -> Figure:
    scores = results.table("gene_set_scores").pivot(index=KEY, columns="gene_set", values="score")
    z, groups = by_group(results, (scores - scores.mean()) / scores.std())
    members = pd.Series(groups["sizes"]).pipe(lambda sizes: sizes.index.repeat(sizes))
    means = z.T.groupby(members, sort=False).mean()
    most = max(1, _SETS_DRAWN // len(means))
    sets = list(dict.fromkeys(s for _, row in means.iterrows() for s in row.nlargest(most).index))
    figure = Figure(
        "ssgsea",
        "The gene sets that score highest in each group: ssGSEA scores, as Z-scores.",
        draw_heat_map,
        {"z": pd.concat({"ssGSEA": z.loc[sets].round(2)}), **groups},
        heat_map_size(len(sets)),
    )
    return pooled(figure, "z")
