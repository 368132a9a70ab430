"""The Mutation Annotation Format."""

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import clean, each, find_column, require_column
from subtype_assets.ingest.files import File
from subtype_assets.ingest.ids import canonical
from subtype_assets.ingest.tables import read_some_columns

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


def is_maf(header: list[str]) -> bool:
    return all(find_column(header, name) for name in COLUMNS.values())


def read_maf(file: File, sheet: str | None, sample: str | None) -> tuple[pd.DataFrame, set[str]]:
    """Every call as sample, gene and classification; and the samples that the file covers."""
    cells, comments = read_some_columns(file, _names(sample), sheet)
    calls = from_cells(cells, sample, file.name)
    listed = [line.split()[1:] for line in comments if line.startswith("#sequenced_samples:")]
    return calls, {*calls["sample"].unique(), *(canonical(i) for ids in listed for i in ids)}


def from_cells(cells: pd.DataFrame, sample: str | None, where: str) -> pd.DataFrame:
    names = [require_column(cells, name, where) for name in _names(sample)]
    columns = (each(cells[name], clean) for name in names)
    calls = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    calls = calls[calls["sample"].notna() & (calls["sample"] != names[0])]
    return calls.assign(sample=each(calls["sample"], canonical))


def non_silent(calls: pd.DataFrame, where: str) -> pd.DataFrame:
    kinds = each(calls["classification"], lambda text: NON_SILENT.get(text.lower()))
    if len(calls) and calls["gene"].isna().all():
        raise InputError(f"{where}: Hugo_Symbol is empty. Annotate the calls with their genes.")
    kept = calls.assign(classification=kinds).dropna()
    if kept.empty and len(calls) and not (calls["classification"].str.lower() == "silent").any():
        raise InputError(
            f"{where}: no Variant_Classification is one of the MAF standard's non-silent classes, "
            "such as Missense_Mutation. Convert the file to that standard."
        )
    return kept.drop_duplicates()


def _names(sample: str | None) -> list[str]:
    return [sample or COLUMNS["sample"], COLUMNS["gene"], COLUMNS["classification"]]
