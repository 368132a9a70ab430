"""What kind of file this is, judging by its first rows."""

import re
from typing import Literal

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import clean, find_column, name_key, to_number
from subtype_assets.ingest.columns import Reading, sort_columns
from subtype_assets.ingest.features import ANNOTATION_COLUMNS
from subtype_assets.ingest.files import File
from subtype_assets.ingest.formats import gdc, grids, maf
from subtype_assets.ingest.ids import PATIENT_COLUMNS, SAMPLE_COLUMNS
from subtype_assets.ingest.inspect.draft import Options
from subtype_assets.ingest.layout import find_layout

Role = Literal[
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
    r"paramcd|usubjid|visit|q29)($|_)"
)
_OUTCOME = re.compile(r"(os|pfs|dfs|rfs|dss|pfi|dfi|vital)[._ ](event|status|cnsr|time)", re.I)
_DESCRIBES_SAMPLE = ("sample_type", "tissue_type", "is_ffpe", "plate")


def find_role(file: File, options: Options) -> Role:
    if file.suffix in grids.ANNDATA:
        return "anndata"
    if file.suffix in (".gmt", ".json") or "manifest" in file.base.lower():
        return "other"
    header, rows, comments = _first_rows(file, options.sheet)
    if any(line.startswith("!Series_") for line in comments):
        return "series"
    if maf.is_maf(header):
        return "mutations"
    if gdc.is_sample_sheet(header):
        return "samples"
    n_labels = _count_labels(header, rows)
    cells = [clean(cell) for row in rows for cell in row[n_labels : n_labels + 200]]
    is_numbers = all(c is None or to_number(c.replace(",", ""), ".") is not None for c in cells)
    is_annotation = [bool(find_column([name], *ANNOTATION_COLUMNS)) for name in header[:40]]
    is_platform = any(line.startswith("!platform_table_begin") for line in comments)
    if is_platform or (is_annotation[-1] and len(header) > 1 and all(is_annotation[1:])):
        return "genes"
    if sum(is_annotation) > 1 and is_annotation[0] and not is_numbers:
        return "genes"
    has_owner = find_column(header, *PATIENT_COLUMNS, *_DESCRIBES_SAMPLE)
    # Genes are named OS9 and AGE, so a wide table of numbers is a matrix whatever its names.
    is_clinical = len(header) < 100 and any(_CLINICAL.search(name_key(n)) for n in header[1:])

    named = [*options.columns, *(text.rpartition(",")[2] for text in options.endpoint)]
    if find_column(header, *named) or any(_OUTCOME.fullmatch(name) for name in header):
        is_clinical = True
    is_described = all(is_annotation[1:n_labels]) or (n_labels == 2 and not header[0])
    if is_numbers and is_described and not is_clinical and len(header) > 1:
        return "matrix"
    has_samples = find_column(header[:1], *SAMPLE_COLUMNS) or (
        find_column(header[:2], *SAMPLE_COLUMNS) and find_column(header[:2], *PATIENT_COLUMNS)
    )

    if not (has_samples and has_owner) or len(header) >= 100:
        return "table"
    return "samples and table" if is_clinical else "samples"


def _count_labels(header: list[str], rows: list[list[str]]) -> int:
    try:
        return sort_columns(header, rows, Reading(), "").values[0]
    except InputError:
        return 1


def _first_rows(file: File, sheet: str | None) -> tuple[list[str], list[list[str]], list[str]]:
    if grids.is_grid(file):
        header, grid = grids.read_grid(file, sheet)
        rows = grid.iloc[:40, :240].to_numpy(object)
        return header, [[clean(cell) or "" for cell in row] for row in rows], []
    with file.open() as stream:
        layout = find_layout(stream, file.name)
    is_gct = any(line.startswith("#1.3") for line in layout.comments[:1])
    return layout.header, [] if is_gct else layout.sample, layout.comments
