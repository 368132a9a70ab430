"""A matrix's orientation, scale and name."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from subtype_assets.errors import InputError
from subtype_assets.ingest.columns import Reading
from subtype_assets.ingest.files import File, Folder
from subtype_assets.ingest.formats import anndata
from subtype_assets.ingest.ids import barcode_patient, canonical, loose_key, require_shared_ids
from subtype_assets.ingest.inspect.draft import Draft
from subtype_assets.ingest.matrix import Matrix, guess_orientation
from subtype_assets.ingest.matrix_files import open_matrix
from subtype_assets.ingest.scales import VIEW_OF_SCALE, Spread, require_scale
from subtype_assets.ingest.views import ViewData, orient, tidy
from subtype_assets.specs.cohort_blocks import RESERVED_NAMES

_NAMES = {
    "mirna": r"mirna|^hsa[-._]",
    "methylation": r"methyl|^cg\d{6}",
    "protein": r"prote|rppa",
    "copy_number": r"cn[av]\b|copy.?number|gistic",
    "mrna": r"mrna|rna.?seq|expr|count|tpm|fpkm|rsem|series_matrix|^ens[a-z]*g\d",
}


def add_matrix(
    draft: Draft, source: File | Folder, settings: dict[str, Any], name: str | None = None
) -> ViewData:
    """Add a view. `settings` holds its path and whatever its format has settled."""
    options = draft.options
    settings = options.given("scale", "layer", "sheet", "decimal") | settings
    matrix = open_matrix(source, settings.get("scale", "counts"), Reading.of(settings))
    orientation = (
        matrix.orientation or options.orientation or _orientation(draft, matrix, source.name)
    )
    if not matrix.orientation:
        settings["orientation"] = orientation
    view = tidy(orient(matrix, orientation, "numeric"), source.name)
    file_name = PurePosixPath(source.name).name
    name = name or _kind(file_name, view.features["feature"].iloc[len(view.features) // 2])
    scale = settings.get("scale") or _scale(view, name, source.name)
    require_scale(view.values, scale, source.name)
    if not name:  # cohorts share a view by its name, so a file's name is the last resort
        usual = VIEW_OF_SCALE.get(scale, "values")
        name = _plain(file_name.partition(".")[0]) if draft.cohort["views"] else usual
    if draft.ids and _keys(draft.ids).isdisjoint(_keys(view.samples)):
        require_shared_ids(view.samples.tolist(), source.name, draft.ids, "the tables")
    shape = f"{len(view.samples):,} samples by {len(view.features):,} features"
    what = f"{shape}, {orientation.replace('_', ' ')}, on the scale {scale}"
    draft.add_view(name, {"path": settings["path"], "scale": scale} | settings, what)
    return view


def add_anndata(draft: Draft, file: File, path: str) -> list[ViewData]:
    views = []
    for modality in anndata.modalities(file) or [""]:
        layers = anndata.layers(file, modality)
        if len(layers) > 1 and not draft.options.layer:
            raise InputError(
                f"{file.name} has the layers {', '.join(layers)}. Choose with --layer."
            )
        settings = {"path": path} | ({"modality": modality} if modality else {})
        if len(layers) == 1 and (draft.options.layer or layers != ["X"]):
            settings["layer"] = layers[0]
        views.append(add_matrix(draft, file, settings, _plain(modality) if modality else None))
    return views


def _orientation(draft: Draft, matrix: Matrix, where: str) -> str:
    """The side that holds the other files' ids is the samples'; failing that, the names decide."""

    known = _keys(draft.ids)
    sides = (matrix.header, matrix.labels.iloc[:, 0])
    in_header, in_rows = (bool(known and known & _keys(side)) for side in sides)
    if in_header != in_rows:
        return "features_in_rows" if in_header else "samples_in_rows"
    if guessed := guess_orientation(matrix):
        return guessed
    raise InputError(
        f"{where}: its {len(matrix.labels):,} rows could be features or samples. "
        "Say which: --orientation features_in_rows or --orientation samples_in_rows."
    )


def _keys(ids: Iterable[object]) -> set[str]:
    return {loose_key(barcode_patient(canonical(str(name).strip()))) for name in ids}


def _scale(view: ViewData, name: str | None, where: str) -> str:
    spread = Spread.of(view.values, where)
    scale = spread.looks_like
    is_rna = name in ("mrna", "mirna")
    if scale == "tpm" and not spread.sums_to_a_million:
        is_named = re.search(r"[tr]pm|[fr]pkm|rsem", PurePosixPath(where).name, re.IGNORECASE)
        if not is_named or "count" in where.lower():
            raise InputError(
                f"{where} has large values with decimals, which could be normalised expression "
                "(--scale tpm), estimated counts (--scale counts) or other measures "
                "(--scale numeric). Say which."
            )
    if scale == "counts" and not is_rna and spread.high < 1000:
        raise InputError(
            f"{where} has small whole numbers, which could be reads (--scale counts) or other "
            "measures (--scale numeric). Say which."
        )
    return "numeric" if scale == "beta" and is_rna else scale


def _kind(file_name: str, feature: str) -> str | None:
    for text in (feature, file_name):
        for name, pattern in _NAMES.items():
            if re.search(pattern, text, re.IGNORECASE):
                return name
    return None


def _plain(text: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")[:40] or "features"
    return f"{name}_view" if name in RESERVED_NAMES else name
