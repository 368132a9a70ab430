"""A tree of subtypes: the answer, every level, and the evidence for each split."""

import pandas as pd

from subtype_assets.report import tree_words, words
from subtype_assets.report.blocks import Block, Figure, Section, listing
from subtype_assets.report.figures.tree import Histogram, draw_histograms, draw_tree
from subtype_assets.report.palette import MUTED
from subtype_assets.report.results import Results
from subtype_assets.report.sections.structure import patient_map

_MOST_COMPACT = 40
_PLAIN = ("#57606A", "#B8C0C8")


def section(results: Results) -> Section | None:
    if not results.has("splits"):
        return None
    splits = tree_words.splits_of(results.table("splits"))
    sizes = results.table("subtypes").merge(results.table("stability"), how="left")
    listed = splits.sort_values("is_below", kind="stable").fillna({"view": "several"})
    headings = {"node": "Node", "sides": "Split into", "sizes": "Patients", "verdict": "Verdict"}
    headings |= {"p_value": "p", "agreement": "Agreement"}
    headings |= {"follows": "Follows"} if splits["follows"].count() else {}
    headings |= {"view": "View"} if results.table("prepared_features")["view"].nunique() > 1 else {}
    return Section(
        results.nouns.capitalize(),
        [
            _tree(results),
            *_histograms(results, splits),
            listing(
                "Splits that formed the groups, and their tests. A p-value is for a gap, adjusted "
                "for the whole search; there is none where no gap was sought. Agreement is the "
                "correlation of the sides with those given to held-out patients. Study a node "
                "alone with `within`.",
                listed.replace({"verdict": {"set_aside": "set aside"}}),
                headings,
            ),
            tree_words.factors(results),
            patient_map(results),
            listing(
                "Size and stability of each group. Jaccard is its mean overlap with what the "
                "searches of the folds make of it. A cut through a continuum can be stable too.",
                sizes.sort_values("subtype"),
                {
                    "subtype": "Group",
                    "patients": "Patients",
                    "jaccard": "Jaccard in the folds",
                    "silhouette": "Silhouette",
                },
            ),
        ],
        tree_words.methods(results),
    )


def _tree(results: Results) -> Figure:
    nodes = results.table("splits")[["node", "parent", "patients", "verdict", "depth"]]
    leaves = (~nodes["verdict"].isin(["set_aside"])).sum() // 2 + 1
    return Figure(
        "tree",
        f"Every level of the tree, with its patients. The {results.nouns} are the coloured nodes. "
        "A gap is a trough that held-out patients show between two sides. A stratum is a cut "
        "that they reproduce, with no gap shown.",
        draw_tree,
        {"splits": nodes, "colours": results.colours},
        (min(7.0, 2.2 + 0.7 * nodes["depth"].max()), 0.8 + 0.21 * leaves),
        is_key=True,
    )


def _histograms(results: Results, splits: pd.DataFrame) -> list[Block]:
    is_main = ~splits["is_below"] | splits["verdict"].isin(["set_aside"])
    lower = splits[~is_main].sort_values(["p_value", "patients"], ascending=[True, False])
    main = (
        f"The splits that make the {results.nouns}, and any set aside. Each patient is placed on "
        "the line that a search without that patient found, where the two sides' means are 0 and "
        "1, and is coloured by side. Each panel has its own scale."
    )
    rest = f"The splits within the {results.nouns}"
    rest += f": {_MOST_COMPACT} of {len(lower)}." if len(lower) > _MOST_COMPACT else "."
    kinds = (
        ("held_out_splits", main, splits[is_main], 3, 1.45, 8.5),
        ("held_out_lower_splits", rest, lower[:_MOST_COMPACT], 5, 0.9, 6.5),
    )
    figures: list[Block] = []
    for name, caption, rows, across, height, fontsize in kinds:
        if panels := [_histogram(results, split) for _, split in rows.iterrows()]:
            columns = min(across, len(panels))
            data = {"histograms": panels, "columns": columns, "fontsize": fontsize}
            size = (7.0 * columns / across, 0.1 + height * -(-len(panels) // columns))
            figures.append(Figure(name, caption, draw_histograms, data, size))
    return figures


def _histogram(results: Results, split: pd.Series) -> Histogram:
    bins = results.table("split_histograms", node=split["key"]).drop(columns="node")
    bins = bins.astype({"side": int, "patients": int})
    note = split["verdict"].replace("_", " ")
    note += "" if pd.isna(split["p_value"]) else f", {words.p_text(split['p_value'])}"
    if split["verdict"] == "set_aside":
        title = words.shorten(f"{split['follows']}, in {split['node']}", 28)
        return Histogram(title, note, bins, (MUTED, "#B3261E"))
    sides = (split["first"], split["second"])
    title = split["node"] if split["is_below"] else " | ".join(words.shorten(s, 13) for s in sides)
    first, second = (results.colours.get(s, plain) for s, plain in zip(sides, _PLAIN, strict=True))
    return Histogram(
        words.shorten(title, 22 if split["is_below"] else 29), note, bins, (first, second)
    )
