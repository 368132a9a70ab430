"""The figure of the gene sets that lead in each group, for any test of sets."""

import pandas as pd

from subtype_assets.report.blocks import Block, Figure
from subtype_assets.report.figures.sets import draw_set_dots, set_dots_size
from subtype_assets.report.results import Results

_SETS_DRAWN = 24


def set_dots(
    results: Results, name: str, caption: str, dots: pd.DataFrame, value_name: str, count_name: str
) -> list[Block]:
    """`dots` are as `draw_set_dots` takes them, strongest first.

    Each group, in each direction, has an equal share of the rows, taken from its marked sets.
    """
    marked = dots.assign(is_down=dots["value"] < 0)[dots["is_marked"]].copy()
    marked["turn"] = marked.groupby(["subtype", "is_down"]).cumcount()
    chosen = marked.sort_values(["turn", "is_down"], kind="stable").drop_duplicates("gene_set")
    chosen = chosen.head(_SETS_DRAWN).sort_values(["is_down", "subtype"], kind="stable")
    if not len(chosen):
        return []
    drawn = chosen[["gene_set"]].merge(dots[["gene_set", "subtype", "value", "count", "is_marked"]])
    drawn = drawn.astype({"value": float, "count": float, "is_marked": bool})
    data = {"dots": drawn, "colours": results.colours}
    data |= {"value_name": value_name, "count_name": count_name}
    size = set_dots_size(len(chosen), len(results.groups))
    return [Figure(name, caption, draw_set_dots, data, size)]


def enrichment_dots(results: Results, name: str, test: str, table: pd.DataFrame) -> list[Block]:
    """From rows with nes, size and fdr."""
    table = table.dropna(subset="nes").sort_values("nes", key=abs, ascending=False, kind="stable")
    dots = table.assign(value=table["nes"], count=table["size"], is_marked=table["fdr"] < 0.1)
    caption = (
        f"The leading gene sets of each {results.noun} against the rest, by {test}: lowered on the "
        "left of each column, raised on the right. A dot is filled if FDR < 0.1."
    )
    return set_dots(results, name, caption, dots, "Normalised enrichment score", "Genes in the set")
