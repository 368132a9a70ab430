"""A user's own labels, as one more learner."""

from typing import Any

import pandas as pd

from subtype_assets.audit.contents import texts
from subtype_assets.audit.erasure.redaction import id_columns
from subtype_assets.audit.people.person import Person, form
from subtype_assets.audit.people.tokens import Tokens
from subtype_assets.errors import InputError, suggest
from subtype_assets.ingest.cells import find_column, require_column
from subtype_assets.ingest.files import open_file
from subtype_assets.ingest.ids import (
    barcode_patient,
    canonical,
    id_column,
    require_shared_ids,
    respell,
)
from subtype_assets.ingest.table_files import read_cells, type_columns
from subtype_assets.methods.arrays import NO_LABEL, number_by_size
from subtype_assets.methods.learners.base import Partitions
from subtype_assets.specs.study import MAX_K
from subtype_assets.steps.cohorts.erased import keep_redacted
from subtype_assets.steps.graph.outcome_names import is_outcome_name
from subtype_assets.steps.groups import codes_of
from subtype_assets.steps.loading import KEY, aligned, load_harmonised
from subtype_assets.steps.removed import screened
from subtype_assets.steps.subtypes.partitions import as_result
from subtype_assets.store.step import Inputs, Result

_SETTINGS = ("labels", "column", "id")


def build(
    inputs: Inputs,
    name: str,
    settings: dict[str, Any],
    ks: list[int],
    erased: list[str] | None = None,
    own: list[str] | None = None,
) -> Result:
    """The same labels vote at every k. A patient whom the file lacks gets no vote from it.

    `erased` holds the tokens of the lake's erased patients, and `own` those of the study's cohorts.
    """
    for key in settings:
        if key not in _SETTINGS:
            raise InputError(f'"{name}" has no setting "{key}". {suggest(key, _SETTINGS)}')
    patients, _ = load_harmonised(inputs)
    path = str(settings["labels"])
    given, written = _read(inputs, path, settings, patients)
    labels = number_by_size(codes_of(aligned(patients, given)["label"])[0])
    if not 2 <= labels.max() + 1 <= MAX_K:
        raise InputError(
            f"{path} puts the study's patients in {labels.max() + 1} groups, and a learner needs "
            f"2 to {MAX_K}. Name the column of labels with `column`."
        )
    result = as_result(name, patients, [Partitions(dict.fromkeys(ks, labels), labels != NO_LABEL)])
    if erased:
        layout, file = inputs.objects.layout, inputs.locate(path)
        strangers = set(written) - set(patients["patient"])
        gone = Tokens(layout, [*(own or []), *screened(inputs, "erased")]).among(
            "patient", strangers
        )
        others = frozenset(map(form, set(patients["patient"])))
        named = Tokens(layout, erased).named_in(texts(file), others)
        others |= frozenset(map(form, strangers - gone - named.ids))
        person = Person(named.patients | gone, named.samples, others)
        columns = id_columns(settings)
        result.summary.update(keep_redacted(layout, person, [(file, bool(gone))], columns))
    return result


def _read(
    inputs: Inputs, path: str, settings: dict[str, Any], patients: pd.DataFrame
) -> tuple[pd.DataFrame, pd.Series]:
    """Cohort, patient and label, for the study's patients in the file; and all of its ids."""
    cells = read_cells(open_file(inputs.locate(path), path))
    cohort = find_column(cells.columns, "cohort") if len(cells.columns) > 2 else None
    rest = cells.drop(columns=[cohort] if cohort else [])
    ids = id_column(rest, settings.get("id"), path)
    column = _label_column(rest.columns.drop(ids), settings.get("column"), path)
    cells = cells.dropna(subset=ids)
    written = cells[ids].map(canonical).map(barcode_patient)
    written = written.replace(respell(written, set(patients["patient"])))
    require_shared_ids(set(written), path, set(patients["patient"]), "the study")
    given = pd.DataFrame(
        {"patient": written, "label": type_columns(cells[[column]], path, None)[column]}
        | ({"cohort": cells[cohort]} if cohort else {})
    )
    given = given.dropna().drop_duplicates()
    matched = patients.merge(given)
    if not cohort and matched.groupby("patient")["cohort"].nunique().max() > 1:
        raise InputError(f'{path}: the cohorts reuse some ids. Add a column named "cohort".')
    if twice := matched.duplicated(KEY).sum():
        raise InputError(f"{path} gives {twice} patients a second label. Keep one for each.")
    return matched, written


def _label_column(columns: pd.Index, named: Any, path: str) -> str:
    if named is None and len(columns) != 1:
        raise InputError(
            f"{path} has {len(columns)} columns beside its ids. Give it a heading row and one "
            "column of labels, or name that one with `column`."
        )
    column = columns[0] if named is None else require_column(columns, str(named), path)
    if is_outcome_name(column, ()):
        raise InputError(
            f'{path}: "{column}" is named like an outcome, which must not shape subtypes. Name '
            "it under `compare_with` instead; if it is no outcome, change its heading."
        )
    return column
