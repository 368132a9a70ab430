"""A heat map for each two groups, of the features that part them."""

import pandas as pd

from subtype_assets.methods.error_rates import FDR
from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, alternatives, pooled
from subtype_assets.report.figures.heat_maps import draw_heat_map, heat_map_size
from subtype_assets.report.results import KEY, Results

_ROWS_DRAWN = 24


def pairwise_heat_maps(results: Results) -> list[Block]:
    if not results.has("pairwise_heat_map"):
        return []
    cells = results.table("pairwise_heat_map").astype({"z": float})
    z = cells.pivot(index=KEY, columns=["view", "feature"], values="z")
    groups = results.table("labels").set_index(KEY)["subtype"].reindex(z.index)
    markers = results.table("markers").dropna(subset="other").query(f"fdr < {FDR}")
    markers = markers.merge(cells[["view", "feature"]].drop_duplicates())
    panels: dict[str, list[Block]] = {}
    for pair, own in markers.groupby(["subtype", "other"]):
        most = max(1, _ROWS_DRAWN // (2 * own["view"].nunique()))
        own = own.sort_values(["view", "direction", "rank"], ascending=[True, False, True])
        own = own[own["rank"] <= most]
        sides = {name: z[groups == name] for name in pair}
        drawn = pd.concat(sides.values(), ignore_index=True)
        drawn = drawn[pd.MultiIndex.from_frame(own[["view", "feature"]])]
        drawn = ((drawn - drawn.mean()) / drawn.std()).T.round(2)
        caption = (
            f"The features that differ most between {words.join(pair)}, of those with FDR < 0.05, "
            f"as Z-scores among {drawn.shape[1]} of their patients."
        )
        caption += " Grey is not measured." if drawn.isna().any(axis=None) else ""
        sizes = {name: len(side) for name, side in sides.items()}
        data = {"z": drawn, "sizes": sizes, "colours": results.colours}
        name = words.file_name("pairwise", *(results.groups.index(group) + 1 for group in pair))
        figure = Figure(name, caption, draw_heat_map, data, heat_map_size(len(drawn)))
        panels[" and ".join(pair)] = [pooled(figure, "z")]
    return alternatives(panels)
