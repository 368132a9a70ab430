"""`subtype add`: from files to a cohort's YAML, with a sentence for each inference."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from subtype_assets.errors import InputError
from subtype_assets.ingest.files import File, Folder, Locate, open_path
from subtype_assets.ingest.formats import cbioportal, gdc, gdc_counts
from subtype_assets.ingest.inspect.draft import Draft, Options
from subtype_assets.ingest.inspect.matrices import add_anndata, add_matrix
from subtype_assets.ingest.inspect.roles import find_role
from subtype_assets.ingest.inspect.tables import add_table, finish_tables
from subtype_assets.ingest.sources import read_rows
from subtype_assets.ingest.tables import read_cells
from subtype_assets.ingest.view_files import annotated
from subtype_assets.ingest.views import ViewData
from subtype_assets.specs.base import expand, validate
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.cohort_blocks import GeneTable, Table


def infer_cohort(
    files: Sequence[str | Path], options: Options | None = None, locate: Locate = expand
) -> tuple[dict[str, Any], list[str]]:
    """A cohort's YAML as a mapping, with paths as given, and what was inferred.

    Where the data can be read two ways, the error names the option that settles it.
    """
    draft = Draft(options or Options())
    sources = {path: open_path(locate(path), path) for path in map(str, files)}
    roles = {
        path: find_role(source, draft.options) if isinstance(source, File) else None
        for path, source in sources.items()
    }
    # Tables come first, since their ids show which way round a matrix is.
    for path, source in sources.items():
        if isinstance(source, Folder):
            _add_folder_tables(draft, source, locate)
        else:
            _add_file_tables(draft, source, path, roles[path], locate)
    views = [v for path in sources for v in _add_matrices(draft, sources[path], path, roles[path])]
    for path in sources:
        if roles[path] == "genes":
            _add_genes(draft, views, path, locate)
    finish_tables(draft)
    doubling = [path for path in roles if roles[path] == "samples and table"]
    if len(doubling) == 1 and "samples" not in draft.cohort:
        _add_samples(draft, doubling[0], locate)
    if not draft.cohort["views"]:
        raise InputError(
            "None of the files is a matrix of features. Add one, or name the columns of a table "
            "that should be the features with --columns."
        )
    cohort = _shortened({k: draft.cohort[k] for k in CohortSpec.model_fields if k in draft.cohort})
    validate(CohortSpec, cohort, "The cohort")
    return cohort, draft.said


def _add_file_tables(draft: Draft, file: File, path: str, role: str | None, locate: Locate) -> None:
    is_annotated = role == "anndata" and read_cells(file).shape[1] > 1
    if role in ("table", "samples and table", "series") or is_annotated:
        add_table(draft, path, locate)
    elif role == "samples":
        _add_samples(draft, path, locate)
    elif role == "mutations":
        _add_mutations(draft, path)
    elif role == "other":
        draft.said.append(f"{path}: not a cohort's data, so left out.")


def _add_folder_tables(draft: Draft, folder: Folder, locate: Locate) -> None:
    portal = cbioportal if cbioportal.is_study(folder) else gdc
    clinical, mafs = portal.clinical_files(folder), portal.mutation_files(folder)
    samples = portal.sample_files(folder)
    if not (clinical or mafs or samples or portal is cbioportal):
        raise InputError(
            f"{folder.name} is not a GDC download with its sample sheet, nor a cBioPortal study. "
            "Name the files in it."
        )
    if clinical:
        add_table(draft, folder.name, locate)
    if mafs:
        _add_mutations(draft, folder.name)
    # The sheet of a download of MAFs does not list the samples of any view.
    is_measured = any(gdc_counts.expression_files(folder, scale) for scale in ("counts", "tpm"))
    if samples and (is_measured or portal is cbioportal):
        _add_samples(draft, folder.name, locate)


def _add_samples(draft: Draft, path: str, locate: Locate) -> None:
    settings: dict[str, Any] = {"path": path} | draft.options.given("sheet")
    draft.set_once("samples", settings, "the samples and their patients")
    draft.ids.update(read_rows(Table(**settings), locate, "samples")[0].ids)


def _add_mutations(draft: Draft, path: str) -> None:
    settings = {"path": path} | draft.options.given("sheet")
    draft.set_once("mutations", settings, "mutations, in MAF form")


def _add_matrices(
    draft: Draft, source: File | Folder, path: str, role: str | None
) -> list[ViewData]:
    if isinstance(source, File):
        if role == "anndata":
            return add_anndata(draft, source, path)
        return [add_matrix(draft, source, {"path": path})] if role in ("matrix", "series") else []
    if cbioportal.is_study(source):
        profiles = cbioportal.profiles(source)
        if not profiles:
            return []
        file = cbioportal.matrix_file(source, draft.options.layer)
        layer, kind = next((name, kind) for name, (kind, f) in profiles.items() if f is file)
        is_normalised = "rsem" in file.base.lower() and not draft.options.scale
        settings = {"path": path, "layer": layer} | ({"scale": "tpm"} if is_normalised else {})
        return [
            add_matrix(draft, source, settings, cbioportal.VIEW_OF_PROFILE.get(kind, "z_scores"))
        ]
    for scale in [draft.options.scale] if draft.options.scale else ["counts", "tpm"]:
        if gdc_counts.expression_files(source, scale):
            return [add_matrix(draft, source, {"path": path, "scale": scale}, "mrna")]
    return []


def _add_genes(draft: Draft, views: list[ViewData], path: str, locate: Locate) -> None:
    """Give an annotation to each view whose features it describes."""
    faults = []
    matrices = [v for v in draft.cohort["views"].items() if "parameter" not in v[1]]
    for (name, settings), view in zip(matrices, views, strict=True):
        try:
            annotated(view, GeneTable(path=path), locate)
        except InputError as fault:
            faults.append(fault)
        else:
            settings["genes"] = path
            draft.said.append(f'{path}: the annotation of the features of "{name}".')
    if faults and len(faults) == len(views):
        raise faults[0]


def _shortened(cohort: dict[str, Any]) -> dict[str, Any]:
    """A table with nothing but a path is written as the path, and a list of one as its item."""

    def short(table: dict[str, Any]) -> Any:
        return table["path"] if len(table) == 1 else dict(table)

    for key in ("samples", "mutations"):
        if key in cohort:
            cohort[key] = short(cohort[key])
    if tables := [short(table) for table in cohort.get("clinical", ())]:
        cohort["clinical"] = tables if len(tables) > 1 else tables[0]
    return cohort
