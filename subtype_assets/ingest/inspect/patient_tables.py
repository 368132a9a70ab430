"""What a table of patients offers: clinical variables, endpoints, a questionnaire, features."""

import re
from typing import Any

import pandas as pd

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest.cells import find_column, level_key, require_column
from subtype_assets.ingest.files import open_file
from subtype_assets.ingest.headings import heading
from subtype_assets.ingest.ids import (
    PATIENT_COLUMNS,
    SAMPLE_COLUMNS,
    id_column,
    id_keys,
    is_named_like_ids,
    is_row_numbers,
    unsure_ids,
)
from subtype_assets.ingest.inspect.draft import Draft
from subtype_assets.ingest.inspect.endpoints import add_adtte
from subtype_assets.ingest.inspect.responses import add_adrs, best_responses
from subtype_assets.ingest.inspect.treatment import add_treatment
from subtype_assets.ingest.sample_doubts import type_column
from subtype_assets.ingest.sample_map import sample_map_tables
from subtype_assets.ingest.sources import read_rows, table_cells
from subtype_assets.ingest.variables import to_stage
from subtype_assets.specs.cohort_blocks import TYPE_COLUMNS, TableSpec

_ITEM = re.compile(r"(q|qlq|item|c30|lc)[_.]?\d{1,2}", re.IGNORECASE)
_STAGES = (
    "ajcc_pathologic_tumor_stage", "ajcc_pathologic_stage", "pathologic_stage", "ajcc_stage",
    "tumor_stage", "stage_at_diagnosis", "ajcc_pathologic_stage.diagnoses", "figo_stage",
    "figo_stage.diagnoses",
)  # fmt: skip
_PARAMETERS = ("Assay", "OlinkID", "gene", "gene_id", "protein", "analyte", "feature")
_VALUES = ("NPX", "value", "expression", "abundance")


