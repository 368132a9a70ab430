"""Every learner and ensemble of a study as one table, for the report and the command line."""

import pandas as pd

from subtype_assets.report.results import Results

_METHOD = ["kind", "method"]


def compare_methods(results: Results) -> pd.DataFrame:
    """The rows of `method_comparison`, with `ari_VARIABLE` for each known class, and survival."""
    table = results.table("method_comparison")
    if results.has("method_agreement"):
        known = results.table("method_agreement")
        known = known.pivot(index=_METHOD, columns="variable", values="ari").add_prefix("ari_")
        table = table.join(known, on=_METHOD)
    if results.has("method_survival"):
        table = table.merge(
            results.table("method_survival")[[*_METHOD, "exploratory_p", "c_index"]]
        )
    return table
