"""Given classes against the classifier's calls."""

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Listing, Section
from subtype_assets.report.results import Results


def section(results: Results) -> Section | None:
    column = results.settings.get("classes")
    if not (column or results.has("class_agreement")):
        return None
    counts = results.table("classifier_confusion").fillna({"called": "No call"})
    blocks: list[Block] = []
    for cohort in sorted(set(counts["cohort"]), key=lambda own: (own != "discovery", own)):
        rows = counts[counts["cohort"] == cohort]
        table = pd.crosstab(rows["subtype"], rows["called"], rows["patients"], aggfunc="sum")
        order = results.groups + ["No call"] * ("No call" in table)
        table = table.reindex(results.groups, columns=order).fillna(0).astype(int)
        who = "Held-out patients of discovery" if cohort == "discovery" else f"Patients of {cohort}"
        caption = f"{who}: their own class in the rows, and the call in the columns."
        if others := sum(
            results.table("class_agreement", cohort=cohort).get("of_other_classes", [])
        ):
            caption += f" Left out for having another class: {words.count(others, 'patient')}."
        shown = table.rename_axis(index="Own class", columns=None).reset_index(
            allow_duplicates=True
        )
        blocks.append(Listing(caption, shown))
    methods = [
        f"The groups were not discovered: they are the classes of the column {column}. Patients "
        f"with none, or with one that under {results.settings['min_subtype_size']} have, were "
        "left out."
    ]
    return Section("Classes", blocks, methods if column else [])
