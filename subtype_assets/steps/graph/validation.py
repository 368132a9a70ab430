"""The nodes that lock a model, and carry it to patients outside discovery."""

from dataclasses import dataclass, replace
from typing import Any

from subtype_assets.audit.people.id_spaces import declared_space
from subtype_assets.audit.people.removals import removed_from
from subtype_assets.errors import InputError, suggest
from subtype_assets.steps.graph.cohort import Cohort
from subtype_assets.steps.graph.outcome_names import is_outcome_name
from subtype_assets.steps.graph.profiles import add_clustered
from subtype_assets.steps.graph.study import StudyGraph
from subtype_assets.store import history
from subtype_assets.store.records import Manifest
from subtype_assets.store.releases import locate_release

PROCEDURE_KEYS = {"learners", "ensemble", "k", "seeds", "seed", "min_subtype_size"}
_TRAINING = ("patients", "guide")
_RESERVED = ("discovery", "pooled", "other_arms")


@dataclass(frozen=True)
class _Discovery:
    """The study that made the model: this one, or a released one as it then was.

    `keys` are of its artefacts by name, and `training` the inputs that a calibration needs.
    `delivered` are its cohorts' views, by VIEW/COHORT.
    """

    keys: dict[str, str]
    training: dict[str, str]
    views: list[str]
    delivered: dict[str, str]


def add_model(study: StudyGraph) -> None:
    """The classifier of a study's subtypes and, if an outcome shaped them, a held-out refit."""
    spec, delivered = study.spec, _delivered_views(study)
    inputs = study.prepared | study.own("labels")
    inputs |= {f"delivered/{v}": study.key(f"harmonised/{d}") for v, d in delivered.items()}
    params = {"delivered": delivered, "classifier": spec.classifier.model_dump(exclude={"views"})}
    study.add(
        "model",
        "transfer.model:build",
        "The locked model. One row is how well its classifier reproduces the labels.",
        inputs=inputs,
        params=params | {"seed": spec.seed},
    )
    if study.is_marked(study.key("labels")) and (held := study.held_by(study.discovery)):
        settings = spec.model_dump(include=PROCEDURE_KEYS)
        settings["learners"] = {n: s for n, s in spec.learners.items() if "labels" not in s}
        inputs = inputs | study.own("patients", "guide") | study.parts("endpoints")
        inputs |= study.own("factors") if spec.preset == "tree" else {}
        study.add(
            "held_out",
            "outcomes.held_out:build",
            "One row is a patient whom a refit of the whole procedure never saw, with its call.",
            inputs=inputs | other_arm_views(study),
            params=params
            | {"settings": settings, "endpoint": (study.discovery_endpoints or held)[0]},
        )


def add_validation(study: StudyGraph, is_calibrated: bool) -> None:
    """Calls for the other arms and for each validation cohort, and what became of those called."""
    discovery = _add_release(study) if study.spec.release else _own_discovery(study)
    if not is_calibrated:
        discovery = replace(discovery, training={})
    if views := other_arm_views(study):
        study.add(
            "assignments/other_arms",
            "transfer.assignments:build_other_arms",
            "One row is the locked model's call for a patient in an arm that discovery left out.",
            inputs=study.own("model", "patients") | views,
        )
    for name in study.spec.case_mix:
        if name not in study.catalogue.files:
            raise InputError(
                f'`case_mix` names no cohort "{name}". {suggest(name, study.catalogue.files)}'
            )
    if not study.validation:
        if not study.awaited:
            study.skipped["Validation"] = "It needs `validation` cohorts in the study."
        return
    for cohort in study.validation:
        if cohort.name in _RESERVED:
            raise InputError(f'a validation cohort cannot be called "{cohort.name}". Rename it.')
        _add_assignments(study, cohort, discovery)
        _add_outcomes(study, cohort, discovery)
    study.add(
        "pooled",
        "outcomes.pooled:build",
        "One row is a test of survival by subtype, in one validation cohort or in all together.",
        inputs=study.own("model")
        | study.each("validation")
        | study.parts("endpoints", study.validation),
        params={"endpoints": study.all_endpoints, "seed": study.spec.seed},
    )


