"""The Mutation Annotation Format."""

import re
from collections.abc import Sequence

import pandas as pd

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest.cells import clean, each, find_column, require_column
from subtype_assets.ingest.files import File
from subtype_assets.ingest.ids import canonical
from subtype_assets.ingest.table_files import read_some_columns

COLUMNS = {
    "sample": "Tumor_Sample_Barcode",
    "gene": "Hugo_Symbol",
    "classification": "Variant_Classification",
}
NON_SILENT = {
    name.lower(): name
    for name in (
        "Missense_Mutation", "Nonsense_Mutation", "Nonstop_Mutation", "Frame_Shift_Del",
        "Frame_Shift_Ins", "In_Frame_Del", "In_Frame_Ins", "Splice_Site", "Translation_Start_Site",
    )
}  # fmt: skip
_ALTERING = re.compile(
    r"missense|non.?synonymous|nonsense(?!.mediated)|non.?stop|stop.?(gain|los|codon)|frame.?shift|"
    r"(?<!start_)in.?frame|splice.?(site|donor|acceptor)|^splicing$|start.?(los|codon)"
)
_SILENT = re.compile(
    r"silent|synonymous|intron|utr|flank|igr|intergenic|rna|(targeted|splice).region|de.novo.start|"
    r"(up|down)stream|non.?coding|retained|regulatory|promoter|fusion"
)


def is_maf(header: list[str]) -> bool:
    return all(find_column(header, name) for name in COLUMNS.values())


def read_maf(file: File, sheet: str | None, sample: str | None) -> tuple[pd.DataFrame, set[str]]:
    """Every call as sample, gene and classification; and the samples that the file covers."""
    cells, comments = read_some_columns(file, _names(sample), sheet)
    calls = from_cells(cells, sample, file.name)
    listed = [line.split()[1:] for line in comments if line.lower().startswith("#sequenced_s")]
    return calls, {*calls["sample"].unique(), *(canonical(i) for ids in listed for i in ids)}


def from_cells(cells: pd.DataFrame, sample: str | None, where: str) -> pd.DataFrame:
    names = [require_column(cells, name, where) for name in _names(sample)]
    columns = (each(cells[name], clean) for name in names)
    calls = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    calls = calls[calls["sample"].notna() & (calls["sample"] != names[0])]
    return calls.assign(sample=each(calls["sample"], canonical))


def non_silent(
    calls: pd.DataFrame, where: str, counted: Sequence[str] = (), silent: Sequence[str] = ()
) -> pd.DataFrame:
    """The calls that alter a protein. A class that is not known is refused, not taken as silent."""
    if len(calls) and calls["gene"].isna().all():
        raise InputError(f"{where}: Hugo_Symbol is empty. Annotate the calls with their genes.")
    declared = {name.lower(): name in counted for name in (*counted, *silent)}
    kinds, unknown = {}, []
    for name in calls["classification"].dropna().unique():
        key = name.lower()
        if declared.get(key, key in NON_SILENT or _ALTERING.search(key)):
            kinds[name] = NON_SILENT.get(key, name)
        elif key not in declared and not _SILENT.search(key):
            unknown.append(name)
    if unknown or (len(calls) and calls["classification"].isna().all()):
        raise Question(
            f"{where}: Variant_Classification is not of the MAF standard, whose classes are such "
            f"as Missense_Mutation: {', '.join(sorted(unknown)[:10]) or 'it is empty'}. List each "
            "under `non_silent` or `silent` (--non-silent, --silent).",
            "non_silent",
            sorted(unknown),
        )
    return (
        calls.assign(classification=calls["classification"].map(kinds)).dropna().drop_duplicates()
    )


def _names(sample: str | None) -> list[str]:
    return [sample or COLUMNS["sample"], COLUMNS["gene"], COLUMNS["classification"]]
