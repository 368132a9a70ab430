"""A view from its settings: either a matrix with its annotation, or a table of variables."""

from dataclasses import replace

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import find_column, require_column
from subtype_assets.ingest.columns import Reading
from subtype_assets.ingest.conditions import evaluate
from subtype_assets.ingest.features import ID_COLUMNS, annotate
from subtype_assets.ingest.files import Locate, open_file, open_path
from subtype_assets.ingest.matrix import FileMatrix, guess_orientation
from subtype_assets.ingest.matrix_files import open_matrix
from subtype_assets.ingest.sources import read_rows, select_rows
from subtype_assets.ingest.table_files import read_cells, read_some_columns
from subtype_assets.ingest.variables import read_variables, recoded, widen
from subtype_assets.ingest.views import ViewData, by_gene, from_variables, orient, tidy
from subtype_assets.ingest.visits import settle_visit
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.cohort_blocks import GeneTable, ViewSpec


def read_table_view(spec: CohortSpec, settings: ViewSpec, locate: Locate) -> ViewData:
    rows = read_rows(settings, locate)[0]
    if not settings.parameter and all(find_column(rows.cells, n) for n in ("PARAMCD", "AVAL")):
        settings = settings.model_copy(update={"parameter": "PARAMCD", "value": "AVAL"})
    rows, notes = settle_visit(rows, settings)
    rows = widen(rows, settings)
    if gaps := dict.fromkeys(settings.missing):
        cells = {n: c if n == rows.id else recoded(c, gaps) for n, c in rows.cells.items()}
        rows = replace(rows, cells=pd.DataFrame(cells))
    variables = read_variables(rows, spec, settings.columns)
    for name in settings.columns:
        if name not in variables:
            require_column(
                [spec.rename.get(c, c) for c in rows.cells if c != rows.id], name, rows.name
            )
    view = tidy(from_variables(variables, rows.ids, settings.scale, rows.name), rows.name)
    view = replace(view, notes=view.notes | notes)
    return annotated(view, settings.genes, locate) if settings.genes else view


def read_matrix_view(settings: ViewSpec, locate: Locate) -> ViewData:
    where = settings.path
    reading = Reading.of(settings.model_dump())
    matrix = open_matrix(open_path(locate(where), where), settings.scale, reading)
    if settings.columns or settings.parameter or settings.visit or settings.by_visit:
        raise InputError(f"{where}: `columns`, `parameter` and visits need samples in rows.")
    if settings.rows:
        is_kept = evaluate(settings.rows, matrix.labels, f"{where}, `rows`").fillna(False)
        matrix.labels, matrix.values = matrix.labels[is_kept], matrix.values[is_kept.to_numpy(bool)]
    orientation = matrix.orientation or settings.orientation or _orientation(matrix, where)
    view = tidy(orient(matrix, orientation, settings.scale), where)
    del matrix
    return annotated(view, settings.genes, locate) if settings.genes else view


def _orientation(matrix: FileMatrix, where: str) -> str:
    if guessed := guess_orientation(matrix):
        return guessed
    is_numbered = all(any(map(str.isdigit, name)) for name in matrix.header if name)
    if is_numbered and len(matrix.labels) > len(matrix.header):
        return "features_in_rows"
    raise InputError(
        f"{where}: its names do not show whether rows are features or samples. "
        "Set `orientation` to features_in_rows or samples_in_rows."
    )


def annotated(view: ViewData, genes: GeneTable, locate: Locate) -> ViewData:
    file = open_file(locate(genes.path), genes.path)
    if genes.rows:
        cells = select_rows(read_cells(file, genes.sheet), genes, file.name)
    else:
        names = [*ID_COLUMNS, *filter(None, (genes.id, genes.symbol))]
        cells = read_some_columns(file, names, genes.sheet)[0]
    if genes.id:
        first = require_column(cells, genes.id, genes.path)
        cells = cells[[first, *cells.columns.drop(first)]]
    features = annotate(view.features, cells, genes.symbol, genes.path)
    view = replace(view, features=features)
    is_gene = features[["symbol", "ensembl", "entrez"]].eq(features["feature"], axis=0).any(axis=1)
    is_array = (
        view.scale in ("log2", "tpm") and not is_gene.any() and features["symbol"].notna().any()
    )
    if view.scale == "tpm":  # The transcripts of a gene are not probes of it.
        is_array = is_array and not features["feature"].str.match(r"ENS[A-Z]*T\d|[NX][MR]_").any()
    return by_gene(view, features.set_index("feature")["symbol"].dropna()) if is_array else view
