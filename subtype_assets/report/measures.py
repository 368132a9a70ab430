"""Blocks for numbers that were compared between the groups."""

import pandas as pd

from subtype_assets.methods.error_rates import FDR
from subtype_assets.report.blocks import Block, Figure, listing
from subtype_assets.report.figures.quartiles import draw_quartiles, quartiles_size
from subtype_assets.report.results import Results

DESCRIPTIVE = (
    "These comparisons are descriptive: expression values gave both the groups and these "
    "measures, so the p-values do not count as independent tests."
)

_MOST_DRAWN = 12


def comparison_blocks(
    results: Results, tests: pd.DataFrame, figure_name: str, heading: str, axis_name: str
) -> list[Block]:
    """A figure of the measures that differ most, and a table of all. `tests` has a `name`."""
    tests = tests.sort_values(["p_value", "name", "subtype"])
    names = tests["name"].drop_duplicates()
    drawn = tests[tests["name"].isin(names.head(_MOST_DRAWN))]
    drawn = drawn[["name", "subtype", "lower_quartile", "median", "upper_quartile"]].assign(
        is_marked=drawn["fdr"] < FDR
    )
    caption = f"Median and quartiles by {results.noun}; a filled dot marks FDR < {FDR}."
    if len(names) > _MOST_DRAWN:
        caption += f" These {_MOST_DRAWN} of {len(names):,} differ most."
    data = {"rows": drawn, "colours": results.colours, "axis_name": axis_name}
    size = quartiles_size(drawn["name"].nunique(), len(results.groups))
    headings = {"name": heading, "subtype": "Group", "median": "Median", "z": "Z", "fdr": "FDR"}
    optional = {"score_spearman": "Spearman with risk score", "cv_spearman": "Accuracy in lines"}
    headings |= {c: text for c, text in optional.items() if c in tests and tests[c].count()}
    return [
        Figure(figure_name, caption, draw_quartiles, data, size),
        listing(f"{axis_name}: each group against the rest, by rank-sum test.", tests, headings),
    ]