def add_table(draft: Draft, path: str, known: set[str] | None = None) -> None:
    """`known` holds the ids that the other files may have. It is None for a portal's own table."""
    options, locate = draft.options, draft.locate
    settings: dict[str, Any] = {"path": path} | options.given("sheet", "decimal")
    if known is not None:
        cells = table_cells(open_file(locate(path), path), options.sheet)
        key = find_column(cells, options.id or "") or _find_ids(cells, known, path)
        if key != cells.columns[0] or is_row_numbers(cells[key]) > is_named_like_ids(key):
            settings["id"] = key
    files = read_rows(TableSpec(**settings), locate)
    cells = files[0].cells
    if options.id and find_column(cells, options.id):
        settings["id"] = options.id
    if (
        find_column(cells, *_PARAMETERS)
        and find_column(cells, *_VALUES)
        and not files[0].ids.is_unique
    ):
        return _add_assays(draft, settings, cells)
    if all(find_column(cells, name) for name in ("PARAMCD", "AVAL")) or best_responses(cells):
        return _add_long(draft, settings, cells)
    if options.rows:
        settings["rows"] = options.rows
    elif find_column(cells, "ITTFL"):
        settings["rows"] = "ITTFL = 'Y'"
    files = read_rows(TableSpec(**settings), locate)
    for rows in files:
        has_samples = find_column(rows.cells, *SAMPLE_COLUMNS) not in (None, rows.id)
        if not has_samples and not rows.cells.drop_duplicates()[rows.id].is_unique:
            raise Question(
                f'{rows.name}: ids in column "{rows.id}" repeat with other values. Name the id '
                "column with --id, or keep one row each with --rows, such as --rows 'visit = 0'.",
                "rows",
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
        _add_missing(draft, cells)
        add_treatment(draft, cells, settings["path"])
        items = [name for name in cells if _ITEM.fullmatch(name)]
        if len(items) >= 30:
            view = settings | {"scale": "qlq_items", "columns": items}
            draft.add_view("quality_of_life", view, f"{len(items)} questionnaire items")
    if (options.arm or options.control) and "treatment" not in draft.cohort:
        raise InputError("To compare arms, name their column with --arm and one with --control.")
    if "treatment" not in draft.cohort:
        draft.cohort.pop("quality_of_life", None)
    elif "quality_of_life" in draft.cohort:
        draft.said.append("The questionnaire's later visits give quality of life over time.")
    _add_stage(draft)
    _add_baseline(draft)


def add_outcomes_of_matrix(draft: Draft) -> None:
    """With no clinical table, the variables that stood beside a matrix's features are one."""
    for view in list(draft.cohort["views"].values()):
        columns = [name for name in view.get("ignore", ()) if name not in draft.options.ignore]
        if columns and view.get("orientation") == "samples_in_rows" and not draft.tables:
            settings = {k: view[k] for k in ("path", "sheet", "decimal") if k in view}
            cells = read_rows(TableSpec(**settings), draft.locate)[0].cells[columns]
            draft.cohort["clinical"] = [settings | {"columns": columns}]
            draft.tables.append((settings, cells))


def add_sample_types(draft: Draft) -> None:
    options = draft.options
    tables = [rows.cells for rows in sample_map_tables(draft.spec, draft.locate)]
    usual = next(filter(None, (find_column(cells, *TYPE_COLUMNS) for cells in tables)), None)
    found = None if usual else next(filter(None, map(type_column, tables)), None)
    if column := options.sample_type or found:
        draft.cohort["sample_type"] = column
    if found and not options.sample_type:
        draft.said.append(
            f'"{found}" tells tumours from normal tissue. To analyse both: --sample-type none.'
        )
    if options.tumour and not (column or usual):
        raise InputError("--tumour needs the column of the samples' types: --sample-type.")
    for value in options.tumour:
        draft.recode(str(column or usual), value, "tumour")


def _find_ids(cells: pd.DataFrame, known: set[str], where: str) -> str:
    """The usual column, unless the other files' ids are in another."""
    usual = id_column(cells, None, where)
    distinct = {name: cells[name].dropna().unique() for name in [usual, *cells.columns[:100]]}
    shared = {name: len(id_keys(ids) & known) for name, ids in distinct.items()}
    enough = max(2, 0.9 * shared[usual], min(len(cells), len(known)) / 2)
    rivals = [
        name
        for name, ids in distinct.items()
        if shared[name] >= enough
        and len(ids) >= 0.9 * cells[name].count()
        and not (heading(name).unit or heading(name).endpoint)
        and not cells[name].dropna().equals(cells[usual].dropna())
    ]
    if not rivals:
        return usual
    rival = max(rivals, key=lambda name: (is_named_like_ids(name), shared[name]))
    is_named = is_named_like_ids(usual)
    if shared[usual] < shared[rival] / 2 or not cells[usual].is_unique:
        is_linked = is_named and find_column([rival], *SAMPLE_COLUMNS, *PATIENT_COLUMNS)
        return usual if is_linked else rival
    if is_named != is_named_like_ids(rival):
        return usual if is_named else rival
    if all(find_column([name], *PATIENT_COLUMNS, *SAMPLE_COLUMNS) for name in (usual, rival)):
        return usual
    raise unsure_ids(usual, rival, where)


def _add_missing(draft: Draft, cells: pd.DataFrame) -> None:
    """A bare 0 is meant for a matrix, and would take the living out of a status."""
    everywhere = [text for text in draft.options.bare("missing", list(cells)) if text != "0"]
    for name in cells if draft.options.missing else ():
        held = {level_key(text) for text in cells[name].dropna().unique()}
        for text in draft.options.aimed("missing", name) + everywhere:
            if level_key(text) in held:
                draft.recode(name, text, None)


def _add_assays(draft: Draft, settings: dict[str, Any], cells: pd.DataFrame) -> None:
    """A row for each sample and feature, as Olink gives. One protein may be on several panels."""
    key, value = id_column(cells, settings.get("id"), ""), find_column(cells, *_VALUES)
    named = [column for name in _PARAMETERS if (column := find_column(cells, name))]
    parameter = next((n for n in named if not cells[[key, n]].duplicated().any()), named[0])
    is_olink, scale = value == find_column(cells, "NPX"), draft.options.scale_of(settings["path"])
    if not scale and not is_olink:
        message = f"{settings['path']} has features in long form. Give their --scale."
        raise Question(message, "scale", ("counts", "tpm", "log2", "beta", "numeric"))
    view = settings | {"scale": scale or "log2", "parameter": parameter, "value": value}
    what = (
        f"{cells[key].nunique():,} samples by {cells[parameter].nunique():,} features, in long form"
    )
    if is_olink:
        view["missing"] = ["0"]
        what += "; a zero is taken as not measured"
        kind = find_column(cells, "Sample_Type", "SampleType")
        if kind and cells[kind].str.upper().eq("SAMPLE").any():
            view["rows"] = f"\"{kind}\" = 'SAMPLE'"
            what += "; controls are left out"
    draft.add_view("protein" if is_olink else "measures", view | draft.options.given("rows"), what)


def _add_long(draft: Draft, settings: dict[str, Any], cells: pd.DataFrame) -> None:
    if find_column(cells, "CNSR"):
        draft.said.append(f"{settings['path']}: times to events, in ADaM's long form.")
        add_adtte(draft, settings, cells)
        return
    if add_adrs(draft, settings, cells):
        draft.said.append(f"{settings['path']}: responses, in ADaM's long form.")
        return
    parameters = cells[find_column(cells, "PARAMCD")].nunique()
    scale = draft.options.scale_of(settings["path"]) or (
        "qlq_items" if parameters >= 15 and _is_qlq(cells) else "numeric"
    )
    view = settings | {"scale": scale, "parameter": "PARAMCD", "value": "AVAL"}
    name = "quality_of_life" if scale == "qlq_items" else "measures"
    draft.add_view(
        name, view | draft.options.given("rows"), f"{parameters} parameters in long form"
    )
    visit, day = find_column(cells, "AVISITN"), find_column(cells, "ADY")
    if scale == "qlq_items" and visit and day and cells[visit].nunique() > 1:
        draft.cohort["quality_of_life"] = settings | {"visit": visit, "time": day, "unit": "days"}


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
            told = None if draft.cohort["views"] else draft.options.scale_of(settings["path"])
            scale = told or "mixed"
            view = {"path": settings["path"], "scale": scale} | settings | {"columns": found}
            draft.add_view("baseline", view, f"from the columns {', '.join(found)}")
            wanted = [name for name in wanted if name not in found]
    for name in wanted:
        require_column([c for _, cells in draft.tables for c in cells], name, "The clinical data")
