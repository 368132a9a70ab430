"""Clinical tables joined into one row for each patient."""

from collections.abc import Collection, Iterable

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import as_text, find_column, refuse_stray_text, require_column
from subtype_assets.ingest.files import Locate
from subtype_assets.ingest.ids import SAMPLE_COLUMNS, require_shared_ids
from subtype_assets.ingest.sample_map import SampleMap
from subtype_assets.ingest.samples import choose_samples
from subtype_assets.ingest.sources import Rows, collapse, read_rows
from subtype_assets.ingest.variables import read_variables, widen
from subtype_assets.ingest.visits import without_later_visits
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.cohort_blocks import PatientTable

_OTHER_IDS = (*SAMPLE_COLUMNS, "patient", "patient_id", "usubjid", "bcr_patient_barcode")


def read_patients(
    tables: Iterable[PatientTable],
    spec: CohortSpec,
    locate: Locate,
    sample_map: SampleMap,
    wanted: Collection[str] = (),
) -> list[tuple[str, pd.DataFrame]]:
    """Each file's name, and its variables with a row for each patient, indexed by row number."""
    found = []
    for table in tables:
        files = [widen(without_later_visits(r, table), table) for r in read_rows(table, locate)]
        frames = [_by_patient(rows, spec, sample_map, table.columns or wanted) for rows in files]
        present = {name for frame in frames for name in frame}
        for name in table.columns:
            if name not in present:
                require_column([c for rows in files for c in rows.cells], name, table.path)
        found += [(rows.name, frame) for rows, frame in zip(files, frames, strict=True)]
    return found


def join(files: list[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    """All files' variables, indexed by patient. Files may repeat a value but not contradict it."""
    patients = pd.Index(sorted({p for _, frame in files for p in frame["patient"]}), dtype="string")
    columns: dict[str, pd.Series] = {}
    spelling: dict[str, str] = {}
    seen: set[str] = set()
    for where, frame in files:
        # Files with the same columns may list different patients; files with others may not.
        if seen and spelling.keys().isdisjoint(name.lower() for name in frame):
            require_shared_ids(list(frame["patient"]), where, seen, files[0][0])
        seen.update(frame["patient"])
        for name, column in frame.set_index("patient").reindex(patients).items():
            name = spelling.setdefault(name.lower(), name)
            columns[name] = _merged(columns[name], column, where) if name in columns else column
    return pd.DataFrame(columns, patients).rename_axis("patient")


def _by_patient(
    rows: Rows, spec: CohortSpec, sample_map: SampleMap, wanted: Collection[str]
) -> pd.DataFrame:
    """Where a patient has a row for each sample, take that of the sample a study would choose."""
    sample = find_column(rows.cells, *SAMPLE_COLUMNS)
    is_by_sample = sample and sample != rows.id and not rows.ids.is_unique
    ids = rows.keyed_by(sample).ids.reindex(rows.cells.index) if is_by_sample else rows.ids
    ids = ids.fillna(rows.ids)
    variables = read_variables(rows, spec, wanted)
    other_ids = [find_column(variables, name) for name in _OTHER_IDS]
    variables = variables.drop(columns=[name for name in other_ids if name])
    for _, column in variables.items():
        refuse_stray_text(column, rows.name)
    table = collapse(variables.assign(patient=ids), "patient", rows.name)

    described = sample_map.describe(table["patient"])
    if is_by_sample:
        owners = sample_map.describe(rows.ids).set_index("sample")["patient"]
        owner = dict(zip(ids, rows.ids.map(owners), strict=True))
        described["patient"] = described["sample"].map(owner)
    sample_map.require_overlap(described, rows.name)
    if not described["patient"].is_unique:
        is_first = choose_samples(described.assign(is_ffpe=False), any_type=True).isna()
        described = pd.concat([described[choose_samples(described).isna()], described[is_first]])
        described = described.drop_duplicates("patient")
    patients = table["patient"].map(described.set_index("sample")["patient"]).astype("string")
    return table.assign(patient=patients)[patients.notna()]


def _merged(first: pd.Series, second: pd.Series, where: str) -> pd.Series:
    if first.isna().all() or second.isna().all():
        return second if first.isna().all() else first
    if first.dtype != second.dtype:
        first, second = as_text(first).astype("string"), as_text(second).astype("string")
    left, right = (c if c.dtype == float else c.str.lower() for c in (first, second))
    if conflicts := int(((left != right) & left.notna() & right.notna()).sum()):
        raise InputError(
            f'{where}: column "{second.name}" contradicts an earlier clinical file (patients '
            f"affected: {conflicts}). List the `columns` to take from each file."
        )
    return first.fillna(second)
