"""What kind of file each is, judging by its first rows and by those of the others."""

import re
from dataclasses import dataclass
from typing import Literal

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest.cells import could_be_number, find_column, name_key
from subtype_assets.ingest.columns import Reading, sort_columns
from subtype_assets.ingest.features import ANNOTATION_COLUMNS
from subtype_assets.ingest.files import File
from subtype_assets.ingest.formats import dataset_json, grids, per_sample, segments
from subtype_assets.ingest.headings import heading
from subtype_assets.ingest.ids import PATIENT_COLUMNS, SAMPLE_COLUMNS, id_keys
from subtype_assets.ingest.inspect.draft import Options
from subtype_assets.ingest.layout import layout_of
from subtype_assets.ingest.matrix import feature_likeness
from subtype_assets.ingest.matrix_files import first_rows
from subtype_assets.ingest.portals import gdc, maf

FileRole = Literal[
    "matrix",
    "series",
    "anndata",
    "genes",
    "mutations",
    "samples",
    "table",
    "samples and table",
    "other",
]

_CLINICAL = re.compile(
    r"(^|_)(b?age|sex|gender|stage|status|event|time|days|months|years|os|pfs|dfs|cnsr|arms?|"
    r"paramcd|usubjid|visit|q29|futime|fustat|date|death|survival|respon(se|der|ded))($|_)"
)
_DESCRIBES_SAMPLE = ("sample_type", "tissue_type", "is_ffpe", "plate")


@dataclass(frozen=True)
class Preview:
    """A file's first rows, and its role if its format settles that."""

    role: FileRole | None
    header: list[str]
    rows: list[list[str]]

    @property
    def ids(self) -> set[str]:
        """What its first columns hold, if that is not plain numbers."""
        return id_keys(c for row in self.rows for c in row[:3] if c and not could_be_number(c))


def find_roles(files: dict[str, File], options: Options) -> dict[str, tuple[FileRole, str]]:
    """Each file's role and, for a table, why it is not a matrix."""
    glances = {path: _glance(file, options.sheet) for path, file in files.items()}
    roles = {}
    for path, glance in glances.items():
        others = {key for other in glances.values() if other is not glance for key in other.ids}
        roles[path] = _role(glance, options, others)
    # Genes with a few clinical columns beside them are a matrix, unless there is a plainer one.
    if not options.columns and not {"matrix", "series", "anndata"} & {r for r, _ in roles.values()}:
        roles |= {
            path: ("matrix", "")
            for path in roles
            if roles[path][1] and _is_mostly_genes(glances[path])
        }
    return roles


def _is_mostly_genes(glance: Preview) -> bool:
    columns = zip(glance.header, *glance.rows, strict=False)
    measures = [
        name
        for name, *cells in columns
        if (name == name.upper() or len(glance.header) > 100)
        and len(set(cells)) > min(8, len(cells) / 2)
        and all(map(could_be_number, cells[:3]))
    ]
    return len(measures) >= max(10, 0.7 * len(glance.header))


def _glance(file: File, sheet: str | None) -> Preview:
    if file.suffix in grids.ANNDATA:
        return Preview("anndata", [], [])
    is_other_json = file.suffix == ".json" and not dataset_json.is_dataset(file)
    if file.suffix == ".gmt" or is_other_json or "manifest" in file.base.lower():
        return Preview("other", [], [])
    if grids.is_grid(file):
        header, grid = grids.read_grid(file, sheet)
        return Preview(None, header, first_rows(grid))
    layout = layout_of(file)
    role: FileRole | None = None
    if any(line.startswith("!Series_") for line in layout.comments):
        role = "series"
    elif any(line.startswith("!platform_table_begin") for line in layout.comments):
        role = "genes"
    elif "".join(layout.comments[:1]).startswith(("#1.2", "#1.3")):
        role = "matrix"
    elif per_sample.sample_layout(layout) or segments.is_segments(layout.header):
        role = None if maf.is_maf(layout.header) else "matrix"
    return Preview(role, layout.header, layout.sample)


def _role(glance: Preview, options: Options, others: set[str]) -> tuple[FileRole, str]:
    header = glance.header
    if glance.role:
        return glance.role, ""
    if maf.is_maf(header):
        return "mutations", ""
    if gdc.is_sample_sheet(header):
        return "samples", "it is a sample sheet"
    try:
        columns = sort_columns(header, glance.rows, Reading(missing=options.missing), "")
        labels, names, layer = [header[n] for n in columns.labels], columns.names, columns.layer
    except Question:
        raise
    except InputError:
        labels, names, layer = header, [], None
    names = list(filter(None, names))
    clinical = [name for name in header[1:100] if _is_clinical(name)]
    sides = list(zip(*(row[:2] for row in glance.rows if len(row) > 1), strict=True))
    is_of_features = find_column(header[:1], *ANNOTATION_COLUMNS) or any(
        feature_likeness(side) > 0.3 and not clinical for side in sides[: 1 if header[0] else 2]
    )
    has_sample_columns = len(id_keys(names[:2000]) & others) > 1 or feature_likeness(names) < -0.5
    texts = [name for name in labels[1:] if not find_column([name], *ANNOTATION_COLUMNS)]
    is_of_features = is_of_features or bool(find_column(labels[:1], *ANNOTATION_COLUMNS))
    has_id = find_column(header[:3], *PATIENT_COLUMNS, *SAMPLE_COLUMNS)
    is_descriptions = len(header) > 1 and (not names or (texts and len(names) < len(labels)))
    if is_of_features and is_descriptions and not (has_sample_columns or layer or has_id):
        return "genes", ""
    named = [
        *options.columns,
        *(text.partition("=")[2].rpartition(",")[2] for text in options.endpoint),
    ]
    # Genes are named OS9 and AGE, so a wide table of numbers is a matrix whatever its names.
    is_plain = not any(heading(name).endpoint for name in clinical) and len(names) >= 4 * len(
        labels
    )
    is_wide = len(names) >= (100 if is_plain else 1000) or (
        len(names) >= 10 and feature_likeness(names) > 0.5 and not find_column(names, "q29")
    )
    if not names:
        reason = "it has no column of numbers"
    elif find_column(header, *options.columns):
        reason = "--columns names some of its columns"
    elif has_sample_columns or is_wide or (not has_id and (layer or is_of_features)):
        return "matrix", ""
    elif clinical or find_column(header, *named):
        reason = f'its column "{find_column(header, *clinical, *named)}" is a clinical variable'
    elif texts and not (len(labels) == 2 and not header[0]):
        reason = f"its column {header.index(texts[0]) + 1} holds text"
    else:
        return "matrix", ""
    has_samples = find_column(header[:1], *SAMPLE_COLUMNS) or (
        find_column(header[:2], *SAMPLE_COLUMNS) and find_column(header[:2], *PATIENT_COLUMNS)
    )
    is_long = find_column(header, "NPX", "value")
    has_owner = find_column(header, *PATIENT_COLUMNS, *_DESCRIBES_SAMPLE)
    if not (has_samples and has_owner) or len(header) >= 100 or is_long:
        return "table", reason
    return "samples and table" if clinical or find_column(header, *named) else "samples", reason


def _is_clinical(name: str) -> bool:
    told = heading(name)
    is_outcome = told.endpoint and (told.may_be_time or told.may_be_status) and name != "EFS"
    return bool(is_outcome or _CLINICAL.search(name_key(name)))
