"""The nodes that lock a model, and carry it to patients outside discovery."""

from subtype_assets.errors import InputError, suggest
from subtype_assets.steps.graph.cohort import Cohort
from subtype_assets.steps.graph.study import StudyGraph

_PROCEDURE = {"learners", "ensemble", "k", "seeds", "seed", "min_subtype_size"}


def add_model(study: StudyGraph) -> None:
    """The classifier of a study's subtypes and, if an outcome shaped them, a held-out refit."""
    spec, delivered = study.spec, _delivered_views(study)
    inputs = study.prepared | study.own("labels")
    inputs |= {f"delivered/{v}": study.key(f"harmonised/{d}") for v, d in delivered.items()}
    params = {"delivered": delivered, "classifier": spec.classifier.model_dump(exclude={"views"})}
    study.add(
        "model",
        "model:build",
        "The locked model. One row is how well its classifier reproduces the labels.",
        inputs=inputs,
        params=params | {"seed": spec.seed},
    )
    if study.is_marked(study.key("labels")) and study.discovery_endpoints:
        settings = spec.model_dump(include=_PROCEDURE)
        settings["learners"] = {n: s for n, s in spec.learners.items() if "labels" not in s}
        inputs = inputs | study.own("patients", "guide") | study.parts("endpoints")
        study.add(
            "held_out",
            "held_out:build",
            "One row is a patient whom a refit of the whole procedure never saw, with its call.",
            inputs=inputs | _other_arm_views(study),
            params=params | {"settings": settings, "endpoint": study.discovery_endpoints[0]},
        )


def add_validation(study: StudyGraph) -> None:
    if not study.own("model"):
        return
    if views := _other_arm_views(study):
        study.add(
            "assignments/other_arms",
            "assignments:build_other_arms",
            "One row is the locked model's call for a patient in an arm that discovery left out.",
            inputs=study.own("model", "patients") | views,
        )
    for cohort in study.validation:
        _add_assignments(study, cohort)


def _add_assignments(study: StudyGraph, cohort: Cohort) -> None:
    spec, name = study.spec, cohort.name
    views = {view: cohort.key(view) for view in study.views if view in cohort.outline.scales}
    views = {f"view/{view}/{name}": key for view, key in views.items()}
    parts = ["samples", "clinical", *(["mutations"] if spec.reference else [])]
    samples = study.add(
        f"validation_samples/{name}",
        "validation_patients:build",
        "One row is a sample that stands for a patient. Every other is listed, with the reason.",
        inputs=study.own("patients")
        | views
        | {alias: key for part in parts for alias, key in study.parts(part, [cohort]).items()},
        params={
            "cohort": name,
            "origin": cohort.origin,
            "reference": spec.reference,
            "guide": spec.guide,
            "complete_cases": spec.questionnaire.complete_cases,
        },
        is_gate=True,
    )
    origin = {} if spec.signature else study.sources | study.own("labels", "patients", "guide")
    study.add(
        f"assignments/{name}",
        "assignments:build",
        "One row is the locked model's call for a patient. Beside it: the cohort's calibration.",
        inputs={"samples": samples} | study.own("model") | origin | views,
        params={"cohort": name, "seed": spec.seed},
    )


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


def _other_arm_views(study: StudyGraph) -> dict[str, str]:
    """Inputs named view/VIEW/COHORT, if `where` may have left an arm of a trial out."""
    if not (study.spec.where and any(cohort.outline.treatment for cohort in study.discovery)):
        return {}
    return {f"view/{a}": key for view in study.views for a, key in study.parts(view).items()}
