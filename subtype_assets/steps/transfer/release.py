"""What a release holds, gathered from a study's commit; and a release as another study's model."""

import json
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import name_key, to_number
from subtype_assets.ingest.genes import match_features
from subtype_assets.ingest.locked_features import features_of
from subtype_assets.methods.arrays import Texts
from subtype_assets.methods.transfer.model import LEAST_LOCKED, LockedModel, Platform
from subtype_assets.methods.transfer.published import PublishedClassifier
from subtype_assets.report.results import Results
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.cohort_blocks import ViewSpec
from subtype_assets.steps import tables
from subtype_assets.steps.transfer.model import CLASSIFIER_FALLBACKS, CLASSIFIER_RECOVERY
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Artefact, Manifest, digest
from subtype_assets.store.releases import unseal
from subtype_assets.store.sources import kept_files
from subtype_assets.store.step import Inputs, Result

# `rows` is left out with the paths, since a condition may name patients.
_LAYOUT = (
    "scale",
    "id",
    "decimal",
    "columns",
    "parameter",
    "value",
    "visit",
    "baseline_visit",
    "layer",
    "modality",
    "missing",
)
_LOCKED = ("model", "names", "cohorts", "within")
_OF_ONE_FILE = ("format", "name", "product", "plan")


def gather_release(manifest: Manifest, objects: Objects) -> tuple[dict[str, Any], str]:
    """A release's content but for its plan, and a hash of those parts on which a call depends.

    That of a study of a release has that release's model, and its own cohorts' platforms too.
    """
    results = Results.committed(manifest, objects)
    state = _state(results, "model", "model")
    cohorts = _cohorts(manifest, objects, results, LockedModel.from_state(state))
    if validated := results.settings["release"]:
        [source] = results.artefacts["model"].sources.values()
        theirs = unseal(kept_files(objects.layout, source)[""])
        content = {key: part for key, part in theirs.items() if key not in _OF_ONE_FILE}
        content["cohorts"] = cohorts | theirs["cohorts"]
        content["validates"] = {"release": validated, "sha256": source.checksum}
        return content, digest({key: content[key] for key in _LOCKED if key in content})
    locked = {"model": state, "names": manifest.summary["names"], "cohorts": cohorts}
    if published := _published(manifest, objects, results):
        locked["published"] = published
    if parent := manifest.parent:
        locked["within"] = {
            "node": results.settings["within"],
            "subtypes": results.summary("within")["subtypes"],
            "parent": {k: v for k, v in gather_release(parent, objects)[0].items() if k in _LOCKED},
        }
    structure = results.table("structure")
    described = {
        "noun": results.noun,
        "verdict": structure["verdict"][0] if len(structure) else None,
        "sizes": {
            row.placeholder: int(row.patients) for row in results.table("subtypes").itertuples()
        },
        "classifier": results.summary("model"),
    }
    if given := manifest.summary.get("given_names"):
        described["given_names"] = given
    return described | locked, digest(locked)


