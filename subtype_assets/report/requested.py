"""Figures on request. Most show single patients, so they go to files and never into the report."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.error_rates import FDR
from subtype_assets.report import words
from subtype_assets.report.blocks import Figure
from subtype_assets.report.figures.alluvial import alluvial_size, draw_alluvial
from subtype_assets.report.figures.annotated import (
    RAMPS,
    Track,
    annotated_size,
    draw_annotated,
    shades,
)
from subtype_assets.report.figures.by_group import (
    boxes_size,
    draw_boxes,
    draw_set_grid,
    set_grid_size,
)
from subtype_assets.report.figures.scatter import Cloud, clouds_size, draw_clouds
from subtype_assets.report.findings.profiles import raised_features
from subtype_assets.report.palette import COLOURS, MUTED
from subtype_assets.report.patients import Patients, PatientVariable
from subtype_assets.report.results import KEY, Results
from subtype_assets.report.sections.markers import titled
from subtype_assets.report.sections.structure import component_points

Item: TypeAlias = str | pd.Series

_MARKER_ROWS, _SET_ROWS, _MOST_ROWS, _MOST_PANELS, _MOST_TRACKS = 40, 20, 200, 24, 20
_DEFAULT_TRACKS, _MOST_SHADES = 8, 4
_UNKNOWN, _OTHER = "unknown", "all others"


@dataclass(frozen=True)
class FigureRequest:
    """What is asked of a figure: its `items`, the `tracks` of a heat map, and the one `view`."""

    items: Sequence[Item] = ()
    tracks: Sequence[Item] | None = None
    view: str | None = None


def heat_map(patients: Patients, request: FigureRequest) -> Figure:
    results, groups = patients.results, patients.subtypes
    names = _names(request.items, _MOST_ROWS, "features")
    features = patients.features(names, request.view) if names else _leading(patients, request.view)
    values = titled(results, patients.values(features))
    columns = [groups, *_track_columns(patients, request.tracks)]
    order = pd.concat([c.values for c in columns[:2]], axis=1, keys=range(2)[: len(columns)])
    order = order.sort_values(list(order), kind="stable").index
    z = ((values - values.mean()) / values.std().replace(0, 1)).loc[order].reset_index(drop=True).T
    tracks = [_track(results, column, order, place) for place, column in enumerate(columns)]
    what = "The named features" if names else "The leading markers of each group"
    by = groups.name.lower() + "".join(f" and then by {column.name}" for column in columns[1:2])
    caption = f"{what} as Z-scores in all {len(order):,} patients, ordered by {by}."
    caption += " Grey is not measured." if z.isna().any(axis=None) else ""
    sizes = groups.values.value_counts(sort=False).to_dict()
    data = {"z": z, "tracks": tracks, "sizes": sizes, "colours": results.colours}
    return Figure("heat_map", caption, draw_annotated, data, annotated_size(len(z), tracks))


def feature(patients: Patients, request: FigureRequest) -> Figure:
    if not 0 < len(request.items) <= _MOST_PANELS:
        raise InputError(f"Name from 1 to {_MOST_PANELS} genes, other features or numeric columns.")
    columns = [patients.column(item, request.view) for item in request.items]
    for column in (column for column in columns if not column.is_number):
        raise InputError(f'"{column.name}" has classes, not amounts. Ask for `alluvial`.')
    groups = patients.subtypes
    data = {
        "values": pd.DataFrame({column.name: column.values for column in columns}),
        "units": {column.name: column.unit for column in columns},
        "groups": groups.values,
        "colours": _colours(patients.results, groups),
    }
    caption = (
        f"{words.join(data['units'])} in each patient, by {groups.name.lower()}, with the number "
        "of patients. Boxes show the median and quartiles; whiskers reach the last value within "
        "1.5 times the box's height."
    )
    size = boxes_size(len(data["units"]), len(groups.levels))
    return Figure("feature", caption, draw_boxes, data, size)


def components(patients: Patients, request: FigureRequest) -> Figure:
    results = patients.results
    if not results.has("components"):
        raise InputError("This study clusters no patients, and so has no components.")
    if len(request.items) > _MOST_PANELS:
        raise InputError(f"Name at most {_MOST_PANELS} columns.")
    points, axis_names = component_points(results)
    points = points.set_index(KEY)[["x", "y"]].reindex(patients.index).dropna()
    if points.empty:
        raise InputError("Only the patients of discovery have components.")
    clouds = []
    for column in (patients.column(item, request.view) for item in request.items or ["subtype"]):
        column = column if column.is_number else _with_few_levels(column)
        group = column.values if column.is_number else column.values.astype(object)
        colours = {} if column.is_number else _colours(results, column)
        title = f"{column.name}, {column.unit}" if column.unit else column.name
        clouds.append(Cloud(title, points.assign(group=group).reset_index(drop=True), colours))
    caption = "Patients on the first two principal components of the features that were clustered."
    data = {"clouds": clouds, "axis_names": axis_names}
    return Figure("components", caption, draw_clouds, data, clouds_size(clouds))


def pathways(patients: Patients, request: FigureRequest) -> Figure:
    results = patients.results
    if not results.has("enrichment"):
        raise InputError("The study tested no pathways. Name `gene_sets` in its file, and run it.")
    table = results.table("enrichment")
    nes = table.pivot(index="gene_set", columns="subtype", values="nes")
    nes = nes.reindex(columns=results.groups)
    fdr = table.pivot(index="gene_set", columns="subtype", values="fdr").reindex_like(nes)
    if names := _names(request.items, _MOST_ROWS, "pathways"):
        sets = [found for name in names for found in _sets_called(name, list(nes.index))]
        what = "The named gene sets"
    else:
        most = max(1, _SET_ROWS // nes.shape[1])
        sets = [found for group in nes for found in nes[group].nlargest(most).index]
        what = f"The {most} gene sets that score highest in each group"
    sets = list(dict.fromkeys(sets))[:_MOST_ROWS]
    shown = words.set_titles(sets)
    data = {
        "nes": nes.loc[sets].set_axis(shown),
        "is_marked": fdr.loc[sets] < FDR,
        "colours": results.colours,
    }
    caption = (
        f"{what}: normalised enrichment scores (NES) of each group against the rest. A star marks "
        f"FDR < {FDR}, which is descriptive, since the same genes made the groups."
    )
    return Figure("pathways", caption, draw_set_grid, data, set_grid_size(shown, nes.shape[1]))


def alluvial(patients: Patients, request: FigureRequest) -> Figure:
    if len(request.items) not in (1, 2):
        raise InputError("Name two labelings, or one to set against the study's own.")
    sides = [patients.column(item, request.view) for item in ["subtype", *request.items][-2:]]
    for column in (column for column in sides if column.is_number):
        raise InputError(f'"{column.name}" has amounts, not classes. Ask for `feature`.')
    is_known = sides[0].values.notna() & sides[1].values.notna()
    if not is_known.any():
        raise InputError(f'No patient has both "{sides[0].name}" and "{sides[1].name}".')
    index = adjusted_rand(*(pd.factorize(side.values[is_known])[0] for side in sides))
    sides = [_with_few_levels(side, 26) for side in sides]
    left, right = (side.values[is_known].cat.remove_unused_categories() for side in sides)
    counts = pd.crosstab(left.array, right.array).rename_axis(
        index=sides[0].name, columns=sides[1].name
    )
    source = np.arange(len(counts)) @ counts / counts.sum()  # ordered so that few bands cross
    counts = counts[source.sort_values(kind="stable").index]
    caption = (
        f"{words.capital(sides[0].name)} against {sides[1].name} in {is_known.sum():,} patients; a "
        f"band's height is its number of patients. The adjusted Rand index is {index:.2f}."
    )
    if lacking := int((~is_known).sum()):
        caption += f" Left out for lack of a class: {words.count(lacking, 'patient')}."
    colours = tuple(_colours(patients.results, side) for side in sides)
    data = {"counts": counts, "colours": colours}
    return Figure("alluvial", caption, draw_alluvial, data, alluvial_size(counts))


KINDS: dict[str, tuple[Callable[[Patients, FigureRequest], Figure], str]] = {
    "heat_map": (heat_map, "All patients under annotation tracks: the markers, or named features."),
    "feature": (feature, "Named genes, other features or numeric columns, by subtype."),
    "components": (components, "The principal components, coloured by named columns or genes."),
    "pathways": (pathways, "The leading gene sets of each subtype, or named ones."),
    "alluvial": (alluvial, "Two labelings, or one against the subtypes."),
}


def exported(patients: Patients) -> list[Figure]:
    """Those that need nothing named, and that the report lacks."""
    results = patients.results
    has_markers = results.has("markers") and len(raised_features(results)) > 0
    kinds = [heat_map] * has_markers + [pathways] * results.has("enrichment")
    return [kind(patients, FigureRequest()) for kind in kinds]


def _names(items: Sequence[Item], most: int, what: str) -> list[str]:
    if len(items) > most or not all(isinstance(item, str) for item in items):
        raise InputError(f"Name at most {most} {what}, each as text.")
    return list(map(str, items))


def _leading(patients: Patients, view: str | None) -> pd.DataFrame:
    results = patients.results
    raised = raised_features(results) if results.has("markers") else pd.DataFrame({"view": []})
    if view and view not in (views := set(raised["view"])):
        raise InputError(f'No markers are in a view "{view}". {suggest(view, views)}')
    if raised.empty:
        raise InputError("The study has no markers. Name the features to draw.")
    raised = raised[raised["view"] == view] if view else raised
    most = max(1, _MARKER_ROWS // (raised["view"].nunique() * len(results.groups)))
    rows = raised.groupby(["view", "subtype"]).head(most)
    rows = rows.assign(place=rows["subtype"].map(results.groups.index))
    rows = rows.sort_values(["view", "place"], kind="stable")[["view", "feature"]]
    return rows.merge(results.table("harmonised_features"))


def _track_columns(patients: Patients, asked: Sequence[Item] | None) -> list[PatientVariable]:
    results = patients.results
    if asked is not None or results.look.tracks:
        names = results.look.tracks if asked is None else asked
        if len(names) > _MOST_TRACKS:
            raise InputError(f"Name at most {_MOST_TRACKS} tracks.")
        return [patients.column(name) for name in names]
    settings, columns = results.settings, []
    named = [settings["guide"], *settings.get("published", {}), *settings["compare_with"]]
    for name in filter(None, dict.fromkeys([*named, *settings["covariates"], "cohort"])):
        with suppress(InputError):  # Only the validation cohorts may have it.
            columns.append(patients.column(name))
    return [column for column in columns if column.values.nunique() > 1][:_DEFAULT_TRACKS]


def _track(results: Results, column: PatientVariable, order: pd.Index, place: int) -> Track:
    """Amounts and a few levels are shades of the track's own hue. More levels each have a hue."""
    ramp = RAMPS[(place - 1) % len(RAMPS)]
    if column.is_number:
        low, high = column.values.quantile([0.02, 0.98])
        shares = ((column.values[order] - low) / ((high - low) or 1)).clip(0, 1)
        cells = pd.Series(shades(ramp, shares.fillna(0)), order).where(shares.notna())
        ends = [f"≤ {words.number(low)}", words.number((low + high) / 2), f"≥ {words.number(high)}"]
        key = dict(zip(ends, shades(ramp, [0, 0.5, 1]), strict=True))
    else:
        column = _with_few_levels(column) if place else column
        key = _colours(results, column)
        if not column.colours and len(key) <= _MOST_SHADES:
            own = shades(ramp, np.linspace(0, 1, len(key)))
            key = {
                name: results.look.colours.get(name, c) for name, c in zip(key, own, strict=True)
            }
        cells = column.values[order].astype(object).map(key)
    key |= {_UNKNOWN: "#FFFFFF"} if cells.isna().any() and _UNKNOWN not in key else {}
    return Track(column.name, cells.fillna(key.get(_UNKNOWN, "#FFFFFF")).tolist(), key)


