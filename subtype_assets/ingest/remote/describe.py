"""A cohort's keys for a downloaded matrix or study, read off the file itself."""

from typing import Any

from subtype_assets.ingest.cells import find_column
from subtype_assets.ingest.columns import Reading
from subtype_assets.ingest.files import File, Folder, open_path
from subtype_assets.ingest.matrix import guess_orientation
from subtype_assets.ingest.matrix_files import open_matrix
from subtype_assets.ingest.portals import cbioportal
from subtype_assets.ingest.remote.files import CachedFile, PathPlaceholder
from subtype_assets.ingest.scale_guess import guess_scale
from subtype_assets.ingest.scales import VIEW_OF_SCALE
from subtype_assets.ingest.table_files import read_cells

_ENDPOINTS = ("OS", "PFI", "PFS", "DSS", "DFI", "DFS")


def describe(file: CachedFile, **view_keys: Any) -> dict[str, Any]:
    """Keys for a cBioPortal archive, or for any matrix that the readers take."""
    source, path = open_path(file.path, file.name), PathPlaceholder(file.name)
    if isinstance(source, Folder) and cbioportal.is_study(source):
        return _describe_study(source, path)
    scale = _scale(source)
    view = {"path": path, "scale": scale, **view_keys}
    return {"views": {VIEW_OF_SCALE.get(scale, "values"): view}}


def find_endpoints(table: File, time: str, event: str, **keys: Any) -> dict[str, Any]:
    """The usual endpoints whose two columns, named by templates, hold some value."""
    filled = read_cells(table).dropna(axis=1, how="all")
    found = {
        name.lower(): [find_column(filled, column.format(name)) for column in (time, event)]
        for name in _ENDPOINTS
    }
    return {name: {"time": t, "event": e, **keys} for name, (t, e) in found.items() if t and e}


def _scale(source: File | Folder, layer: str | None = None) -> str:
    matrix = open_matrix(source, reading=Reading(layer=layer))
    is_turned = guess_orientation(matrix) == "samples_in_rows"
    return guess_scale(matrix.values if is_turned else matrix.values.T, source.name)


def _describe_study(study: Folder, path: PathPlaceholder) -> dict[str, Any]:
    """One view: messenger RNA if there is any, sequenced rather than arrayed; never z-scores."""
    cohort: dict[str, Any] = {}
    kinds = list(cbioportal.VIEW_OF_PROFILE)
    profiles = [
        (kinds.index(kind), "mirna" in layer, "seq" not in layer, layer)
        for layer, (kind, _) in cbioportal.profiles(study).items()
        if kind in kinds
    ]
    if profiles:
        rank, is_mirna, _, layer = min(profiles)
        name = "mirna" if is_mirna else cbioportal.VIEW_OF_PROFILE[kinds[rank]]
        scale = "numeric" if name in ("protein", "copy_number") else _scale(study, layer)
        cohort["views"] = {name: {"path": path, "layer": layer, "scale": scale}}
    for table in cbioportal.clinical_files(study):
        cohort["clinical"] = path
        if endpoints := find_endpoints(table, "{}_MONTHS", "{}_STATUS", unit="months"):
            cohort.setdefault("endpoints", endpoints)
    if cbioportal.sample_files(study):
        cohort["samples"] = path
    if cbioportal.mutation_files(study):
        cohort["mutations"] = path
    return cohort
