"""The nodes that find groups again with one thing changed, and that test any method's groups."""

from typing import Any

from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.registry import make
from subtype_assets.steps.graph.cohort import Cohort
from subtype_assets.steps.graph.study import StudyGraph
from subtype_assets.steps.graph.validation import PROCEDURE_KEYS


def add_reruns(study: StudyGraph) -> None:
    spec, asked = study.spec, study.spec.reruns
    if asked.views and len(study.sources) > 1:
        _add(study, "views", "some of the views")
    if asked.learners and len(spec.learners) > 1:
        _add(study, "learners", "some of the learners")
    if asked.seeds:
        _add(study, "seeds", "another seed", count=asked.seeds)
    if asked.settings and spec.learners:
        _check_settings(study)
        _add(study, "settings", "one setting changed", tried=asked.settings)
    if asked.columns:
        if outcomes := [name for name in asked.columns if study.is_outcome(name)]:
            raise InputError(
                f'"{outcomes[0]}" is an outcome, so its clusters cannot be tested against one. '
                "Remove it from `reruns: columns`; if it is no outcome, `rename` it."
            )
        description = "One row is a patient's clinical columns that are clustered for comparison."
        study.add_columns("rerun_columns", asked.columns, description)
        _add(study, "columns", "clinical columns alone")


def add_cohort_reruns(study: StudyGraph) -> None:
    if not (study.spec.reruns.cohorts and study.spec.learners and study.discovery):
        return
    for cohort in study.validation:
        artefact = f"reruns/cohort/{cohort.name}"
        study.add(
            artefact,
            "subtypes.reruns:in_cohort",
            "One row is a method, run afresh in a validation cohort.",
            inputs=study.as_called(cohort) | study.each("prepared"),
            params={
                "cohort": cohort.name,
                "procedure": study.spec.model_dump(include=PROCEDURE_KEYS),
            },
        )
        add_method_outcomes(study, artefact, f"rerun_outcomes/cohort/{cohort.name}", cohort)


def add_method_outcomes(
    study: StudyGraph, methods: str, artefact: str, cohort: Cohort | None = None
) -> None:
    """Tests of the partitions in the artefact `methods`: in discovery, or else in `cohort`."""
    cohorts, is_whole = [cohort] if cohort else study.discovery, study.spec.profiles.method_outcomes
    endpoints = [e for e in study.endpoints if any(e in c.outline.endpoints for c in cohorts)]
    responses = [e for e in study.responses if any(e in c.outline.responses for c in cohorts)]
    if not (endpoints or (responses and is_whole)):
        return
    if not cohort and study.is_marked(study.key("labels")):
        study.skipped["Survival by method"] = (
            "An outcome shaped the features, so each method's test in discovery would be too "
            "optimistic. It needs a study in which none does."
        )
        return
    study.add(
        artefact,
        "outcomes.by_method:build",
        "One row is an exploratory test of an outcome by one method's clusters.",
        inputs={"methods": study.key(methods)}
        | ({} if cohort else study.own("patients"))
        | study.parts("endpoints", cohorts),
        params={
            "cohort": cohort.name if cohort else "discovery",
            "endpoints": [*endpoints, *responses] if is_whole else endpoints[:1],
            "has_curves": is_whole,
            "seed": study.spec.seed,
        },
    )


def _add(study: StudyGraph, kind: str, change: str, **params: Any) -> None:
    """Only a second node reads follow-up, so that new follow-up reruns nothing."""
    inputs = study.prepared | study.each("base_partitions")
    inputs |= study.own("labels", "guide", "compare_with", "rerun_columns")
    study.add(
        f"reruns/{kind}",
        f"subtypes.reruns:by_{kind}",
        f"One row is a partition of the study's patients, with {change}.",
        inputs=inputs | ({} if study.spec.learners else study.own("factors")),
        params=params | {"procedure": study.spec.model_dump(include=PROCEDURE_KEYS)},
    )
    add_method_outcomes(study, f"reruns/{kind}", f"rerun_outcomes/{kind}")


def _check_settings(study: StudyGraph) -> None:
    used = {n: own for n, own in study.spec.learners.items() if "labels" not in own}
    used |= study.spec.ensemble
    for name, tried in study.spec.reruns.settings.items():
        if name not in used:
            raise InputError(
                f'`reruns: settings` names "{name}", which the study does not run. '
                + suggest(name, used)
            )
        own = dict(used[name])
        method = own.pop("method", name)
        for key, values in tried.items() if study.checks_methods else ():
            for value in values:
                make(method, own | {key: value})
