"""A matrix's orientation, scale and name, and what in it is neither sample nor feature."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from subtype_assets.errors import Question
from subtype_assets.ingest.cells import name_key
from subtype_assets.ingest.cohort import outcome_features
from subtype_assets.ingest.columns import Reading
from subtype_assets.ingest.files import File, Folder
from subtype_assets.ingest.formats import anndata
from subtype_assets.ingest.ids import id_keys, require_shared_ids
from subtype_assets.ingest.inspect.draft import Draft
from subtype_assets.ingest.matrix import FileMatrix, guess_orientation
from subtype_assets.ingest.matrix_files import open_matrix
from subtype_assets.ingest.scale_guess import guess_scale, require_view_scale
from subtype_assets.ingest.scales import VIEW_OF_SCALE, Spread
from subtype_assets.ingest.views import ViewData, orient, tidy
from subtype_assets.specs.cohort_blocks import RESERVED_NAMES

_NAMES = {
    "mirna": r"mirna|^hsa[-._]",
    "methylation": r"methyl|^cg\d{6}",
    "protein": r"prote|rppa|lfq|[pg]g_matrix|pg\.|reporter int|^[OPQ]\d[A-Z\d]{3}\d(;|$)",
    "copy_number": r"cn[av]\b|copy.?number|gistic|^chr\d\d:\d+Mb",
    "mrna": r"mrna|rna.?seq|expr|count|tpm|fpkm|rsem|series_matrix|^ens[a-z]*g\d",
}
_COVARIATES = {"age", "sex", "gender", "stage", "grade", "batch", "group", "class", "label", "arm"}


@dataclass
class OpenedMatrix:
    """A matrix whose samples are not yet known. `settings` holds what its format has settled."""

    matrix: FileMatrix
    settings: dict[str, Any]
    name: str | None

    @property
    def possible_ids(self) -> set[str]:
        side = guess_orientation(self.matrix)
        rows = [] if side == "features_in_rows" else self.matrix.labels.iloc[:, 0].tolist()
        return id_keys([*rows, *([] if side == "samples_in_rows" else self.matrix.header)])


def open_view(
    draft: Draft, source: File | Folder, settings: dict[str, Any], name: str | None = None
) -> OpenedMatrix:
    options = draft.options
    settings = options.given("layer", "sheet", "decimal") | settings
    if scale := options.scale_of(settings["path"]):
        settings["scale"] = scale
    own = options.aimed("missing", PurePosixPath(settings["path"]).name)
    if missing := [text for text in options.missing if "=" not in text] + own:
        settings["missing"] = missing
    if options.ignore:
        settings["ignore"] = [name for name in options.ignore if name != "none"]
    matrix = open_matrix(source, settings.get("scale", "counts"), Reading.of(settings))
    return OpenedMatrix(matrix, settings, name)


def open_anndata(draft: Draft, file: File, path: str) -> list[OpenedMatrix]:
    views = []
    for modality in anndata.modalities(file) or [""]:
        layers = anndata.layers(file, modality)
        if len(layers) > 1 and not draft.options.layer:
            message = f"{file.name} has the layers {', '.join(layers)}. Choose with --layer."
            raise Question(message, "layer", layers)
        settings = {"path": path} | ({"modality": modality} if modality else {})
        if len(layers) == 1 and (draft.options.layer or layers != ["X"]):
            settings["layer"] = layers[0]
        views.append(open_view(draft, file, settings, _plain(modality) if modality else None))
    return views


def add_matrix(draft: Draft, opened: OpenedMatrix) -> None:
    matrix, settings, where = opened.matrix, opened.settings, opened.settings["path"]
    orientation = (
        matrix.orientation or draft.options.orientation or _orientation(draft, matrix, where)
    )
    if not matrix.orientation:
        settings["orientation"] = orientation
    view = tidy(orient(matrix, orientation, "numeric"), where)
    view, strays = _without_variables(view)
    if strays:
        settings["ignore"] = [*settings.get("ignore", ()), *strays]
    file_name = PurePosixPath(where).name
    typical = view.features["feature"].iloc[len(view.features) // 2]
    name = opened.name or _kind(typical, file_name, f"{matrix.layer} {matrix.labels.columns[0]}")
    scale = settings.get("scale") or _scale(view, name, matrix.layer, where)
    if scale == "tpm" and (view.values < 0).any():
        view = tidy(replace(view, scale=scale), where)
    require_view_scale(view.values, scale, where)
    if draft.ids and id_keys(draft.ids).isdisjoint(id_keys(view.samples)):
        require_shared_ids(view.samples.tolist(), where, draft.ids, "the tables")

    details = [f'The measure read is "{matrix.layer}".'] * bool(matrix.layer)
    unread = [*matrix.labels.columns[1:], *matrix.left_out] * (orientation == "features_in_rows")
    if unread := [column for column in unread if id_keys([column]).isdisjoint(id_keys(draft.ids))]:
        details.append(f"Not samples: {', '.join(unread[:8])}{', ...' * (len(unread) > 8)}.")
    if strays:
        details.append(f"Clinical variables, and so not features: {', '.join(strays)}.")
    zeros = np.count_nonzero(view.values == 0) if name == "protein" and scale == "tpm" else 0
    if zeros:
        settings["missing"] = [*settings.get("missing", ()), "0"]
        details.append(f"Its {zeros:,} zeros are taken as not measured.")
    details += [f"{what.capitalize()}: {n:,}." for what, n in view.notes.items() if _is_loss(what)]
    if not name:  # cohorts share a view by its name, so a file's name is the last resort
        usual = VIEW_OF_SCALE.get(scale, "values")
        name = _plain(file_name.partition(".")[0]) if draft.cohort["views"] else usual
    shape = f"{len(view.samples):,} samples by {len(view.features):,} features"
    what = f"{shape}, {orientation.replace('_', ' ')}, on the scale {scale}"
    name = draft.add_view(name, {"path": where, "scale": scale} | settings, what)
    draft.said += [f"{where}: {' '.join(details)}"] * bool(details)
    draft.matrices[name] = view


def _is_loss(note: str) -> bool:
    return "left out" in note or "raised" in note


def _without_variables(view: ViewData) -> tuple[ViewData, list[str]]:
    """Scripts often put survival, age and the like beside the genes."""
    names = view.features["feature"]
    strays = outcome_features(view)
    if len(names) >= 15:
        strays += [
            name for name in names.tolist() if len(name) < 7 and name_key(name) in _COVARIATES
        ]
    if not strays or len(strays) == len(names):
        return view, []
    is_kept = ~names.isin(strays).to_numpy()
    features = view.features[is_kept].reset_index(drop=True)
    return replace(view, features=features, values=view.values[:, is_kept]), strays


def _orientation(draft: Draft, matrix: FileMatrix, where: str) -> str:
    """The side that holds the other files' ids is the samples'; failing that, the names decide."""
    known = id_keys(draft.ids)
    sides = (matrix.header, matrix.labels.iloc[:, 0])
    in_header, in_rows = (bool(known and known & id_keys(side)) for side in sides)
    if in_header != in_rows:
        return "features_in_rows" if in_header else "samples_in_rows"
    if guessed := guess_orientation(matrix):
        return guessed
    raise Question(
        f"{where}: its {len(matrix.labels):,} rows could be features or samples. "
        "Say which: --orientation features_in_rows or --orientation samples_in_rows.",
        "orientation",
        ("features_in_rows", "samples_in_rows"),
    )


def _scale(view: ViewData, name: str | None, layer: str | None, where: str) -> str:
    is_rna, file_name = name in ("mrna", "mirna"), PurePosixPath(where).name
    scale = guess_scale(view.values, where, is_rna or name == "protein")
    spread = Spread.of(view.values, where)
    if name == "copy_number" and scale == "log2" and spread.low < 0:
        return "numeric"
    if re.search(r"(?i)^(raw|read|expected|est).?counts?$|num.?reads|^unstranded", layer or ""):
        return "counts"
    if scale in ("counts", "tpm"):
        is_signal = re.search(r"(?i)intensity|signal|quantity|[tf]pk?m|normali", layer or "")
        if is_signal or (name == "protein" and spread.high > 10_000):
            return "tpm"
    if scale == "tpm" and not spread.sums_to_a_million:
        is_named = re.search(r"(?i)[tr]pm|[fr]pkm|rsem|series_matrix", file_name)
        if re.search(r"(?i)(salmon|rsem)\.merged\.gene_counts\.", file_name):  # from nf-core
            return "counts"
        if not is_named or "count" in file_name.lower():
            raise Question(
                f"{where} has large values with decimals, which could be normalised expression or "
                "intensities (--scale tpm), estimated counts (--scale counts) or other measures "
                "(--scale numeric). Say which.",
                "scale",
                ("tpm", "counts", "numeric"),
                f"{file_name}=",
            )
    if scale == "counts" and not is_rna and spread.high < 1000:
        raise Question(
            f"{where} has small whole numbers, which could be reads (--scale counts) or other "
            "measures (--scale numeric). Say which.",
            "scale",
            ("counts", "numeric"),
            f"{file_name}=",
        )
    return "numeric" if scale == "beta" and is_rna else scale


def _kind(*texts: str) -> str | None:
    found = (name for text in texts for name in _NAMES if re.search(_NAMES[name], text, re.I))
    return next(found, None)


def _plain(text: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")[:40] or "features"
    return f"{name}_view" if name in RESERVED_NAMES else name
