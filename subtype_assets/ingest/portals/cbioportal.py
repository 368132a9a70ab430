"""A cBioPortal study, whose data files are found through its meta files."""

import re
from pathlib import PurePosixPath

from subtype_assets.errors import InputError, Question, suggest
from subtype_assets.ingest.cells import find_column
from subtype_assets.ingest.files import File, Folder
from subtype_assets.ingest.ids import canonical
from subtype_assets.ingest.table_files import read_cells

VIEW_OF_PROFILE = {
    "MRNA_EXPRESSION": "mrna",
    "METHYLATION": "methylation",
    "PROTEIN_LEVEL": "protein",
    "COPY_NUMBER_ALTERATION": "copy_number",
}

_WHOLE = re.compile(r"(?i)\bW[EXG]S\b|exome|genome")
_MATRIX_TYPES = ("MRNA_EXPRESSION", "METHYLATION", "PROTEIN_LEVEL", "COPY_NUMBER_ALTERATION")


def is_study(folder: Folder) -> bool:
    return bool(folder.find("meta_*.txt"))


def read_fields(file: File) -> dict[str, str]:
    pairs = (line.partition(":") for line in file.lines())
    return {key.strip(): value.strip() for key, colon, value in pairs if colon}


def clinical_files(folder: Folder) -> list[File]:
    return _of_type(folder, "PATIENT_ATTRIBUTES") + sample_files(folder)


def sample_files(folder: Folder) -> list[File]:
    return _of_type(folder, "SAMPLE_ATTRIBUTES")


def mutation_files(folder: Folder) -> list[File]:
    return [f for meta, f in _data_files(folder) if meta["kind"] == "MUTATION_EXTENDED"]


def profiles(folder: Folder) -> dict[str, tuple[str, File]]:
    """Each matrix's kind and file by its stable id, with expression first and z-scores last."""
    ranked = sorted(
        (
            _is_derived(meta, file),
            _MATRIX_TYPES.index(meta["kind"]),
            meta.get("stable_id", file.base),
            number,
            file,
        )
        for number, (meta, file) in enumerate(_data_files(folder))
        if meta["kind"] in _MATRIX_TYPES and meta.get("datatype") != "SEG"
    )
    return {name: ("Z-SCORE" if z else _MATRIX_TYPES[k], file) for z, k, name, _, file in ranked}


def _is_derived(meta: dict[str, str], file: File) -> bool:
    """Z-scores, and expression reduced to calls such as -1, 0 and 1."""
    datatype = meta.get("datatype", "").upper()
    is_calls = datatype == "DISCRETE" and meta["kind"] != "COPY_NUMBER_ALTERATION"
    return is_calls or "SCORE" in datatype or "zscore" in file.base.lower()


def matrix_file(folder: Folder, layer: str | None) -> File:
    """The profile named, or else the only one of the first kind; never z-scores unasked."""
    found = profiles(folder)
    if not found:
        raise InputError(f"{folder.name} has no data file of a matrix. Download the whole study.")
    if layer:
        if name := find_column(found, layer):
            return found[name][1]
        raise InputError(f'{folder.name} has no profile "{layer}". {suggest(layer, found)}')
    first = next(iter(found.values()))[0]
    files = [file for kind, file in found.values() if kind == first]
    if len(files) > 1 or first == "Z-SCORE":
        raise Question(
            f"{folder.name}: name the profile to read with `layer` (--layer): {', '.join(found)}.",
            "layer",
            found,
        )
    return files[0]


def sequenced_samples(folder: Folder) -> set[str]:
    lists = [read_fields(file) for file in folder.find("cases_sequenced.txt")]
    return {canonical(i) for fields in lists for i in fields.get("case_list_ids", "").split()}


def panel_genes(folder: Folder) -> dict[str, str]:
    """The genes, separated by spaces, of each panel that the study describes."""
    return {
        fields.get("stable_id", ""): " ".join(sorted(fields["gene_list"].split()))
        for fields in map(read_fields, folder.find("*gene_panel*.txt"))
        if "gene_list" in fields
    }


def sample_panels(folder: Folder) -> dict[str, str]:
    """The panel of each sample whose whole exome was not sequenced."""
    panels: dict[str, str] = {}
    for file in _of_type(folder, "GENE_PANEL_MATRIX"):
        cells = read_cells(file)
        if column := find_column(cells, "mutations"):
            pairs = cells[[cells.columns[0], column]].dropna().to_numpy()
            panels |= {canonical(i): panel for i, panel in pairs if not _WHOLE.search(panel)}
    return panels


def _data_files(folder: Folder) -> list[tuple[dict[str, str], File]]:
    found = []
    for path, file in folder.files.items():
        if file.base.startswith("meta_") and PurePosixPath(path).parent.name != "normals":
            meta = read_fields(file)
            data = folder.files.get(str(PurePosixPath(path).parent / meta.get("data_filename", "")))
            if data:
                kind = meta.get("generic_assay_type") or meta.get("genetic_alteration_type", "")
                found.append((meta | {"kind": kind}, data))
    return found


def _of_type(folder: Folder, datatype: str) -> list[File]:
    return [file for meta, file in _data_files(folder) if meta.get("datatype") == datatype]
