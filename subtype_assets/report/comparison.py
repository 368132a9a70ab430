"""The methods that a study compares as one table, for the report and the command line."""

from collections.abc import Sequence

import pandas as pd

from subtype_assets.report.results import Results

_METHOD = ["kind", "method"]


def compare_methods(
    results: Results, kinds: Sequence[str] = ("ensemble", "learner"), cohort: str = "discovery"
) -> pd.DataFrame:
    """Rows of `method_comparison`, with `ari_VARIABLE` for each known class, and survival.

    Outcomes are by the first endpoint.
    """
    table = method_rows(results, "method_comparison", kinds, cohort)
    if len(known := method_rows(results, "method_agreement", kinds, cohort)):
        known = known.pivot(index=_METHOD, columns="variable", values="ari").add_prefix("ari_")
        table = table.join(known, on=_METHOD)
    if len(tests := method_rows(results, "method_survival", kinds, cohort)):
        table = table.merge(tests.drop_duplicates(_METHOD)[[*_METHOD, "exploratory_p", "c_index"]])
    return table


def method_rows(results: Results, name: str, kinds: Sequence[str], cohort: str) -> pd.DataFrame:
    """Results of 0.1.0 name no cohort, and hold only discovery's."""
    rows = results.table(name)
    if not len(rows):
        return rows
    is_chosen = rows["kind"].isin(kinds) & (rows.get("cohort", "discovery") == cohort)
    return rows[is_chosen].reset_index(drop=True)
