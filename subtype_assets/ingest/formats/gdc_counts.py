"""A GDC download of one STAR, HTSeq or FPKM file for each sample, as one matrix."""

import io
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import require_column
from subtype_assets.ingest.files import File, Folder, decode, parsing
from subtype_assets.ingest.formats import gdc
from subtype_assets.ingest.limits import require_matrix
from subtype_assets.ingest.matrix import Matrix
from subtype_assets.ingest.tables import read_cells

_KINDS = {
    "counts": ("*star_gene_counts.tsv*", "*.htseq.counts*", "*.htseq_counts.txt*"),
    "tpm": ("*star_gene_counts.tsv*", "*.fpkm.txt*"),
}


def expression_files(folder: Folder, scale: str) -> list[File]:
    found = (folder.find(pattern) for pattern in _KINDS.get(scale, _KINDS["counts"]))
    return next(filter(None, found), [])


def is_single_sample(file: File) -> bool:
    return bool(Folder("", {file.base: file}).find(*_KINDS["counts"], *_KINDS["tpm"]))


def read_download(folder: Folder, scale: str, layer: str | None) -> Matrix:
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
    matrix = read_samples(chosen, scale, layer)
    row_of = dict(zip(kept["sample"], kept.index, strict=True))
    matrix.positions = [int(row_of[sample]) for sample in chosen]
    matrix.notes["replicate files left out"] = len(listed) - len(kept)
    return matrix


def read_samples(files: dict[str, File], scale: str, layer: str | None) -> Matrix:
    column = layer or ("tpm_unstranded" if scale == "tpm" else "unstranded")
    for number, file in enumerate(files.values()):
        model, genes, measured = _read_one(file, column)
        if number == 0:
            require_matrix(len(genes), len(files), file.name)
            first, labels = model, genes
            values = np.empty((len(files), len(genes)), np.float32)
        if model != first or not genes.equals(labels):
            raise InputError(
                f"{file.name} has other genes than the files before it. "
                "Download all of them from one release."
            )
        values[number] = measured
    return Matrix(labels.to_pandas(), list(files), values.T, "features_in_rows")


def _read_one(file: File, column: str) -> tuple[bytes, Any, np.ndarray]:
    """The gene model's name, the genes as an Arrow table sorted by id, and their values."""
    from pyarrow import csv

    content = file.read()
    stream = io.BytesIO(content)
    model = stream.readline() if content.startswith(b"#") else b""
    is_star = "star_gene_counts" in file.base
    names = decode(stream.readline(), file.name).split() if is_star else ["gene_id", "value"]
    column = require_column(names, column, file.name) if is_star else "value"
    with parsing(file, "GDC expression"):
        options = csv.ReadOptions(column_names=names, use_threads=False)
        table = csv.read_csv(stream, options, csv.ParseOptions(delimiter="\t")).sort_by("gene_id")
        genes = table.select(names[:3] if is_star else names[:1])
        return model.strip(), genes, table[column].to_numpy().astype(np.float32)
