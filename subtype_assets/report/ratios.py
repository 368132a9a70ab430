"""Univariable and multivariable hazard ratios side by side, as papers print them."""

from typing import Any

import pandas as pd

from subtype_assets.report import endpoint_words, words
from subtype_assets.report.blocks import Listing
from subtype_assets.report.results import Results


def alone_and_adjusted(results: Results, analysis: dict[str, Any]) -> list[Listing]:
    """The groups and each covariate, for one cohort, endpoint and evidence level."""
    ratios = results.table("hazard_ratios", **analysis)
    if not len(ratios) or not ratios["model"].eq("univariable").any():
        return []
    ratios = ratios.assign(
        model=ratios["model"].replace("unadjusted", "univariable"),
        term=ratios["term"].str.replace("^subtype", results.noun, regex=True),
    ).sort_values("variable", key=lambda names: names != "subtype", kind="stable")
    caption = (
        f"Univariable and multivariable Cox models of {words.endpoint(analysis['endpoint'])}. Each "
        f"univariable model has the patients with a known value. "
        + words.evidence_text(analysis["evidence"])
        + endpoint_words.cause_specific(results, analysis["cohort"], analysis["endpoint"])
    )
    name = words.file_name("cox", *analysis.values())
    return [side_by_side(caption, ratios, "univariable", "adjusted", name)]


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
