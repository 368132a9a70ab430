"""The nodes that restrict a study to one node of another study, its parent."""

from subtype_assets.errors import InputError
from subtype_assets.steps.graph.cohort import Cohort
from subtype_assets.steps.graph.study import StudyGraph


def add_members(study: StudyGraph) -> None:
    """`within` for discovery, and within/COHORT for each validation cohort."""
    if not (parent := study.parent):
        return
    if not parent.discovery:
        raise InputError(
            f'`within` names "{parent.name}", which validates a release and has no groups of its '
            "own. Name the study that was released."
        )
    study.stage = "1_data"
    for cohort in study.discovery:
        _require_among(cohort, parent.discovery, "discovery", parent.name)
    _add(study, parent, "within", "One row is a patient of the node that `within` names.", {})
    for cohort in study.validation:
        _require_among(cohort, parent.validation, "validation", parent.name)
        description = "One row is a patient whom the parent study's model calls into the node."
        calls = {"assignments": parent.key(f"assignments/{cohort.name}")}
        _add(study, parent, f"within/{cohort.name}", description, calls)


def _add(
    study: StudyGraph, parent: StudyGraph, artefact: str, description: str, calls: dict[str, str]
) -> None:
    """Only the letters come from what is published, since the rest of that has seen outcomes."""
    published = study.catalogue.graph.head(f"studies/{parent.name}")
    study.add(
        artefact,
        "data.within:build",
        description,
        inputs={"labels": parent.key("labels"), "letters": published} | calls,
        narrowed={published: "subtypes"},
        params={"within": study.spec.within},
        builds_first=True,
    )


def _require_among(cohort: Cohort, theirs: list[Cohort], role: str, parent: str) -> None:
    if cohort not in theirs:
        written = cohort.scope.removeprefix("cohorts/")
        raise InputError(
            f'only "{parent}" can tell who of "{written}" is in the node that `within` names. Add '
            f"the cohort to that study's `{role}`, or remove it from this one's."
        )
