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
from subtype_assets.ingest.roster import Roster
from subtype_assets.ingest.sources import read_rows
from subtype_assets.ingest.tables import read_cells
from subtype_assets.ingest.view_files import annotated
from subtype_assets.ingest.views import ViewData
from subtype_assets.specs.base import expand, validate
from subtype_assets.specs.cohort import CohortSpec, GeneTable, Table

_PROFILE_NAMES = {
    "MRNA_EXPRESSION": "mrna",
    "METHYLATION": "methylation",
    "PROTEIN_LEVEL": "protein",
    "COPY_NUMBER_ALTERATION": "copy_number",
}


def infer_cohort(
    files: Sequence[str | Path], options: Options | None = None, locate: Locate = expand
) -> tuple[dict[str, Any], list[str]]:
    """A cohort's YAML as a mapping, with paths as given, and what was inferred.

    Where the data can be read two ways, the error names the option that settles it.
    """
    draft = Draft(options or Options())
    sources = [open_path(locate(path), path) for path in dict.fromkeys(map(str, files))]
    roles = {s.name: find_role(s, draft.options.sheet) for s in sources if isinstance(s, File)}
    written = {
        source.name: str(path)
        for source, path in zip(sources, dict.fromkeys(map(str, files)), strict=True)
    }
    # Tables come first, since their ids show which way round a matrix is.
    for source in sources:
        _add_tables(draft, source, written[source.name], roles.get(source.name), locate)
    views: list[ViewData] = []
    for source in sources:
        views += _add_matrices(draft, source, written[source.name], roles.get(source.name))
    for name in (name for name, role in roles.items() if role == "genes"):
        _add_genes(draft, views, written[name], locate)
    finish_tables(draft)
    if len(draft.fallback_samples) == 1 and "samples" not in draft.cohort:
        draft.set_once("samples", {"path": draft.fallback_samples[0]}, "also the samples table")
    if not draft.cohort["views"]:
        raise InputError(
            "None of the files is a matrix of features. Add one, or name the columns of a table "
            "that should be the features with --columns."
        )
    cohort = _shortened(
        {key: draft.cohort[key] for key in CohortSpec.model_fields if key in draft.cohort}
    )
    validate(CohortSpec, cohort, "The cohort")
    return cohort, draft.said


def _add_tables(
    draft: Draft, source: File | Folder, path: str, role: str | None, locate: Locate
) -> None:
    settings = {"path": path} | draft.options.given("sheet")
    if isinstance(source, Folder):
        portal = cbioportal if cbioportal.is_study(source) else gdc
        if (
            portal is gdc
            and not gdc.sample_files(source)
            and not gdc.mutation_files(source)
            and not gdc.clinical_files(source)
        ):
            raise InputError(
                f"{path} is not a GDC download with its sample sheet, nor a cBioPortal study. "
                "Name the files in it."
            )
        if portal.clinical_files(source):
            add_table(draft, path, locate)
        if portal.mutation_files(source):
            draft.set_once("mutations", settings, "mutations, in MAF form")
        is_measured = (
            portal is cbioportal
            or gdc_counts.expression_files(source, "tpm")
            or gdc_counts.expression_files(source, "counts")
        )
        role = "samples" if portal.sample_files(source) and is_measured else None
    if role == "samples":
        draft.set_once("samples", settings, "the samples and their patients")
        draft.ids.update(Roster.of(read_rows(Table(**settings), locate, "samples")).samples.index)
    elif role == "mutations":
        draft.set_once("mutations", settings, "mutations, in MAF form")
    elif role == "samples and table":
        draft.fallback_samples.append(path)
        add_table(draft, path, locate)
    elif role in ("table", "series") or (
        role == "anndata" and isinstance(source, File) and read_cells(source).shape[1] > 1
    ):
        add_table(draft, path, locate)
    elif role == "other":
        draft.said.append(f"{path}: not a cohort's data, so left out.")


def _add_matrices(
    draft: Draft, source: File | Folder, path: str, role: str | None
) -> list[ViewData]:
    if isinstance(source, File):
        if role == "anndata":
            return add_anndata(draft, source)
        return [add_matrix(draft, source, {"path": path})] if role in ("matrix", "series") else []
    if cbioportal.is_study(source):
        profiles = cbioportal.profiles(source)
        if not profiles:
            return []
        file = cbioportal.matrix_file(source, draft.options.layer)
        layer, kind = next((name, kind) for name, (kind, f) in profiles.items() if f is file)
        is_normalised = "rsem" in file.base.lower() and not draft.options.scale
        settings = {"path": path, "layer": layer} | ({"scale": "tpm"} if is_normalised else {})
        return [add_matrix(draft, source, settings, _PROFILE_NAMES.get(kind, "z_scores"))]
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
