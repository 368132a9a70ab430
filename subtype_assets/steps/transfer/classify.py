"""Calling the patients of a file with a release alone. It imports little, so as to start fast."""

import shlex
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError, suggest
from subtype_assets.ingest.columns import Reading
from subtype_assets.ingest.files import open_path
from subtype_assets.ingest.genes import match_features, require_overlap
from subtype_assets.ingest.locked_features import features_of, in_columns
from subtype_assets.ingest.matrix_files import open_matrix
from subtype_assets.ingest.scales import Spread
from subtype_assets.ingest.views import ViewData, by_gene, orient, tidy
from subtype_assets.methods.arrays import Bools, Floats, Texts
from subtype_assets.methods.transfer.caller import NO_CALIBRATION
from subtype_assets.methods.transfer.model import LockedModel, Platform, spread

Files = str | Path | Mapping[str, str | Path]


def classify(
    release: dict[str, Any], files: Files, like: str | None, published: str | None = None
) -> pd.DataFrame:
    """A row for each sample: patient, subtype, confidence, coverage, reason, any score or p-value.

    A study `within` a node calls only those whom its parent's model first calls into that node.
    """
    if published:
        table = _published_calls(release, published, files, like)
    else:
        table = (_nested_calls if "within" in release else _calls)(release, files, like)
    while within := release.get("within"):
        if not within["subtypes"]:
            raise InputError(
                f"{within['node']} lies below the subtypes that its study's model calls, so no "
                "new patient can be placed in it. Give that study a `k` that makes it a subtype."
            )
        release = within["parent"]
        above = _nested_calls(release, files, like).set_index("patient")
        above = above.reindex(table["patient"]).reset_index()
        is_barred = ~above["subtype"].isin(within["subtypes"])
        otherwise = np.where(above["subtype"].isna(), "low_coverage", "outside_node")
        table.loc[is_barred, table.columns.difference(["patient", "coverage"])] = None
        table.loc[is_barred, "reason"] = above["reason"].where(above["reason"].notna(), otherwise)
    return table


def _nested_calls(release: dict[str, Any], files: Files, like: str | None) -> pd.DataFrame:
    """Each of several nested models has its own views, and may not have corrected for batch."""
    if like and like not in release["cohorts"]:
        like = like.partition(":")[0]
    if isinstance(files, Mapping):
        views = _cohort(release["cohorts"], like)["views"]
        files = {view: path for view, path in files.items() if view in views}
    return _calls(release, files, like)


def _calls(release: dict[str, Any], files: Files, like: str | None) -> pd.DataFrame:
    model = LockedModel.from_state(release["model"])
    cohort = _cohort(release["cohorts"], like)
    platform, readers = Platform.from_state(cohort["platform"]), cohort["views"]
    if not platform.routes:
        raise InputError(f'The model could not read the cohort "{like}", nor any file like it.')
    paths = _paths(files, {view: readers[view] for view in platform.routes})
    views = {view.delivered: view for view in model.views if view.delivered in paths}
    read = {name: _read(view.ids, readers[name], paths[name]) for name, view in views.items()}
    patients = pd.Index(sorted({sample for samples, _, _ in read.values() for sample in samples}))
    delivered, is_on_scale = {}, np.ones(len(patients), dtype=bool)
    for name, (samples, values, fits) in read.items():
        present = patients.isin(samples)
        delivered[name] = spread(np.where(fits[:, None], values, np.nan), present)
        is_on_scale[present] &= fits
    calls = model.decide(model.features(len(patients), delivered, platform), platform)
    names = np.array([*(release["names"].get(name, name) for name in model.names), None])
    table = pd.DataFrame(
        {
            "patient": patients,
            "subtype": names[calls.labels],
            "confidence": calls.confidence,
            "coverage": calls.coverage,
            "reason": [reason or None for reason in calls.reasons.tolist()],
        }
        | ({} if calls.scores is None else {"risk_score": calls.scores})
        | ({} if calls.p_values is None else {"p_value": calls.p_values})
    )
    if given := release.get("given_names"):
        table["name"] = table["subtype"].map(given)
    return _without_off_scale(table, is_on_scale)


def _published_calls(
    release: dict[str, Any], name: str, files: Files, like: str | None
) -> pd.DataFrame:
    from subtype_assets.methods.transfer.published import PublishedClassifier

    if name not in (held := release.get("published", {})):
        raise InputError(
            f'The release holds no published classifier "{name}". '
            + (f"{suggest(name, held)} " if held else "")
            + "It holds only those whose calls do not depend on the other patients: give it "
            "`centre_on` in the study, run, and release again."
        )
    view, states, cohorts = (held[name][key] for key in ("view", "states", "cohorts"))
    cohort = like.partition(":")[0] if like else next(iter(cohorts))
    if cohort not in cohorts:
        raise InputError(f'"{name}" was not applied to "{cohort}". {suggest(cohort, cohorts)}')
    classifier = PublishedClassifier.from_state(states[cohorts[cohort]["state"]])
    if isinstance(files, Mapping):
        files = {own: path for own, path in files.items() if own == view}
    reader = cohorts[cohort]["reader"]
    samples, values, fits = _read(classifier.ids, reader, _paths(files, {view: reader})[view])
    calls = classifier.call(np.where(fits[:, None], values, np.nan))
    table = pd.DataFrame(
        {
            "patient": samples,
            "subtype": calls.classes,
            "score": calls.scores,
            "coverage": calls.is_measured.mean(axis=1),
            "reason": calls.reasons,
        }
        | ({"p_value": calls.p_values} if classifier.rule == "template" else {})
    )
    return _without_off_scale(table, fits)