def keeps_calls(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Whether a release's content is that of an earlier one, but for cohorts that it adds."""
    if "within" in old and "within" in new:
        before, after = old["within"], new["within"]
        if keeps_calls(before["parent"], after["parent"]):
            new = new | {"within": after | {"parent": before["parent"]}}
    new = new | {"cohorts": {n: own for n, own in new["cohorts"].items() if n in old["cohorts"]}}
    return all(digest(old.get(key)) == digest(new.get(key)) for key in (*_LOCKED, "published"))


def require_anonymous(manifest: Manifest, objects: Objects) -> None:
    """Even without its centroid, a subtype is the mean of all patients less those of the others."""
    if manifest.parent:
        require_anonymous(manifest.parent, objects)
    sizes = Results.committed(manifest, objects).table("subtypes")["patients"]
    if manifest.has_letters and sizes.min() < LEAST_LOCKED:
        raise InputError(
            f'"{manifest.name}" has a subtype of under {LEAST_LOCKED} patients, whose values a '
            "release would give away. Raise its `min_subtype_size`, and run again."
        )


def build(inputs: Inputs, file: str) -> Result:
    """The released model, with the platforms that it locked under platform/COHORT."""
    release = unseal(inputs.locate(file))
    states = {f"platform/{name}": own["platform"] for name, own in release["cohorts"].items()}
    rows = [(name, json.dumps(s)) for name, s in (states | {"model": release["model"]}).items()]
    written = {tables.STATE: pd.DataFrame(rows, columns=["name", "json"])}
    for table in (CLASSIFIER_RECOVERY, CLASSIFIER_FALLBACKS):
        if inputs.has("released", table):
            written[table] = inputs.frame("released", table)
    told = {key: release[key] for key in ("names", "sizes", "noun", "verdict")}
    told |= {"given_names": release["given_names"]} if "given_names" in release else {}
    return Result(written, release["classifier"] | told)


def _cohorts(
    manifest: Manifest, objects: Objects, results: Results, model: LockedModel
) -> dict[str, dict[str, Any]]:
    """Each platform that the study brought to the model, and how its files are read."""
    patients = results.table("patients", role="discovery")
    cohorts = {}
    for cohort, role in results.table("study_cohorts")[["cohort", "role"]].to_numpy().tolist():
        readers = _readers(manifest, objects, {v.delivered: v.ids for v in model.views}, cohort)
        if role == "validation":
            platforms = {cohort: _state(results, f"assignments/{cohort}", "platform")}
        else:
            batches = sorted(set(patients.loc[patients["cohort"] == cohort, "batch"]))
            platforms = _discovery_platforms(model, cohort, batches, readers)
        for name, platform in platforms.items():
            cohorts[name] = {"role": role, "platform": platform, "views": readers}
    return cohorts


def _discovery_platforms(
    model: LockedModel, cohort: str, batches: list[str], readers: dict[str, dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """The cohort's one platform or, if its batches were corrected apart, one as COHORT:BATCH."""

    def platform(batch: str | None) -> dict[str, Any]:
        views = [view for view in model.views if view.delivered in readers]
        routes = {v.delivered: v.route(readers[v.delivered]["scale"], batch) for v in views}
        return Platform(routes).to_state()

    own = {f"{cohort}:{batch}": platform(batch) for batch in batches}
    common = platform(next(iter(batches), None))
    return {cohort: common} if all(state == common for state in own.values()) else own


def _published(manifest: Manifest, objects: Objects, results: Results) -> dict[str, Any]:
    """Each frozen published classifier, and for each cohort its reader and whose state applies.

    The first cohort is the default: that of the centres, or else one of discovery.
    """
    frozen = {}
    for name in results.under("published_calls"):
        summary = results.summary(artefact := f"published_calls/{name}")
        if not summary.get("is_frozen"):
            continue
        view, centre_on = summary["view"], summary["centre_on"]
        listed = results.table("study_cohorts").sort_values(["role", "cohort"])["cohort"]
        states, cohorts = {}, {}
        for cohort in sorted(listed, key=lambda own: own != centre_on):
            if cohort in summary["coverage"]:
                source = centre_on or cohort
                states[source] = _state(results, artefact, source)
                ids = PublishedClassifier.from_state(states[source]).ids
                reader = _readers(manifest, objects, {view: ids}, cohort)[view]
                cohorts[cohort] = {"state": source, "reader": reader}
        frozen[name] = {"view": view, "states": states, "cohorts": cohorts}
    return frozen


def _state(results: Results, artefact: str, name: str) -> dict[str, Any]:
    return json.loads(results.part(artefact, tables.STATE.name).set_index("name")["json"][name])


def _readers(
    manifest: Manifest, objects: Objects, views: dict[str, dict[str, Texts]], cohort: str
) -> dict[str, dict[str, Any]]:
    """For each of these views and ids that a cohort has, how a file like the cohort's is read."""

    def table(made: Artefact, name: str) -> pd.DataFrame:
        return objects.frame(made.tables[name].hash)

    version = manifest.edges[manifest.head][f"version/{cohort}"]
    written = table(manifest.artefacts[version], tables.DEFINITION.name)["json"][0]
    spec = CohortSpec.model_validate_json(written)
    readers = {}
    for view, ids in views.items():
        if made := manifest.artefacts.get(version.removesuffix("version") + view):
            own = spec.views[view]
            layout = own.model_dump(mode="json", exclude_defaults=True, include=set(_LAYOUT))
            readers[view] = {
                "scale": own.scale,
                "file": list(dict.fromkeys(v.path for v in spec.views.values())).index(own.path),
                "layout": layout,
                "is_table": own.is_table,
                "samples_in": made.summary.get("samples in", "rows"),
                "edits": _edits_of(own, spec),
                "aliases": _aliases(ids, table(made, tables.COHORT_FEATURES.name)),
            }
            if tables.PROBES.name in made.tables:
                readers[view]["probes"] = dict(table(made, tables.PROBES.name).to_numpy())
    return readers


def _edits_of(view: ViewSpec, spec: CohortSpec) -> dict[str, Any]:
    """The renames, groups and recodings of a view's columns. Those of others may name patients."""
    wanted = set(map(name_key, view.columns))
    wanted |= {name_key(g.column or n) for n, g in spec.group.items() if name_key(n) in wanted}

    def bears(*names: str) -> bool:
        return view.is_table and (not wanted or any(name_key(name) in wanted for name in names))

    groups = {n: g.model_dump(mode="json", exclude_defaults=True) for n, g in spec.group.items()}
    return {
        "rename": {old: new for old, new in spec.rename.items() if bears(old, new)},
        "group": {name: group for name, group in groups.items() if bears(name)},
        "recode": {
            n: c for n, c in spec.recode.items() if bears(n) and (wanted or _gives_numbers(c))
        },
    }


def _gives_numbers(codes: dict[str, str | None]) -> bool:
    """Without `columns` every column is a number, so any other recoding is of clinical data."""
    return all(code is None or to_number(code, ".") is not None for code in codes.values())


def _aliases(ids: dict[str, Texts], offered: pd.DataFrame) -> dict[str, str]:
    """The cohort's name for each feature that only its annotation matched."""
    wanted, names = features_of(ids), offered["feature"].tolist()
    annotated, bare = match_features(wanted, offered), match_features(wanted, names)
    differing = np.flatnonzero((annotated >= 0) & (annotated != bare))
    return {wanted["feature"][at]: names[annotated[at]] for at in differing}
