"""Univariable and multivariable hazard ratios side by side, as papers print them."""

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Listing


def side_by_side(caption: str, ratios: pd.DataFrame, alone: str, joint: str, name: str) -> Listing:
    """A row for each `term`, with its ratios in the models named `alone` and `joint`."""
    columns = {}
    for heading, model in {"Univariable": alone, "Multivariable": joint}.items():
        own = ratios[ratios["model"] == model].set_index("term")
        if len(own):
            texts = map(words.ratio_text, own["hr"], own["lower"], own["upper"])
            columns[f"{heading} ratio (95% interval)"] = pd.Series(list(texts), own.index)
            columns[f"{heading} p"] = own["p_value"]
            if "patients" in own:
                columns[f"Patients ({heading.lower()})"] = own["patients"].astype("Int64")
    return Listing(caption, pd.concat(columns, axis=1).reset_index(names="Term"), name)