def _without_off_scale(table: pd.DataFrame, is_on_scale: Bools) -> pd.DataFrame:
    table.loc[~is_on_scale, table.columns[1:]] = np.nan
    table.loc[~is_on_scale, "reason"] = NO_CALIBRATION
    return table


def _cohort(cohorts: dict[str, Any], like: str | None) -> dict[str, Any]:
    if like:
        if like not in cohorts:
            if batches := [name for name in cohorts if name.startswith(f"{like}:")]:
                raise InputError(f'"{like}" was corrected for batch. {_which(batches)}')
            raise InputError(
                f'The release has no calibration for "{like}". {suggest(like, cohorts)} For a new '
                "platform, add a cohort of it to the study's `validation`, run, and release again."
            )
        return cohorts[like]
    discovery = {name: own for name, own in cohorts.items() if own["role"] == "discovery"}
    first = max(discovery.values(), key=lambda own: len(own["views"]))
    routes = Platform.from_state(first["platform"]).routes
    for own in discovery.values():
        if not Platform.from_state(own["platform"]).routes.items() <= routes.items():
            raise InputError(
                f"Discovery differs in scale or was corrected for batch. {_which(discovery)}"
            )
    return first


def _which(names: Iterable[str]) -> str:
    return f"Say which the file is like: --like {' or --like '.join(map(shlex.quote, names))}."


def _paths(files: Files, readers: dict[str, Any]) -> dict[str, Path]:
    """One file serves several views if the cohort's did. A view may be left out."""
    if isinstance(files, Mapping) and files and files.keys() <= readers.keys():
        return {view: Path(path) for view, path in files.items()}
    if not isinstance(files, Mapping) and len({own["file"] for own in readers.values()}) == 1:
        return dict.fromkeys(readers, Path(files))
    needed = " ".join(f"{view}=FILE" for view in readers)
    raise InputError(f"Name the view of each file, and leave out any that you lack: {needed}.")


def _read(ids: dict[str, Texts], reader: dict[str, Any], path: Path) -> tuple[Any, Floats, Bools]:
    """Samples, their values in the model's columns, and which of them can be on its scale."""
    if not path.exists():
        raise InputError(f'The file "{path}" does not exist. Correct the path.')
    wanted = features_of(ids)
    if aliases := reader["aliases"]:
        wanted["feature"] = [aliases.get(name, name) for name in wanted["feature"]]
    data = _read_table(reader, path) if reader["is_table"] else _read_matrix(reader, path, wanted)
    if probes := reader.get("probes"):
        names = data.features["feature"]
        if names.isin(probes).sum() > (match_features(wanted, data.features) >= 0).sum():
            data = by_gene(data, pd.Series(probes))
    fits = np.array([_is_on_scale(row, reader["scale"], path.name) for row in data.values])
    if reader["scale"] == "qlq_items":
        from subtype_assets.ingest.questionnaire import score_view

        data = score_view(data, path.name)[0]
    values = in_columns(wanted, data.features, data.values, reader["scale"])
    if np.isnan(values).all():
        found = match_features(wanted, data.features)
        require_overlap(wanted, data.features, found, "the model", path.name)
    return data.samples, values, fits


def _read_matrix(reader: dict[str, Any], path: Path, wanted: pd.DataFrame) -> ViewData:
    """The side that names the model's features holds the features; else, as in the cohort."""
    reading = Reading.of(reader["layout"] | {"sheet": None})
    matrix = open_matrix(open_path(path, path.name), reader["scale"], reading)
    sides = [
        [str(name).partition(".")[0] for name in names[:: 1 + len(names) // 500]]
        for names in (matrix.labels.iloc[:, 0].tolist(), matrix.header)
    ]
    known = set(chain(*sides)).intersection(
        chain(
            *(wanted[kind].tolist() for kind in ("feature", "symbol", "ensembl")),
            reader.get("probes", ()),
        )
    )
    in_rows, in_header = (sum(name in known for name in side) for side in sides)
    is_in_rows = in_rows > in_header if in_rows != in_header else reader["samples_in"] == "columns"
    orientation = matrix.orientation or ("features_in_rows" if is_in_rows else "samples_in_rows")
    return tidy(orient(matrix, orientation, reader["scale"]), path.name)


def _read_table(reader: dict[str, Any], path: Path) -> ViewData:
    from subtype_assets.ingest.view_files import read_table_view
    from subtype_assets.specs.cohort import CohortSpec

    views = {"view": reader["layout"] | {"path": path.name}}
    spec = CohortSpec.model_validate({"views": views} | reader["edits"])
    return read_table_view(spec, spec.views["view"], lambda _: path)


def _is_on_scale(row: Floats, scale: str, where: str) -> bool:
    """Judged for each sample alone, so that its company cannot matter."""
    return bool(np.isnan(row).all()) or Spread.of(row[None], where).allows(scale)