def model_settings(study: StudyGraph) -> dict[str, Any]:
    """The settings of the study that makes the model: this one, or the one behind `release`."""
    if not study.spec.release:
        return study.spec.model_dump(mode="json")
    released = _released(study)
    return released.artefacts[released.head].params["definition"]


def _released(study: StudyGraph) -> Manifest:
    return history.released(study.catalogue.ledger, str(study.spec.release)).commit


def _own_discovery(study: StudyGraph) -> _Discovery:
    training = study.sources | study.own(*_TRAINING)
    delivered = {alias: key for view in study.views for alias, key in study.parts(view).items()}
    keys = study.own("patients", "labels", "variables")
    return _Discovery(keys, training, study.views, delivered)


def _add_release(study: StudyGraph) -> _Discovery:
    """The `model` node of a study that validates a release, and that release's own artefacts."""
    catalogue, name = study.catalogue, str(study.spec.release)
    if within := model_settings(study).get("within"):
        raise InputError(
            f"{name} holds only for patients of {within}, and a study of a release cannot pick "
            "them out. Use `subtype classify`, which does, or `validation` in both studies."
        )
    entry, path = locate_release(catalogue.layout, catalogue.ledger, name)
    manifest = _released(study)
    catalogue.graph.pin(manifest, f"studies/{name}")
    start = f"{manifest.scope}/"
    pinned = {key: f"studies/{name}/{key.removeprefix(start)}" for key in manifest.own}
    keys = {key.removeprefix(start): pin for key, pin in pinned.items()}
    keys["publish"] = pinned[manifest.head]
    study.add(
        "model",
        "transfer.release:build",
        "The released model. One row is how well its classifier reproduced discovery's labels.",
        inputs={"released": keys["model"]},
        params={"file": entry["file"]},
        files={entry["file"]: path},
    )
    sources = manifest.edges[f"{start}model"].items()
    training = {alias: pinned[key] for alias, key in sources if alias.startswith("harmonised/")}
    add_clustered(study, training | {"variables": keys["variables"]})
    training |= {artefact: keys[artefact] for artefact in _TRAINING if artefact in keys}
    if withdrawn := _withdrawn_since(study, manifest):
        # `patients` keeps them under its own key, as they still cannot validate the model.
        training = {a: _without(study, a, key, withdrawn) for a, key in training.items()}
        keys |= {a: _without(study, a, keys[a], withdrawn) for a in ("labels", "variables")}
    views = [key.split("/")[1] for key in keys if key.startswith("harmonised/")]
    return _Discovery(keys, training, views, _pin_delivered(study, manifest))


def _withdrawn_since(study: StudyGraph, released: Manifest) -> dict[str, list[str]]:
    ledger = study.catalogue.ledger
    found: dict[str, list[str]] = {}
    for cohort, role in released.artefacts[released.head].params["roles"].items():
        space = declared_space(ledger, cohort)
        now = removed_from(ledger, cohort, space).withdrawn
        then = removed_from(ledger, cohort, space, released.number).withdrawn
        found |= {cohort: now} if role == "discovery" and now != then else {}
    return found


def _without(study: StudyGraph, name: str, key: str, withdrawn: dict[str, list[str]]) -> str:
    return study.add(
        f"released/{name}",
        "removed:without_withdrawn",
        "One row is a row of the released study, whose patient has not withdrawn since.",
        inputs={"released": key},
        params={"withdrawn": withdrawn},
    )


def _pin_delivered(study: StudyGraph, released: Manifest) -> dict[str, str]:
    """The views of the release's discovery cohorts, in the versions that it used."""
    catalogue, delivered = study.catalogue, {}
    for alias in released.edges[f"{released.scope}/patients"]:
        if alias.startswith("view/"):
            _, view, cohort = alias.split("/")
            made = released.artefacts[released.edges[released.head][f"version/{cohort}"]]
            version = made.summary["version"]
            scope = f"cohorts/{cohort}@{version}"
            catalogue.graph.pin(history.cohort_version(catalogue.ledger, cohort, version), scope)
            delivered[f"{view}/{cohort}"] = f"{scope}/{view}"
    return delivered


