"""`subtype add`: from files to a cohort's YAML, with a sentence for each inference."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from subtype_assets.errors import InputError
from subtype_assets.ingest.files import File, Folder, Locate, open_path
from subtype_assets.ingest.ids import id_keys
from subtype_assets.ingest.inspect.consequences import rehearse
from subtype_assets.ingest.inspect.draft import Draft, Options
from subtype_assets.ingest.inspect.endpoints import add_endpoints
from subtype_assets.ingest.inspect.matrices import OpenedMatrix, add_matrix, open_anndata, open_view
from subtype_assets.ingest.inspect.patient_tables import (
    add_outcomes_of_matrix,
    add_sample_types,
    add_table,
    finish_tables,
)
from subtype_assets.ingest.inspect.roles import find_roles
from subtype_assets.ingest.layout import layout_of
from subtype_assets.ingest.portals import cbioportal, gdc, gdc_counts
from subtype_assets.ingest.sample_map import SampleMap
from subtype_assets.ingest.sources import read_rows
from subtype_assets.ingest.table_files import read_cells
from subtype_assets.ingest.view_files import annotated
from subtype_assets.specs.base import expand
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.cohort_blocks import GeneTable, TableSpec


def infer_cohort(
    files: Sequence[str | Path], options: Options | None = None, locate: Locate = expand
) -> tuple[dict[str, Any], list[str]]:
    """A cohort's YAML as a mapping, with paths as given, and what was inferred.

    Where the data can be read two ways, a `Question` names the option that settles it.
    """
    draft = Draft(options or Options(), locate)
    sources = {path: open_path(locate(path), path) for path in map(str, files)}
    found = find_roles({p: s for p, s in sources.items() if isinstance(s, File)}, draft.options)
    roles: dict[str, str] = {path: role for path, (role, _) in found.items()}
    # The matrices' names show which column of a table holds its ids, and those ids then show
    # which way round each matrix is.
    is_alone = len(sources) == 1
    opened = [m for p, s in sources.items() for m in _open(draft, s, p, roles.get(p), is_alone)]
    measured = {key for matrix in opened for key in matrix.possible_ids}
    for path in sorted(sources, key=lambda path: roles.get(path) != "samples"):
        _add_tables(draft, sources[path], path, roles.get(path), measured | id_keys(draft.ids))
    while opened:
        add_matrix(draft, opened.pop(0))
    for path in (path for path in roles if roles[path] == "genes"):
        _add_genes(draft, path)
    add_outcomes_of_matrix(draft)
    finish_tables(draft)
    doubling = [path for path in roles if roles[path] == "samples and table"]
    if len(doubling) == 1 and "samples" not in draft.cohort:
        _add_samples(draft, doubling[0])
    if not draft.cohort["views"]:
        reasons = "".join(f" {path} is not: {why}." for path, (_, why) in found.items() if why)
        raise InputError(
            f"None of the files is a matrix of features.{reasons} Add one, or name the columns of "
            "a table that should be the features with --columns."
        )
    add_sample_types(draft)
    add_endpoints(draft)
    rehearse(draft)
    cohort = _shortened({k: draft.cohort[k] for k in CohortSpec.model_fields if k in draft.cohort})
    return cohort, draft.said


def _open(
    draft: Draft, source: File | Folder, path: str, role: str | None, is_alone: bool
) -> list[OpenedMatrix]:
    if isinstance(source, File):
        if role == "anndata":
            return open_anndata(draft, source, path)
        # A series of sequencing has the samples' characteristics, and its values are elsewhere.
        has_values = role == "series" and (is_alone or layout_of(source).sample)
        return [open_view(draft, source, {"path": path})] if role == "matrix" or has_values else []
    if cbioportal.is_study(source):
        if not (profiles := cbioportal.profiles(source)):
            return []
        file = cbioportal.matrix_file(source, draft.options.layer)
        layer, kind = next((name, kind) for name, (kind, f) in profiles.items() if f is file)
        settings = {"path": path, "layer": layer}
        settings |= {"scale": "tpm"} if "rsem" in file.base.lower() and kind != "Z-SCORE" else {}
        settings |= {"scale": "numeric"} if kind == "Z-SCORE" else {}
        return [
            open_view(draft, source, settings, cbioportal.VIEW_OF_PROFILE.get(kind, "z_scores"))
        ]
    if not gdc.sample_files(source) and not gdc.clinical_files(source):
        is_measured = not gdc.mutation_files(source) and gdc_counts.unlisted_files(source)
        return [open_view(draft, source, {"path": path})] if is_measured else _not_data(source)
    for scale in filter(None, (draft.options.scale_of(path), "counts", "tpm")):
        if gdc_counts.expression_files(source, scale):
            return [open_view(draft, source, {"path": path, "scale": scale}, "mrna")]
    return []


def _not_data(folder: Folder) -> list[OpenedMatrix]:
    if not gdc.mutation_files(folder):
        raise InputError(
            f"{folder.name} is not a GDC download with its sample sheet, a cBioPortal study or a "
            "folder with a file for each sample. Name the files in it."
        )
    return []


def _add_tables(
    draft: Draft, source: File | Folder, path: str, role: str | None, known: set[str]
) -> None:
    if isinstance(source, Folder):
        portal = cbioportal if cbioportal.is_study(source) else gdc
        if portal.clinical_files(source):
            add_table(draft, path)
        if portal.mutation_files(source):
            _add_mutations(draft, path)
        # The sheet of a download of MAFs does not list the samples of any view.
        is_measured = any(gdc_counts.expression_files(source, s) for s in ("counts", "tpm"))
        if portal.sample_files(source) and (is_measured or portal is cbioportal):
            _add_samples(draft, path)
    elif role in ("table", "samples and table", "series"):
        add_table(draft, path, known)
    elif role == "anndata" and read_cells(source).shape[1] > 1:
        add_table(draft, path)
    elif role == "samples":
        _add_samples(draft, path)
    elif role == "mutations":
        _add_mutations(draft, path)
    elif role == "other":
        draft.said.append(f"{path}: not a cohort's data, so left out.")


def _add_samples(draft: Draft, path: str) -> None:
    settings: dict[str, Any] = {"path": path} | draft.options.given("sheet", "decimal")
    draft.set_once("samples", settings, "the samples and their patients")
    sample_map = SampleMap.of(read_rows(TableSpec(**settings), draft.locate, "samples"))
    draft.ids.update(sample_map.samples.index, sample_map.patients)


def _add_mutations(draft: Draft, path: str) -> None:
    settings = {"path": path} | draft.options.given("sheet", "silent", "non_silent")
    draft.set_once("mutations", settings, "mutations, in MAF form")


def _add_genes(draft: Draft, path: str) -> None:
    """Give an annotation to each view whose features it describes."""
    faults = []
    for name, view in draft.matrices.items():
        settings = draft.cohort["views"][name]
        try:
            kept = annotated(
                replace(view, scale=settings["scale"]), GeneTable(path=path), draft.locate
            )
        except InputError as fault:
            faults.append(fault)
        else:
            settings["genes"] = path
            draft.said.append(f'{path}: the annotation of the features of "{name}".')
            if len(kept.features) < len(view.features):
                draft.said.append(f"The probes are merged into {len(kept.features):,} genes.")
    if faults and len(faults) == len(draft.matrices):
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
