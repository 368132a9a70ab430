"""Which visit a view was measured at. A later one never stands in for a missing baseline."""

from dataclasses import replace

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import find_column, require_column, typed
from subtype_assets.ingest.files import Notes
from subtype_assets.ingest.sources import Rows
from subtype_assets.specs.cohort_blocks import ViewSpec

LATER_VISIT = "measured after baseline, at"

_LATER = (
    r"(?i)\b(?:week|wk|month)\s*0*[1-9]|\b(?:cycle|day)\s*0*(?:[2-9]|1\d)|end of|follow.?up"
    r"|post.?(?:baseline|treatment)|on.treatment"
)


def settle_visit(rows: Rows, view: ViewSpec) -> tuple[Rows, Notes]:
    """The rows that `visit` may choose from, and a note if any that are read follow baseline."""
    cells, given = rows.cells, view.visit or view.by_visit
    column = require_column(cells, given, rows.name) if given else None
    column = column or find_column(cells, "AVISITN", "AVISIT", "VISIT")
    is_flag_read = view.parameter and not (view.rows or given) and find_column(cells, "ABLFL")
    if not column or is_flag_read:
        return rows, {}
    visits = typed(cells[column], rows.mark, rows.name)
    is_later = _is_later(cells, visits, view.baseline_visit)
    notes: Notes = {}
    if view.visit and visits.dtype == float and visits.count():
        is_kept = visits == visits.min() if is_later[visits.notna()].all() else ~is_later
        patients, kept = rows.ids.nunique(), rows.ids[is_kept].nunique()
        if 2 * kept < patients:
            raise InputError(
                f"{rows.name}: {patients - kept:,} of {patients:,} patients have no row at "
                f'baseline in column "{column}". Give the last visit that counts as baseline as '
                "`baseline_visit`, or choose one visit with `rows`."
            )
        if kept < patients:
            notes["patients left out for having only later visits"] = patients - kept
        rows, is_later = replace(rows, cells=cells[is_kept]), is_later & is_kept
    if is_later.any():
        notes[LATER_VISIT] = f"{column} {cells[column][visits[is_later].sort_values().index[0]]}"
    return rows, notes


def _is_later(cells: pd.DataFrame, visits: pd.Series, baseline: float | None) -> pd.Series:
    """By the declared baseline; or else by ADaM's flag, the visit's name and its number."""
    is_number = visits.dtype == float
    if is_number and baseline is not None:
        return visits > baseline
    names = cells[find_column(cells, "AVISIT", "VISIT") or visits.name].astype("string")
    is_later = names.str.contains(_LATER).fillna(False).astype(bool)
    flag = find_column(cells, "ABLFL")
    if is_number:
        is_later |= visits > (0 if flag or visits.eq(0).any() else 1)
    return is_later & ~cells[flag].isin(["Y", "y"]) if flag else is_later
