"""The groups' numbers in discovery and in each validation cohort, side by side."""

import numpy as np
import pandas as pd

from subtype_assets.methods.error_rates import FDR
from subtype_assets.methods.significance import benjamini_hochberg
from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, alternatives, listing
from subtype_assets.report.figures.measures import boxes_size, draw_boxes
from subtype_assets.report.results import Results

BOXES = "A box spans the quartiles, and its line is the median."
QUARTILES = ["lower_quartile", "median", "upper_quartile"]

_MOST_NUMBERS = 8


def clinical_numbers(results: Results) -> list[Block]:
    """The clinical numbers that differ most in discovery."""
    rows = results.table("clinical_tests").dropna(subset="median")
    screen = results.table("clinical_screen", cohort="discovery", test="kruskal_wallis")
    names = list(screen.sort_values(["p_value", "variable"])["variable"][:_MOST_NUMBERS])
    if not names:
        return []
    caption = f"Clinical numbers by {results.noun}. {BOXES}"
    if len(screen) > len(names):
        caption += f" These {len(names)} of {len(screen)} differ most in discovery."
    rows = pd.concat(rows[rows["variable"] == name] for name in names)
    return [_figure(results, "clinical_numbers", caption, rows.assign(panel=rows["variable"]))]


def features_by_cohort(results: Results) -> list[Block]:
    rows = results.table("feature_quartiles")
    if not len(rows):
        return []
    panels: dict[str, list[Block]] = {}
    for view, own in rows.groupby("view", sort=False):
        caption = (
            f"Features of {view} by {results.noun} in each cohort, on discovery's scale. {BOXES} "
            "The calls were made from these values, so their recurrence is no test."
        )
        name = words.file_name("features_by_cohort", view)
        panels[view] = [_figure(results, name, caption, own.assign(panel=own["feature"]))]
    return alternatives(panels)


def _figure(results: Results, name: str, caption: str, rows: pd.DataFrame) -> Figure:
    order = pd.factorize(rows["panel"])[0]
    rows = rows.iloc[np.lexsort((rows["cohort"], rows["cohort"] != "discovery", order))]
    boxes = rows[["panel", *QUARTILES]].assign(place=rows["cohort"], series=rows["subtype"])
    data = {"boxes": boxes, "colours": results.colours}
    return Figure(name, caption, draw_boxes, data, boxes_size(boxes))


def pairs_replicated(results: Results) -> list[Block]:
    """Each difference in a number between two groups that discovery showed, in each cohort."""
    pairs, key = results.table("clinical_pairs"), ["variable", "subtype", "other"]
    if not len(pairs):
        return []
    is_own = pairs["cohort"] == "discovery"
    circular = results.table("clustered_variables").get("variable", [])
    found = pairs[is_own & (pairs["fdr"] < FDR) & ~pairs["variable"].isin(circular)]
    both = pairs[~is_own].dropna(subset="p_value").merge(found, on=key, suffixes=("", "_found"))
    if not len(both):
        return []
    p_values = both["p_value"].astype(float).groupby(both["cohort"])
    both["fdr"] = p_values.transform(lambda own: benjamini_hochberg(own.to_numpy()))
    is_same = (both["superiority"] - 0.5) * (both["superiority_found"] - 0.5) > 0
    is_clear = both["fdr"] < FDR
    both["outcome"] = np.select(
        [is_clear & is_same, is_clear, is_same],
        ["replicated", "reversed", "same direction, not shown"],
        "not shown",
    )
    caption = (
        f"Differences in clinical numbers between two {results.nouns}, from discovery to each "
        f"validation cohort. Those with FDR < {FDR} in discovery were tested in each cohort that "
        f"could: {(is_clear & is_same).sum():,} of {words.count(len(both), 'comparison')} "
        "replicated. The figures are the chance that a "
        "patient of the first group has the higher value; the FDR is among each cohort's rows."
    )
    headings = {"cohort": "Cohort", "variable": "Variable", "subtype": "Group", "other": "Other"}
    headings |= {"superiority_found": "In discovery", "superiority": "Here", "fdr": "FDR"}
    both = both.sort_values(["cohort", *key])
    return [listing(caption, both, headings | {"outcome": "Outcome"}, "pairs_replicated")]
