"""What the run found unusual in the data, and went on with."""

from subtype_assets.report.blocks import Section, listing
from subtype_assets.report.results import Results


def section(results: Results) -> Section | None:
    if not results.has("data_warnings"):
        return None
    rows = results.table("data_warnings").fillna({"cohort": "the study"})
    caption = "None of these stopped the run. Check each before you rely on the results."
    return Section("Warnings", [listing(caption, rows, {"cohort": "In", "warning": "Warning"})])
