"""Every analysis, in order. Each adds its nodes if the study's data and settings allow it."""

from subtype_assets.steps.graph import (
    discovery,
    network,
    omics,
    profiles,
    signature,
    trial,
    validation,
)
from subtype_assets.steps.graph.cohort import without_erased
from subtype_assets.steps.graph.study import StudyGraph


def add_analyses(study: StudyGraph) -> None:
    """The five presets differ only in their settings; this is the one pipeline."""
    if study.discovery:
        _add_groups(study)
        study.stage = "4_outcomes"
        profiles.add_survival(study)
        study.stage = "5_profiles"
        profiles.add_agreement(study)
        profiles.add_clinical(study)
        profiles.add_mutations(study)
        profiles.add_enrichment(study)
        omics.add_profiles(study)
        signature.add_profiles(study)
        network.add_profiles(study)
    study.stage = "6_validation"
    validation.add_validation(study)
    signature.add_validation(study)
    trial.add_trials(study)
    study.stage = "7_report"
    _add_report(study)


def _add_groups(study: StudyGraph) -> None:
    """The nodes up to `labels` and `model`: subtypes, or the risk groups of a signature."""
    discovery.add_patients(study)
    if study.spec.signature:
        signature.add_signature(study)
        return
    network.add_perturbation(study)
    discovery.add_preparation(study)
    discovery.add_subtypes(study)
    validation.add_model(study)


def _add_report(study: StudyGraph) -> None:
    cohorts = [*study.validation, *study.discovery]
    own = {node.key.removeprefix(study.key("")): node.key for node in study.nodes}
    study.add(
        "report",
        "commit:build",
        "The report. This step names the subtypes and publishes all of the study's tables at once.",
        inputs=own | {f"version/{cohort.name}": cohort.key("version") for cohort in cohorts},
        params={
            "study": study.name,
            "definition": without_erased(
                study.catalogue, cohorts, study.spec.model_dump(mode="json")
            ),
            "roles": {
                c.name: "discovery" if c in study.discovery else "validation" for c in cohorts
            },
            "skipped": study.skipped,
        },
        commits=True,
    )
