"""The GDC portal's sample sheets and clinical exports."""

import re
from collections.abc import Iterable

import pandas as pd

from subtype_assets.ingest.cells import find_column
from subtype_assets.ingest.files import File, Folder
from subtype_assets.ingest.samples import sample_type, type_rank

_SHEET = ("File ID", "File Name", "Case ID", "Sample ID")
_CASE = ("cases.submitter_id", "case_submitter_id", "submitter_id (1)", "submitter_id")
_MODEL = re.compile(r"(?i)organoid|cell line|xenograft|cancer model|neurosphere|reprogrammed")
_FOLLOW_UP = ("days_to_last_follow_up", "days_to_follow_up")


def sample_files(folder: Folder) -> list[File]:
    return folder.find("*sample_sheet*.tsv")[-1:]


def clinical_files(folder: Folder) -> list[File]:
    return folder.find("clinical.tsv", "exposure.tsv")


def follow_up_files(folder: Folder) -> list[File]:
    return folder.find("follow_up.tsv")


def mutation_files(folder: Folder) -> list[File]:
    return folder.find("*.maf", "*.maf.gz")


def is_sample_sheet(header: list[str]) -> bool:
    return all(find_column(header, name) for name in _SHEET)


def tidy_table(cells: pd.DataFrame, visits: Iterable[pd.DataFrame] = ()) -> pd.DataFrame:
    """A sample sheet with a row per sample, or an export with a row per case; others unchanged."""
    header = list(cells.columns)
    if is_sample_sheet(header):
        samples = sheet_files(cells).drop(columns=["file_id", "file_name"])
        return samples.sort_values(list(samples.columns)).drop_duplicates("sample")
    is_export = find_column(header, "cases.case_id", "case_id", "case_id (1)") in header[:3]
    if is_export and find_column(header, "project.project_id", "project_id") in header[:3]:
        return _by_case(cells, visits) if len(cells) and find_column(header, *_CASE) else cells
    return cells


def sheet_files(sheet: pd.DataFrame) -> pd.DataFrame:
    """Each file's sample. A tumour-normal pair, listed in either order, stands for its tumour."""

    def listed(*names: str) -> list[list[str]]:
        column = find_column(sheet, *names)
        cells = sheet[column].fillna("") if column else [""] * len(sheet)
        return [[part.strip() for part in cell.split(",")] for cell in cells]

    names: tuple[str, ...] = (
        "Sample ID",
        "Case ID",
        "Sample Type",
        "Tissue Type",
        "Tumor Descriptor",
    )
    names += ("Specimen Type", "Preservation Method")
    rows = []
    for samples, *fields in zip(*map(listed, names), strict=True):
        pair = []
        for n, sample in enumerate(samples):
            case, old, tissue, descriptor, specimen, fixed = (f[min(n, len(f) - 1)] for f in fields)
            is_described = tissue.lower() != "normal" and descriptor.lower() != "not applicable"
            kind = sample_type(sample, old or (is_described and descriptor) or tissue)
            if kind != "normal" and _MODEL.search(f"{old} {specimen}"):
                kind = "model"
            pair.append((sample or None, case or None, kind, fixed or None))
        rows.append(min(pair, key=lambda row: type_rank(row[2])))
    columns = ["sample", "patient", "sample_type", "preservation_method"]
    files = pd.DataFrame(rows, sheet.index, columns, dtype=object)
    file_id, file_name = (sheet[find_column(sheet, name)] for name in _SHEET[:2])
    return files.assign(file_id=file_id, file_name=file_name)


def _cases(cells: pd.DataFrame) -> pd.Series:
    return cells[find_column(cells.dropna(axis=1, how="all"), *_CASE) or find_column(cells, *_CASE)]


def _by_case(cells: pd.DataFrame, visits: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The export repeats a case for each diagnosis and treatment; keep what holds for the case."""
    case = _cases(cells)
    names = {name: name.rpartition(".")[2] for name in cells if not name.startswith("treatments.")}
    cells = cells[list(names)].rename(columns=names).dropna(axis=1, how="all")
    is_record_keeping = cells.columns.str.contains(r"(?:_id|_datetime|^state)(?: \(\d+\))?$")
    cells = cells.loc[:, ~is_record_keeping & ~cells.columns.duplicated()]
    days = cells.reindex(columns=["days_to_death", *_FOLLOW_UP]).apply(
        pd.to_numeric, errors="coerce"
    )
    days = days.groupby(case).max()
    for seen in visits:
        column = find_column(seen, "follow_ups.days_to_follow_up", "days_to_follow_up")
        if column and find_column(seen, *_CASE):
            last = pd.to_numeric(seen[column], errors="coerce").groupby(_cases(seen)).max()
            days[_FOLLOW_UP[1]] = days[[_FOLLOW_UP[1]]].assign(last=last).max(axis=1)
    if "diagnosis_is_primary_disease" in cells:
        is_primary = cells["diagnosis_is_primary_disease"].str.lower() == "true"
        cells = cells[is_primary | ~is_primary.groupby(case).transform("any")]
    cases = cells.groupby(case)
    table = cases.first().mask(cases.nunique() > 1).rename(columns={"sex_at_birth": "sex"})
    table = table if "sex" in table else table.rename(columns={"gender": "sex"})
    if "vital_status" in table:
        is_dead = table["vital_status"].str.lower().map({"dead": 1.0, "alive": 0.0})
        time = days["days_to_death"].where(is_dead == 1, days[list(_FOLLOW_UP)].max(axis=1))
        table["os_event"] = is_dead.map("{:g}".format, na_action="ignore")
        table["os_days"] = time.map("{:g}".format, na_action="ignore")
    first_rows = case.index.to_series().groupby(case).min()
    table = table.rename_axis("patient").reset_index().set_axis(first_rows[table.index].to_numpy())
    return table.astype(object).where(table.notna(), None)
