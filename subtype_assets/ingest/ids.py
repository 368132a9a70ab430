"""Ids of samples and patients: one spelling for each, and what TCGA barcodes say."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

import pandas as pd

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest.cells import find_column, name_key, require_column

BARCODE = re.compile(r"TCGA-\w\w-\w{4}(?:-(\d\d)([A-Z])?(?:-\d\d([A-Z])?(?:-(\w{4}))?.*)?)?")
_MANGLED_BARCODE = re.compile(r"TCGA[-._][A-Z\d]{2}[-._][A-Z\d]{4}([-._][A-Z\d]+)*", re.IGNORECASE)

PATIENT_COLUMNS = (
    "usubjid", "bcr_patient_barcode", "patient", "patient_id", "patientid", "cases.submitter_id",
    "case_submitter_id", "subject", "subject_id", "subjid", "ptid", "participant_id", "donor",
    "donor_id", "record_id", "submitter_id", "case_id",
)  # fmt: skip
SAMPLE_COLUMNS = ("sample", "sample_id", "sampleid", "sample_name", "geo_accession")
TOTALS = ("total", "totals", "total:", "grand total", "sum", "mean", "average")
_NAMED_LIKE_IDS = re.compile(
    r"(?i)patient|subject|case|sample|participant|donor|code|id$|[a-z][\W_]*(no|nr|num|number)\.?$"
)
_OF_ROWS = re.compile(r"(?i)(row|line|serial|sr|sl?)[\W_]*(id|no|nr|num|number)\.?")
_RUN_FILE = re.compile(
    r"(?:.*[/\\])?(.+?)(?:[._-]?(?:aligned|sorted|sortedByCoord|out|sort|markdup|dedup))*"
    r"\.(?:bam|sam|cram|raw|d|mzml|wiff|dia|cel)(?:\.gz)?",
    re.IGNORECASE,
)
_NOT_IDS = ("studyid", "study_id", "study", "bcr_patient_uuid", "project_id", "project")


def canonical(identifier: str) -> str:
    """An id without the dots that R puts in a TCGA barcode."""
    if _MANGLED_BARCODE.fullmatch(identifier):
        return re.sub(r"[._]", "-", identifier.upper())
    return identifier


def barcode_patient(identifier: str) -> str:
    """The patient in a TCGA barcode. Other ids are never cut short."""
    return identifier[:12] if BARCODE.fullmatch(identifier) else identifier


def is_tcga(patients: Iterable[str]) -> bool:
    matches = [BARCODE.fullmatch(patient) for patient in patients]
    return bool(matches) and all(matches)


def id_column(table: pd.DataFrame, named: str | None, where: str) -> str:
    """The first column, unless it plainly holds something else and another is named like ids."""
    if named:
        return require_column(table.columns, named, where)
    first = str(table.columns[0])
    known = find_column(table.columns, *PATIENT_COLUMNS, *SAMPLE_COLUMNS, "id")
    if not known or find_column([first], *PATIENT_COLUMNS, *SAMPLE_COLUMNS, "id"):
        return first
    cells = table[first]
    is_numbers = cells.str.fullmatch(r"[-\d.,]+", na=True).all()
    is_coarser = cells.nunique() < table[known].nunique()
    return known if is_numbers or is_coarser or name_key(first) in _NOT_IDS else first


def is_named_like_ids(column: str) -> bool:
    return bool(_NAMED_LIKE_IDS.search(column)) and not _OF_ROWS.fullmatch(column)


def is_row_numbers(column: pd.Series) -> bool:
    """Whether a column counts the rows, as R's and pandas' first does. Filtering leaves gaps."""
    if len(column) < 3 or not column.str.fullmatch(r"0|[1-9][0-9]{0,6}", na=False).all():
        return False
    numbers = column.astype(int)
    return numbers.is_unique and numbers.max() <= 3 * len(numbers)


def require_true_ids(table: pd.DataFrame, key: str, where: str) -> None:
    """Row numbers match ids that are numbers, and would give each patient another's data."""
    if not is_named_like_ids(key) and is_row_numbers(table[key]):
        for name in filter(is_named_like_ids, table.columns):
            column = table[name]
            is_numbers = column.is_unique and column.str.isdecimal().eq(True).all()
            if is_numbers and not column.equals(table[key]):
                raise unsure_ids(key, name, where)


def unsure_ids(first: str, other: str, where: str) -> Question:
    message = f'{where}: the ids could be in "{first}" or in "{other}". Say which: `id` (--id).'
    return Question(message, "id", (other, first))


def is_total(name: object) -> bool:
    """Whether a row or column is a spreadsheet's summary of the others."""
    return str(name).strip().lower() in TOTALS


def respell(ids: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """Known ids for those that R or a spreadsheet has altered, where the match is one to one."""
    given = set(ids)
    strangers = given.difference(known)
    if not strangers:
        return {}
    free = _by_loose_key(set(known) - given)
    return {old: free[key] for key, old in _by_loose_key(strangers).items() if key in free}


def shape(ids: Iterable[str]) -> str:
    """The commonest forms of some ids, with A for a letter and 9 for a digit."""
    forms = Counter(re.sub(r"[^\W\d_]", "A", re.sub(r"\d", "9", i))[:40] for i in ids)
    commonest = sorted(forms, key=lambda form: (-forms[form], form))[:2]
    return " or ".join(commonest) or "nothing"


def outline(name: str) -> str:
    """A name's form, with A for each run of letters and 9 for each of digits."""
    return re.sub(r"[^\W\d_]+", "A", re.sub(r"\d+", "9", name))


def require_shared_ids(
    left: Collection[str], left_name: str, right: Collection[str], right_name: str
) -> None:
    """Stop if two files share no id, showing what the ids look like and never an id."""
    if set(left).isdisjoint(right):
        raise InputError(
            f"{left_name} and {right_name} have no id in common. Ids look like {shape(left)} in "
            f"the first and {shape(right)} in the second (A is a letter, 9 a digit). Check `id` "
            "and `orientation`, or give a `samples` table of samples and their patients."
        )


def loose_key(identifier: str) -> str:
    """What an id shares with its form after make.names, a change of case, or loss of zeros.

    Aligners and mass spectrometers name a sample by its file, as in aligned/P1.sorted.bam.
    """
    if len(identifier) < 500 and (file := _RUN_FILE.fullmatch(identifier)):
        identifier = file[1]
    key = re.sub(r"^x(?=\d)", "", re.sub(r"\W", ".", identifier.lower()))
    return str(int(whole[1])) if (whole := re.fullmatch(r"([0-9]{1,30})(\.0)?", key)) else key


def id_keys(ids: Iterable[object]) -> set[str]:
    """What these ids would share with the same patients' ids in another file."""
    return {loose_key(barcode_patient(canonical(str(name).strip()))) for name in ids}


def _by_loose_key(ids: set[str]) -> dict[str, str]:
    keys = {identifier: loose_key(identifier) for identifier in ids}
    counts = Counter(keys.values())
    return {key: identifier for identifier, key in keys.items() if counts[key] == 1}
