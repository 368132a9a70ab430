"""Data frames and arrays, as a notebook holds them, lined up as views."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.blocks import moments
from subtype_assets.methods.prepare.features import too_incomplete
from subtype_assets.methods.views import View, Views

ViewLike: TypeAlias = pd.DataFrame | ArrayLike
ViewsLike: TypeAlias = ViewLike | Mapping[str, ViewLike]


def line_up(tables: ViewsLike) -> tuple[pd.Index, Ints, Views]:
    """Every patient in the order met, the positions of those who have a view, and their views.

    The views list patients by their values, so that the order of the input cannot matter.
    """
    patients, views = _in_order_met(_named(tables))
    order = _order_by_values(views)
    if len(order) < 2:
        raise InputError("Fewer than 2 patients have enough values. Check for missing cells.")
    return patients, order, views.take(order)


def frames_of(tables: ViewsLike) -> dict[str, pd.DataFrame]:
    """Each view as a data frame, by its name."""
    named = _named(tables)
    for name, table in named.items():
        if np.ndim(table) != 2 or 0 in np.shape(table):
            raise InputError(f'View "{name}" must be a dense table of patients by features.')
    return {name: pd.DataFrame(table) for name, table in named.items()}


def read_like(tables: ViewsLike, columns: Mapping[str, pd.Index]) -> Views:
    """New patients, in the order met, in all the views and `columns` that a model was fitted on."""
    named, given = _named(tables), frames_of(tables)
    for name, frame in given.items():
        if name not in columns:
            raise InputError(f'The model has no view "{name}". {suggest(name, columns)}')
        if not isinstance(named[name], pd.DataFrame) or frame.columns.equals(columns[name]):
            if frame.shape[1] != len(columns[name]):
                raise InputError(f'View "{name}" must have {len(columns[name])} features.')
        elif frame.columns.has_duplicates or not frame.columns.isin(columns[name]).any():
            raise InputError(f'View "{name}" must name its features once each, and as in `fit`.')
        else:
            named[name] = frame.reindex(columns=columns[name])
    patients, views = _in_order_met(named, keeps_incomplete=True)
    lacking = [
        View(name, np.full((len(patients), len(own)), np.nan))
        for name, own in columns.items()
        if name not in given
    ]
    return Views([*views, *lacking])


def by_patient(column: ArrayLike, patients: pd.Index, name: str) -> pd.Series:
    """A series indexed by patient, or one value for each patient, in their order."""
    values = pd.Series(column)
    if isinstance(column, pd.Series) and column.index.is_unique:
        values = values.reindex(patients)
    if len(values) != len(patients) or values.isna().all():
        raise InputError(
            f"`{name}` does not match the patients. Index it as the views are indexed."
        )
    return values.reset_index(drop=True)


def _named(tables: ViewsLike) -> dict[str, ViewLike]:
    given = tables if isinstance(tables, Mapping) else {"data": tables}
    if not given:
        raise InputError("There are no views. Pass a table, or a dict of tables.")
    return {str(name): table for name, table in given.items()}


def _in_order_met(
    named: Mapping[str, ViewLike], keeps_incomplete: bool = False
) -> tuple[pd.Index, Views]:
    matrices = {name: _matrix(name, frame) for name, frame in frames_of(named).items()}
    indexes = _indexes(named, matrices)
    first, *others = indexes.values()
    patients = first.append(others).unique()
    views = []
    for name, values in matrices.items():
        usable = np.flatnonzero(keeps_incomplete | ~too_incomplete(values))
        places = patients.get_indexer(indexes[name])[usable]
        present = np.isin(np.arange(len(patients)), places)
        rows = usable[np.argsort(places)]
        views.append(View(name, values[rows], present, _is_binary(values)))
    return patients, Views(views)


def _matrix(name: str, frame: pd.DataFrame) -> Floats:
    precision = np.float32 if (frame.dtypes == np.float32).all() else np.float64
    try:
        return frame.to_numpy(dtype=precision, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(
            f'View "{name}" holds values that are not numbers. Move ids to the index, and encode '
            "categories with pandas.get_dummies."
        ) from None


def _indexes(tables: Mapping[str, ViewLike], matrices: Mapping[str, Floats]) -> dict[str, pd.Index]:
    indexes = {
        name: table.index for name, table in tables.items() if isinstance(table, pd.DataFrame)
    }
    if len(indexes) < len(tables):
        if indexes or len({len(values) for values in matrices.values()}) > 1:
            raise InputError(
                "Arrays have no ids to match patients by. Make every view a data frame, or every "
                "view an array with the same patients in the same order."
            )
        return {name: pd.RangeIndex(len(values)) for name, values in matrices.items()}
    for name, index in indexes.items():
        if index.has_duplicates:
            raise InputError(f'View "{name}" repeats ids in its index. Keep one row per patient.')
    return indexes


def _is_binary(values: Floats) -> bool:
    summary = moments(values)
    return bool(np.all((values == summary.lowest) | (values == summary.highest) | np.isnan(values)))


def _order_by_values(views: Views) -> Ints:
    """Patients with any view, sorted by as many features as it takes to tell them apart."""
    held = np.flatnonzero(np.logical_or.reduce([view.present for view in views]))
    ranks = np.zeros(len(held), dtype=np.int64)
    features = ((view.present[held], values) for view in views for values in view.values.T)
    for present, values in features:
        column = np.full(len(held), np.nan)
        column[present] = values
        places = np.unique(column, return_inverse=True)[1]
        distinct, ranks = np.unique(ranks * len(held) + places, return_inverse=True)
        if len(distinct) == len(held):
            break
    return held[np.argsort(ranks, kind="stable")]