def _colours(results: Results, column: PatientVariable) -> dict[str, str]:
    colours = column.colours or results.colours_of([n for n in column.levels if n != _OTHER])
    return {level: colours.get(level, MUTED) for level in column.levels}


def _with_few_levels(column: PatientVariable, most: int = len(COLOURS) - 1) -> PatientVariable:
    """The commonest levels, and the others as one: no more than can be told apart."""
    if len(column.levels) <= most:
        return column
    common = set(column.values.value_counts().index[: most - 1])
    levels = [level for level in column.levels if level in common]
    values = column.values.cat.set_categories([*levels, _OTHER])
    values = values.mask(values.isna() & column.values.notna(), _OTHER)
    return PatientVariable(column.name, values, colours=column.colours)


def _sets_called(name: str, known: list[str]) -> list[str]:
    """The set of that name, with or without its collection's; or else all that hold its words."""

    def plain(text: str) -> str:
        return " ".join(re.findall(r"[^\W_]+", text.lower()))

    wanted, titles = plain(name), {found: words.set_titles([found])[0] for found in known}
    whole = [found for found in known if wanted in (plain(found), plain(titles[found]))]
    if found := whole or [found for found in known if f" {wanted} " in f" {plain(found)} "]:
        return found
    raise InputError(f'No gene set "{name}" was tested. {suggest(name, titles.values())}')