def _add_assignments(study: StudyGraph, cohort: Cohort, discovery: _Discovery) -> None:
    spec, name = study.spec, cohort.name
    held = [view for view in discovery.views if view in cohort.outline.scales]
    views = {f"view/{view}/{name}": cohort.key(view) for view in held}
    inputs = {"patients": discovery.keys["patients"]} | views | _variables(study, cohort)
    inputs |= {f"discovery/{alias}": key for alias, key in discovery.delivered.items()}
    if study.parent:
        inputs["within"] = study.key(f"within/{name}")
    if spec.reference or spec.release:
        inputs |= study.parts("mutations", [cohort])
    params: dict[str, Any] = {"cohort": name, "origin": cohort.origin}
    if spec.release:
        inputs["released"] = discovery.keys["publish"]
    else:
        params |= {"reference": spec.reference, "guide": spec.guide}
        params["complete_cases"] = spec.questionnaire.complete_cases
    samples = study.add(
        f"validation_samples/{name}",
        "transfer.validation_patients:build_as_released"
        if spec.release
        else "transfer.validation_patients:build",
        "One row is a sample that stands for a patient. Every other is listed, with the reason.",
        inputs=inputs,
        reads_notes=bool(spec.release),
        params=params,
        builds_first=True,
    )
    study.add(
        f"assignments/{name}",
        "transfer.assignments:build",
        "One row is the locked model's call for a patient. Beside it: the cohort's calibration.",
        inputs={"samples": samples, "labels": discovery.keys["labels"]}
        | study.own("model")
        | discovery.training
        | views,
        params={"cohort": name, "seed": spec.seed}
        | {"case_mix": _case_mix(study, name) if discovery.training else None},
    )


def _case_mix(study: StudyGraph, cohort: str) -> str | dict[str, float] | None:
    """As declared, with the model's own words for the release's letters."""
    declared = study.spec.case_mix.get(cohort)
    if not isinstance(declared, dict):
        return declared
    groups = {letter: group for group, letter in _released(study).summary["names"].items()}
    for letter in declared.keys() - groups.keys():
        raise InputError(f'`case_mix` names no subtype "{letter}". {suggest(letter, groups)}')
    return {groups[letter]: share for letter, share in declared.items()}


def _add_outcomes(study: StudyGraph, cohort: Cohort, discovery: _Discovery) -> None:
    name = cohort.name
    inputs = {
        "assignments": study.key(f"assignments/{name}"),
        "samples": study.key(f"validation_samples/{name}"),
    }
    inputs |= {artefact: discovery.keys[artefact] for artefact in ("labels", "variables")}
    inputs |= (
        study.own("model", "clustered")
        | _variables(study, cohort)
        | study.parts("endpoints", [cohort])
    )
    outcomes = cohort.outline.outcome_columns
    study.add(
        f"validation/{name}",
        "outcomes.validation:build",
        "One row is a hazard ratio between assigned subtypes. Beside it: their clinical profile.",
        inputs=inputs,
        params={
            "cohort": name,
            "endpoints": study.held_by([cohort]),
            "covariates": [c for c in study.spec.covariates if not is_outcome_name(c, outcomes)],
            "seed": study.spec.seed,
        },
    )


def _variables(study: StudyGraph, cohort: Cohort) -> dict[str, str]:
    return study.parts("samples", [cohort]) | study.parts("clinical", [cohort])


def _delivered_views(study: StudyGraph) -> dict[str, str]:
    """For each clustered view that the classifier may read, the cohorts' view behind it."""
    harmonised = {study.key(f"harmonised/{view}"): view for view in study.views}
    inputs = {node.key: node.inputs for node in study.nodes}
    delivered = {}
    for alias, key in study.sources.items():
        source = next(k for k in (key, *inputs[key].values()) if k in harmonised)
        delivered[alias.split("/")[1]] = harmonised[source]
    wanted = study.spec.classifier.views or list(delivered)
    for view in wanted:
        if view not in delivered:
            raise InputError(
                f'`classifier` names the view "{view}", which the study does not cluster. '
                + suggest(view, delivered)
            )
    return {view: delivered[view] for view in sorted(wanted)}


def other_arm_views(study: StudyGraph) -> dict[str, str]:
    """Inputs named view/VIEW/COHORT, if `where` may have left an arm of a trial out."""
    if not (study.spec.where and any(cohort.outline.treatment for cohort in study.discovery)):
        return {}
    return {f"view/{a}": key for view in study.views for a, key in study.parts(view).items()}
