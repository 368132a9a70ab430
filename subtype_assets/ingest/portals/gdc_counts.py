"""A GDC download of one STAR, HTSeq or FPKM file for each sample, as one matrix."""

import re

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.columns import Reading
from subtype_assets.ingest.files import File, Folder
from subtype_assets.ingest.formats import per_sample
from subtype_assets.ingest.matrix import FileMatrix
from subtype_assets.ingest.portals import gdc
from subtype_assets.ingest.table_files import read_cells

_KINDS = {
    "counts": ("*star_gene_counts.tsv*", "*.htseq.counts*", "*.htseq_counts.txt*"),
    "tpm": ("*star_gene_counts.tsv*", "*.fpkm.txt*"),
}


def expression_files(folder: Folder, scale: str) -> list[File]:
    found = (folder.find(pattern) for pattern in _KINDS.get(scale, _KINDS["counts"]))
    # gdc-client keeps a log named after each file.
    return [file for file in next(filter(None, found), []) if file.suffix != ".parcel"]


def unlisted_files(folder: Folder) -> dict[str, File]:
    """Files of one sample each, named after their samples. GDC's are named after nothing."""
    is_gdc = any(re.match(r"[0-9a-f]{8}-[0-9a-f]{4}-", f.base) for f in folder.files.values())
    return {} if is_gdc else per_sample.sample_files(folder)


def read_download(folder: Folder, scale: str, reading: Reading) -> FileMatrix:
    """Replicate aliquots share a sample id; the one with the greatest file id is read."""
    sheets = gdc.sample_files(folder)
    sheet = read_cells(sheets[0]) if sheets else pd.DataFrame()
    if not gdc.is_sample_sheet(list(sheet.columns)):
        raise InputError(
            f"{folder.name} has no gdc_sample_sheet*.tsv to name its samples, and no meta_*.txt "
            "of a cBioPortal study. Put the cart's sample sheet in it, or name a matrix file."
        )
    files = {file.base.removesuffix(".gz"): file for file in expression_files(folder, scale)}
    if not files:
        raise InputError(
            f"{folder.name} has no STAR, HTSeq or FPKM file of {scale}. Check `scale`."
        )
    listed = gdc.sheet_files(sheet)
    listed["file_name"] = listed["file_name"].str.removesuffix(".gz")
    ending = next(iter(files)).partition(".")[2]
    listed = listed[listed["file_name"].str.endswith(ending, na=False)]
    absent = listed.index[~listed["file_name"].isin(files)]
    if unlisted := len(files.keys() - set(listed["file_name"])):
        raise InputError(f"{sheets[0].name} omits {unlisted} of the files. Use their cart's sheet.")
    if len(absent):
        raise InputError(
            f"{sheets[0].name}, row {absent[0]}: the file is not in the folder (files absent: "
            f"{len(absent)}). Finish the download."
        )
    kept = listed.sort_values("file_id").drop_duplicates("sample", keep="last")
    sample_of = dict(zip(kept["file_name"], kept["sample"], strict=True))
    chosen = {sample_of[name]: file for name, file in files.items() if name in sample_of}
    matrix = per_sample.read_samples(chosen, scale, reading)
    row_of = dict(zip(kept["sample"], kept.index, strict=True))
    matrix.positions = [int(row_of[sample]) for sample in chosen]
    matrix.notes["replicate files left out"] = len(listed) - len(kept)
    return matrix
