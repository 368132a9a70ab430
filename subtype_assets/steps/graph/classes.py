"""The nodes of a study whose groups are given by a column, and not discovered."""

from subtype_assets.errors import InputError
from subtype_assets.steps.graph import validation
from subtype_assets.steps.graph.outcome_names import UNKNOWN_ORIGIN
from subtype_assets.steps.graph.study import StudyGraph


def add_classes(study: StudyGraph) -> None:
    """The labels and their classifier. Anything may have shaped them, so they are never `blind`."""
    column = study.spec.classes
    if not column:
        raise InputError("`preset: labelled` needs `classes`: the column that holds them.")
    if study.is_outcome(column) or column.lower() == "cohort":
        raise InputError(
            f'`classes` cannot be "{column}": a classifier of an outcome or a cohort is no '
            "classifier of subtypes. If the column is neither, `rename` it in the cohort's file."
        )
    study.stage = "3_subtypes"
    labels = study.add(
        "labels",
        "subtypes.classes:build",
        "One row is a patient's given class.",
        inputs=study.own("classes"),
        marks=(UNKNOWN_ORIGIN,),
    )
    if any(map(study.is_marked, [labels, *study.prepared.values()])):
        raise InputError(
            "With `classes`, no outcome may choose the patients or the features. Remove it from "
            "`where`, and remove `cox_p` and `cox_top`."
        )
    study.add(
        "class_factors",
        "subtypes.classes:build_factors",
        "One row is a technical factor, and how closely the classes follow it.",
        inputs=study.own("labels", "factors"),
    )
    validation.add_model(study)


def add_agreement(study: StudyGraph) -> None:
    if not study.validation:
        return
    release = study.spec.release
    study.add(
        "class_agreement",
        "subtypes.classes:build_agreement",
        "One row is a validation cohort, and how well the calls match its own classes.",
        inputs={"labels": f"studies/{release}/labels" if release else study.key("labels")}
        | {f"assignments/{c.name}": study.key(f"assignments/{c.name}") for c in study.validation}
        | study.each("validation_samples")
        | study.parts("samples", study.validation)
        | study.parts("clinical", study.validation),
        params={"column": validation.model_settings(study)["classes"], "seed": study.spec.seed},
    )
