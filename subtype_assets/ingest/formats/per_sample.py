"""A file for each sample, as salmon, kallisto, RSEM, HTSeq, STAR and featureCounts write them."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import could_be_number, find_column, require_column
from subtype_assets.ingest.columns import Columns, Reading
from subtype_assets.ingest.features import ANNOTATION_COLUMNS, naming_column
from subtype_assets.ingest.files import File, Folder
from subtype_assets.ingest.layout import TextLayout, layout_of
from subtype_assets.ingest.limits import require_matrix
from subtype_assets.ingest.matrix import FileMatrix
from subtype_assets.ingest.text_matrix import read_columns

_COUNTS = (
    "unstranded", "NumReads", "num_reads", "expected_count", "est_counts", "read_count",
    "raw_count", "count", "counts",
)  # fmt: skip
_RATES = ("tpm_unstranded", "TPM", "FPKM", "RPKM", "reads_per_million_miRNA_mapped")
_ENDINGS = re.compile(
    r"((^|[._-])(gz|txt|tsv|csv|tab|out|sf|quant|genes?|isoforms|results|rsem|salmon|abundance|"
    r"htseq|(feature|raw)?counts?|ReadsPerGene|fpkm|tpm))+$|\.rna_seq\..*",
    re.IGNORECASE,
)
TEXT = (".txt", ".tsv", ".csv", ".tab", ".sf", ".results", ".counts", ".count", ".htseq", ".out")


def sample_name(path: str) -> str:
    """The file's name without a tool's endings; if that leaves nothing, its folder's name."""
    file = PurePosixPath(path)
    return _ENDINGS.sub("", file.name) or file.parent.name or file.name.partition(".")[0]


def sample_layout(layout: TextLayout, among_many: bool = False) -> TextLayout | None:
    """The layout, with a header made up where there is none; None unless it is one sample's."""
    header = layout.header
    is_headless = len(header) > 1 and all(cell and could_be_number(cell) for cell in header[1:])
    if is_headless and header[0] == "N_unmapped" and len(header) == 4:
        names = ["gene_id", "unstranded", "stranded_first", "stranded_second"]
    elif is_headless and len(header) == 2 and not _is_heading(header[0]):
        names = ["gene_id", "value"]
    elif among_many and header[:2] == ["Geneid", "Chr"] and len(header) == 7:
        return replace(layout, header=[*header[:6], "count"])
    else:
        is_measures = len(header) <= 10 and find_column(header, *_COUNTS, *_RATES)
        return layout if is_measures and _is_heading(header[_names_at(header)]) else None
    sample = [header, *layout.sample]
    return replace(layout, header=names, header_line=layout.header_line - 1, sample=sample)


def sample_files(folder: Folder) -> dict[str, File]:
    """A folder's files of one sample each, by sample. Genes are preferred to transcripts."""
    found: dict[str, list[File]] = {}
    for path, file in folder.files.items():
        is_aside = re.search(r"(^|/)(aux_info|logs|libParams)/|Log\.|SJ\.out", path)
        is_text = file.suffix in TEXT and file.size and not is_aside
        if is_text and sample_layout(layout_of(file), among_many=True):
            found.setdefault(sample_name(path), []).append(file)
    chosen = {}
    for sample, files in found.items():
        files = [file for file in files if "gene" in file.base] or files
        if len(files) > 1:
            raise InputError(f"{files[0].name} and {files[1].name} are of one sample. Keep one.")
        chosen[sample] = files[0]
    return chosen


def read_samples(files: dict[str, File], scale: str, reading: Reading) -> FileMatrix:
    for number, file in enumerate(files.values()):
        model, one = _read_one(file, scale, reading)
        if number == 0:
            require_matrix(len(one.labels), len(files), file.name)
            first_model, first = model, one
            values = np.empty((len(files), len(one.labels)), np.float32)
        is_alike = (model, one.layer) == (first_model, first.layer)
        if not is_alike or not np.array_equal(one.labels, first.labels):
            raise InputError(
                f"{file.name} has other genes or columns than the files before it. "
                "Use files from one annotation and one tool."
            )
        values[number] = one.values[:, 0]
    return FileMatrix(first.labels, list(files), values.T, "features_in_rows", layer=first.layer)


def _names_at(header: list[str]) -> int:
    is_measure = find_column(header[:1], *_COUNTS, *_RATES)
    return naming_column(["length", *header[1:]] if is_measure else header)


def _is_heading(name: str) -> bool:
    return not name or bool(find_column([name], *ANNOTATION_COLUMNS, "id", "name", "x"))


def _read_one(file: File, scale: str, reading: Reading) -> tuple[list[str], FileMatrix]:
    """The gene model that the file names, if any, and its one column sorted by gene."""
    if not (layout := sample_layout(layout_of(file), among_many=True)):
        raise InputError(f"{file.name} is not one sample's expression. Remove it.")
    header = layout.header
    usual = (*_RATES, *_COUNTS) if scale == "tpm" else (*_COUNTS, *_RATES)
    column = find_column(header, *usual) or header[1]
    if reading.layer and len(header) > 2:
        column = require_column(header, reading.layer, file.name)
    labels = [
        _names_at(header),
        *(header.index(name) for name in ("gene_name", "gene_type") if name in header[1:]),
    ]
    columns = Columns(labels, [header.index(column)], [column], layer=column)
    matrix = read_columns(file, layout, columns, reading)
    if not (genes := matrix.labels.iloc[:, 0].fillna("")).is_monotonic_increasing:
        order = np.argsort(genes.to_numpy(str), kind="stable")
        matrix.labels, matrix.values = matrix.labels.iloc[order], matrix.values[order]
    return [line for line in layout.comments if "gene-model" in line], matrix
