"""What a table of patients offers: clinical variables, endpoints, a questionnaire, features."""

import re
from typing import Any

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import find_column, require_column
from subtype_assets.ingest.files import Locate
from subtype_assets.ingest.ids import PATIENT_COLUMNS, SAMPLE_COLUMNS
from subtype_assets.ingest.inspect.draft import Draft
from subtype_assets.ingest.inspect.outcomes import add_adtte, add_endpoints, add_treatment
from subtype_assets.ingest.sources import read_rows
from subtype_assets.ingest.variables import to_stage
from subtype_assets.specs.cohort_blocks import Table

_ITEM = re.compile(r"(q|qlq|item|c30|lc)[_.]?\d{1,2}", re.IGNORECASE)
_STAGES = (
    "ajcc_pathologic_tumor_stage", "ajcc_pathologic_stage", "pathologic_stage", "ajcc_stage",
    "tumor_stage", "stage_at_diagnosis",
)  # fmt: skip


def add_table(draft: Draft, path: str, locate: Locate) -> None:
    options = draft.options
    settings: dict[str, Any] = {"path": path} | options.given("sheet", "decimal")
    files = read_rows(Table(**settings), locate)
    cells = files[0].cells
    if options.id and find_column(cells, options.id):
        settings["id"] = options.id
    elif files[0].id != cells.columns[0]:
        settings["id"] = files[0].id
    if all(find_column(cells, name) for name in ("PARAMCD", "AVAL")):
        return _add_long(draft, settings, cells)
    if options.rows:
        settings["rows"] = options.rows
    elif find_column(cells, "ITTFL"):
        settings["rows"] = "ITTFL = 'Y'"
    files = read_rows(Table(**settings), locate)
    for rows in files:
        has_samples = find_column(rows.cells, *SAMPLE_COLUMNS) not in (None, rows.id)
        if not has_samples and not rows.cells.drop_duplicates()[rows.id].is_unique:
            raise InputError(
                f'{rows.name}: ids in column "{rows.id}" repeat with other values. Name the id '
                "column with --id, or keep one row each with --rows, such as --rows 'visit = 0'."
            )
        others = [find_column(rows.cells, name) for name in (*SAMPLE_COLUMNS, *PATIENT_COLUMNS)]
        draft.ids.update(rows.ids, *(rows.cells[name].dropna() for name in others if name))
        if rows.cells.shape[1] > 1:
            draft.tables.append((settings, rows.cells))
            draft.said.append(f'{rows.name}: clinical data, with ids in "{rows.id}".')
    if any(given is settings for given, _ in draft.tables):
        draft.cohort.setdefault("clinical", []).append(settings)
    return None


def finish_tables(draft: Draft) -> None:
    """Infer what depends on all the clinical tables together."""
    options = draft.options
    for settings, cells in draft.tables:
        add_endpoints(draft, cells, settings["path"])
        add_treatment(draft, cells, settings["path"])
        items = [name for name in cells if _ITEM.fullmatch(name)]
        if len(items) >= 30:
            view = settings | {"scale": "qlq_items", "columns": items}
            draft.add_view("quality_of_life", view, f"{len(items)} questionnaire items")
    if (options.arm or options.control) and "treatment" not in draft.cohort:
        raise InputError("To compare arms, name their column with --arm and one with --control.")
    for text in options.endpoint:
        if text.partition("=")[0] not in draft.cohort.get("endpoints", {}):
            raise InputError(f"--endpoint {text}: no clinical table has that time column.")
    _add_stage(draft)
    _add_baseline(draft)


def _add_long(draft: Draft, settings: dict[str, Any], cells: pd.DataFrame) -> None:
    if find_column(cells, "CNSR"):
        draft.said.append(f"{settings['path']}: times to events, in ADaM's long form.")
        return add_adtte(draft, settings, cells)
    parameters = cells[find_column(cells, "PARAMCD")].nunique()
    scale = draft.options.scale or (
        "qlq_items" if parameters >= 15 and _is_qlq(cells) else "numeric"
    )
    view = settings | {"scale": scale, "parameter": "PARAMCD", "value": "AVAL"}
    name = "quality_of_life" if scale == "qlq_items" else "measures"
    return draft.add_view(
        name, view | draft.options.given("rows"), f"{parameters} parameters in long form"
    )


def _is_qlq(cells: pd.DataFrame) -> bool:
    columns = [c for name in ("PARAMCD", "PARCAT1") if (c := find_column(cells, name))]
    words = (word for column in columns for word in cells[column].dropna().unique())
    return any(_ITEM.fullmatch(word) or re.search("QLQ|EORTC|C30", word.upper()) for word in words)


def _add_stage(draft: Draft) -> None:
    if any(find_column(cells, "stage") for _, cells in draft.tables):
        return
    for _, cells in draft.tables:
        column = find_column(cells, *_STAGES)
        if column and any(map(to_stage, cells[column].dropna().unique())):
            draft.cohort["group"] = {"stage": {"column": column, "to": "stage"}}
            draft.said.append(f'"stage" is "{column}", grouped as I to IV.')
            return


def _add_baseline(draft: Draft) -> None:
    wanted = list(draft.options.columns)
    for settings, cells in draft.tables:
        if found := [name for name in wanted if find_column(cells, name)]:
            scale = "mixed" if draft.cohort["views"] else draft.options.scale or "mixed"
            view = {"path": settings["path"], "scale": scale} | settings | {"columns": found}
            draft.add_view("baseline", view, f"from the columns {', '.join(found)}")
            wanted = [name for name in wanted if name not in found]
    for name in wanted:
        require_column([c for _, cells in draft.tables for c in cells], name, "The clinical data")
