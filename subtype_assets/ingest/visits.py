"""Which visit a table was measured at. A later one never stands in for a missing baseline."""

import re
from dataclasses import replace

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import find_column, require_column, typed
from subtype_assets.ingest.files import Notes
from subtype_assets.ingest.sources import Rows
from subtype_assets.specs.cohort_blocks import PatientTable, ViewSpec
from subtype_assets.units import DAYS

LATER_VISIT = "measured after baseline, at"
LATER_DAYS = "days until that visit"
AT_BASELINE = "measured at baseline, by column"

_BEFORE = r"(?i)baseline|screening|pre.?(?:treatment|dose)"
_LATER = (
    r"(?i)\b(?:week|wk|month)\s*0*[1-9]|\b(?:cycle|day)\s*0*(?:[2-9]|1\d)|end of|follow.?up"
    r"|post.?(?:baseline|treatment)|on.treatment"
)
_NAMED_TIME = re.compile(r"(?i)(?:visit[ _]?)?(day|week|month|year)s?[ _]*(\d+(?:\.\d+)?)")


def settle_visit(rows: Rows, view: ViewSpec) -> tuple[Rows, Notes]:
    """The rows that `visit` may choose from, and a note of when they were measured, if known."""
    cells, given = rows.cells, view.visit or view.by_visit
    column = require_column(cells, given, rows.name) if given else None
    column = column or find_column(cells, "AVISITN", "AVISIT", "VISIT")
    flag = find_column(cells, "ABLFL")
    if flag and view.parameter and not (view.rows or given):
        return rows, {AT_BASELINE: flag}
    if not column:
        return rows, {}
    visits = typed(cells[column], rows.mark, rows.name)
    is_later = after_baseline(cells, visits, view.baseline_visit)
    notes: Notes = {}
    if view.visit and visits.dtype == float and visits.count():
        is_kept = visits == visits.min() if is_later[visits.notna()].all() else ~is_later
        patients, kept = rows.ids.nunique(), rows.ids[is_kept].nunique()
        require_baseline(rows, is_kept, column)
        if kept < patients:
            notes["patients left out for having only later visits"] = patients - kept
        rows, is_later = replace(rows, cells=cells[is_kept]), is_later & is_kept
    if is_later.any():
        notes |= _last_visit(cells[is_later], column, visits[is_later])
    elif visits.count() and (visits.dtype == float or visits.dropna().str.contains(_BEFORE).all()):
        notes[AT_BASELINE] = column
    return rows, notes


def _last_visit(cells: pd.DataFrame, column: str, visits: pd.Series) -> Notes:
    """Its day is known from a name such as "Week 8", or from a number in a column "week"."""
    ordered = cells.loc[visits.drop_duplicates().sort_values(na_position="first").index]
    names = ordered[find_column(cells, "AVISIT", "VISIT") or column]
    found: list[Notes] = []
    for name, value in zip(names, ordered[column], strict=True):
        told = f"{column} {value}"
        found.append({LATER_VISIT: told})
        if time := _NAMED_TIME.fullmatch(str(name).strip()) or _NAMED_TIME.fullmatch(told):
            days = float(time[2]) * DAYS[f"{time[1].lower()}s"]
            found[-1] = {LATER_VISIT: time[0], LATER_DAYS: days}
    return max(reversed(found), key=lambda notes: notes.get(LATER_DAYS, -1))


def follows_visit(landmark_days: float | None, visit_days: float | None) -> bool:
    """Whether there is a landmark, and it is not known to come before the visit.

    A day's grace, since Day 29 is four weeks after Day 1, and Month 3 is 13 weeks.
    """
    landmark, visit = pd.Series([landmark_days, visit_days], dtype="Float64").fillna(0)
    return bool(landmark > 0 and landmark >= visit - 1)


def without_later_visits(rows: Rows, table: PatientTable) -> Rows:
    """A clinical table under `visit`, in which a later row holds only what never changes.

    So a patient who missed baseline keeps her arm and follow-up, and stays in the cohort.
    """
    if not table.visit:
        return rows
    cells, column = rows.cells, require_column(rows.cells, table.visit, rows.name)
    visits = typed(cells[column], rows.mark, rows.name)
    is_later = after_baseline(cells, visits, table.baseline_visit)
    require_baseline(rows, ~is_later, column)
    changes = cells.groupby(rows.ids).nunique().gt(1).any()
    if is_later.any() and not changes[column] and not table.value:
        raise InputError(
            f'{rows.name}: {is_later.sum():,} rows follow baseline by column "{column}", and '
            "nobody has two visits to show which columns can change. Give the last visit that "
            "counts as baseline as `baseline_visit`, or remove `visit`."
        )
    measures = [name for name in cells if changes[name] and name not in (rows.id, column)]
    measures += [require_column(cells, table.value, rows.name)] if table.value else []
    blanked = {name: cells[name].where(~is_later, None) for name in measures}
    return replace(rows, cells=cells.assign(**blanked))


def require_baseline(rows: Rows, is_baseline: pd.Series, column: str) -> None:
    """Where most patients seem to have none, the visits are numbered in some other way."""
    patients, kept = rows.ids.nunique(), rows.ids[is_baseline].nunique()
    if 2 * kept < patients:
        raise InputError(
            f"{rows.name}: {patients - kept:,} of {patients:,} patients have no row at "
            f'baseline in column "{column}". Give the last visit that counts as baseline as '
            "`baseline_visit`, or choose one visit with `rows`."
        )


def after_baseline(cells: pd.DataFrame, visits: pd.Series, baseline: float | None) -> pd.Series:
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
