"""A study's calls on their way into an AnnData."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from subtype_assets.errors import InputError, suggest
from subtype_assets.ingest.ids import canonical
from subtype_assets.report.patients import calls_of, samples_of
from subtype_assets.report.results import Results

if TYPE_CHECKING:
    from anndata import AnnData


def annotate(
    adata: "AnnData",
    results: Results,
    shown_rows: Callable[[pd.DataFrame], pd.DataFrame],
    key: str,
    on: str | None,
    cohort: str | None,
) -> None:
    if key in adata.obs and f"{key}_confidence" not in adata.obs:
        raise InputError(f'`obs` has a column "{key}" of your own. Give another `key`.')
    if on and on not in adata.obs:
        raise InputError(f'`obs` has no column "{on}". {suggest(on, map(str, adata.obs))}')
    ids = pd.Index(adata.obs[on] if on else adata.obs_names).astype(str).str.strip().map(canonical)
    calls = shown_rows(calls_of(results))
    if cohort and cohort not in (known := set(calls["cohort"])):
        raise InputError(f'No call is in "{cohort}". {suggest(cohort, known)}')
    found = _by_id(results, calls[calls["cohort"] == cohort] if cohort else calls, ids)
    subtypes = pd.Categorical(found["subtype"], results.groups).remove_unused_categories()
    adata.obs[key] = subtypes
    adata.obs[f"{key}_confidence"] = found["confidence"].to_numpy(float)
    adata.uns[f"{key}_colors"] = [results.colours[group] for group in subtypes.categories]


def _by_id(results: Results, calls: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """The ids are all of samples or all of patients: whichever finds more."""
    ways = [calls.merge(samples_of(results)).set_index("sample"), calls.set_index("patient")]
    rows = max(ways, key=lambda way: ids.isin(way.index).sum())
    rows = rows[rows.index.isin(ids)]
    if rows.empty:
        raise InputError(
            "No id is that of one of the study's samples or patients. Name the column of `obs` "
            "that holds them with `on`; its rows must be samples, not genes."
        )
    if rows.index.has_duplicates:
        sharing = ", ".join(sorted(set(rows["cohort"][rows.index.duplicated(keep=False)])))
        raise InputError(f"The cohorts {sharing} use the same ids. Say which with `cohort`.")
    return rows.reindex(ids)
