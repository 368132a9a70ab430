"""The nodes of a gene-pair signature."""

from typing import Any

from subtype_assets.errors import InputError
from subtype_assets.specs.signature import SignatureSpec
from subtype_assets.steps.graph.outcome_names import is_outcome_name
from subtype_assets.steps.graph.study import StudyGraph
from subtype_assets.steps.graph.validation import model_settings, other_arm_views

_MOST_GENES = 500
_FOR_LEARNERS = ("cox_p", "cox_top", "standardise", "variance_share")


def add_signature(study: StudyGraph) -> None:
    """Candidate genes, the signature with its risk groups and model, and what it is worth."""
    spec, settings, view = study.spec, study.spec.signature, study.expression_view
    assert settings
    if not view:
        raise InputError(
            "a signature needs a view of gene expression, with the scale counts, tpm or log2."
        )
    endpoint = study.primary_endpoint("A signature")
    study.stage = "2_signature"
    _add_candidates(study, settings, view)
    _add_clinical(study, settings)
    inputs = study.own(f"harmonised/{view}", "candidates", "patients") | study.parts("endpoints")
    params = {"view": view, "endpoint": endpoint, "seed": spec.seed}
    params |= {"procedure": _procedure(settings)}
    study.add(
        "labels",
        "signature.fit:build",
        "One row is a patient's risk group. Beside it: the scores, and the signature's pairs.",
        inputs=inputs,
        params=params,
    )
    study.add(
        "model",
        "signature.fit:build_model",
        "The locked model: how values are normalised, the pairs and the cut-off.",
        inputs=study.own(f"harmonised/{view}", "labels"),
        params={"view": view},
    )
    inputs = inputs | study.own("signature_clinical")
    params = params | {"horizons": settings.horizon_days}
    study.add(
        "held_out",
        "signature.held_out:build",
        "One row is a held-out patient's risk group. Beside it: cross-validated performance.",
        inputs=inputs | other_arm_views(study),
        params=params | {"repeats": settings.repeats},
    )
    study.add(
        "apparent",
        "signature.apparent:build",
        "One row is a figure on the patients who shaped the signature. Beside it: the same for "
        "shuffled outcomes, and the nomogram.",
        inputs=inputs | study.own("labels"),
        params=params | {"shuffles": settings.shuffles},
    )


def add_descriptions(study: StudyGraph) -> None:
    """The candidate genes in tumours and references, and the score beside clinical variables."""
    settings, view = study.spec.signature, study.expression_view
    assert settings
    study.add(
        "candidate_heat_map",
        "signature.candidates:build_heat_map",
        "One row is a leading candidate gene in one tumour or reference sample.",
        inputs=study.own(f"harmonised/{view}", "candidates"),
        params={"view": view},
    )
    columns = study.own("signature_clinical", "covariates", "variables")
    study.add(
        "score_ratios",
        "signature.clinical:build",
        "One row is a hazard ratio of the risk score or of a clinical column. Beside it: each "
        "column's ROC curve, and the score in each of its levels.",
        inputs=study.own("labels", "held_out", "patients") | columns | study.parts("endpoints"),
        params={"endpoint": study.primary_endpoint("A signature"), "seed": study.spec.seed}
        | {"horizons": settings.horizon_days},
    )


def add_validation(study: StudyGraph) -> None:
    """The risk score in each validation cohort."""
    settings = SignatureSpec.model_validate(model_settings(study)["signature"])
    for cohort in study.validation:
        name, outcomes = cohort.name, cohort.outline.outcome_columns
        inputs = study.own("model", f"assignments/{name}", f"validation_samples/{name}")
        for part in ("samples", "clinical", "endpoints"):
            inputs |= study.parts(part, [cohort])
        study.add(
            f"signature_in/{name}",
            "signature.external:build",
            "One row is how well the risk score ranks outcomes in this validation cohort.",
            inputs=inputs,
            params={
                "cohort": name,
                "endpoints": [e for e in study.endpoints if e in cohort.outline.endpoints],
                "horizons": settings.horizon_days,
                "columns": ["stage"] if settings.clinical is None else settings.clinical,
                "covariates": [
                    c for c in study.spec.covariates if not is_outcome_name(c, outcomes)
                ],
                "seed": study.spec.seed,
            },
        )


def _procedure(settings: SignatureSpec) -> dict[str, Any]:
    chosen = settings.model_dump(include={"selection", "min_prevalence", "max_p", "max_pairs"})
    is_youden = settings.cut_off == "youden"
    return chosen | {"youden_horizon": settings.horizon_days[-1] if is_youden else None}


def _add_candidates(study: StudyGraph, settings: SignatureSpec, view: str) -> None:
    rule = study.spec.features.of(view)
    for key in _FOR_LEARNERS:
        if getattr(rule, key):
            raise InputError(
                f"`features: {key}` does not apply to a signature, which compares unscaled genes "
                "and screens their pairs itself. Remove it."
            )
    study.add(
        "candidates",
        "signature.candidates:build",
        "One row is a gene, tumour against reference, and whether it is paired.",
        inputs=study.own(f"harmonised/{view}") | (study.measured(view) if rule.measured_in else {}),
        params={"view": view, "genes": rule.genes, "most": rule.most_variable or _MOST_GENES}
        | settings.model_dump(include={"max_fdr", "min_log2_fold_change"}),
        files=study.files(rule.genes) if isinstance(rule.genes, str) else {},
        builds_first=True,
    )


def _add_clinical(study: StudyGraph, settings: SignatureSpec) -> None:
    description = "One row is a patient's clinical columns that the signature should improve on."
    if outcomes := [name for name in settings.clinical or [] if study.is_outcome(name)]:
        raise InputError(
            f'"{outcomes[0]}" is an outcome, so it cannot predict one. Remove it from '
            "`signature: clinical`; if it is no outcome, `rename` it."
        )
    if settings.clinical:
        study.add_columns("signature_clinical", settings.clinical, description)
    elif settings.clinical is None:
        inputs = study.own("patients") | study.parts("samples") | study.parts("clinical")
        step = "signature.training:project_stage"
        study.add("signature_clinical", step, description, inputs=inputs, builds_first=True)
