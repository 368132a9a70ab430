"""The nodes that apply other people's classifiers, and set their calls against the study's."""

from subtype_assets.errors import InputError, suggest
from subtype_assets.specs.published import Published
from subtype_assets.steps.graph.study import StudyGraph


def add_published(study: StudyGraph) -> None:
    for name, settings in study.spec.published.items():
        _add_calls(study, name, settings)
    if calls := study.each("published_calls"):
        cohorts = [*study.discovery, *study.validation]
        study.add(
            "published_comparison",
            "profiles.published:build_comparison",
            "One row is a published class, and the patients of one subtype who have it. Beside it: "
            "survival by class.",
            inputs=calls
            | study.own("labels", "patients")
            | study.each("assignments")
            | study.parts("endpoints", cohorts),
            params={"endpoints": study.endpoints},
        )


def _add_calls(study: StudyGraph, name: str, settings: Published) -> None:
    """They read no labels, so new labels redo only the comparison."""
    cohorts = [*study.discovery, *study.validation]
    held = sorted({view for cohort in cohorts for view in cohort.outline.scales})
    view = settings.view or study.expression_view or (held[0] if len(held) == 1 else "")
    if view not in held:
        raise InputError(
            f"`published: {name}` needs one of the cohorts' `view`. {suggest(view, held)}"
        )
    having = {cohort.name: cohort for cohort in cohorts if view in cohort.outline.scales}
    if settings.centre_on and settings.centre_on not in having:
        raise InputError(
            f'`centre_on`: the study has no cohort "{settings.centre_on}" with the view "{view}". '
            + suggest(settings.centre_on, having)
        )
    path = settings.centroids or settings.templates or ""
    study.add(
        f"published_calls/{name}",
        "profiles.published:build_calls",
        f"One row is a patient's class by the published classifier {name}.",
        inputs=study.own("patients")
        | study.each("validation_samples")
        | {f"view/{own}": cohort.key(view) for own, cohort in having.items()},
        params=settings.model_dump(include={"centre", "centre_on", "min_score"})
        | {"name": name, "view": view, "path": path}
        | {"rule": settings.rule or ("template" if settings.templates else "pearson")},
        files=study.files(path),
    )
