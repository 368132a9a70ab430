"""Every analysis, in order. Each adds its nodes if the study's data and settings allow it."""

import json

from subtype_assets.audit.plans.definitions import unplaced
from subtype_assets.steps.graph import (
    discovery,
    immune_and_drugs,
    network,
    omics,
    profiles,
    published,
    trial,
    validation,
    within,
)
from subtype_assets.steps.graph.cohort import without_erased
from subtype_assets.steps.graph.kinds import Analyses, kind_of
from subtype_assets.steps.graph.study import StudyGraph


def add_analyses(study: StudyGraph) -> None:
    """What differs between kinds of study is in `kinds`; the rest is one pipeline."""
    kind = kind_of(study)
    within.add_members(study)
    if study.discovery:
        discovery.add_patients(study)
        _add_all(study, kind.groups)
        study.stage = "4_outcomes"
        profiles.add_survival(study)
        study.stage = "5_profiles"
        profiles.add_agreement(study)
        profiles.add_clinical(study)
        profiles.add_mutations(study)
        profiles.add_enrichment(study)
        omics.add_profiles(study)
        _add_all(study, kind.profiles)
        immune_and_drugs.add_profiles(study)
        network.add_profiles(study)
    study.stage = "6_validation"
    validation.add_validation(study, kind.is_calibrated)
    _add_all(study, kind.validation)
    profiles.add_references(study)
    trial.add_trials(study)
    _add_endpoint_exclusions(study)
    published.add_published(study)
    study.stage = "7_report"
    _add_report(study)


def _add_all(study: StudyGraph, analyses: Analyses) -> None:
    for add in analyses:
        add(study)


def _add_endpoint_exclusions(study: StudyGraph) -> None:
    cohorts = [*study.discovery, *study.validation]
    held = {c.name: [c.outline.definition(name) for name in study.held_by([c])] for c in cohorts}
    if any(held.values()):
        samples = study.own("patients") | study.each("validation_samples")
        study.add(
            "endpoint_exclusions",
            "outcomes.left_out:build",
            "One row is a patient who has no usable time or status for one endpoint. Beside it: "
            "how each endpoint is defined.",
            inputs=samples | study.parts("endpoints", cohorts),
            params={"endpoints": held},
        )


def _add_report(study: StudyGraph) -> None:
    cohorts = [*study.validation, *study.discovery]
    own = {node.key.removeprefix(study.key("")): node.key for node in study.nodes}
    defined = {c.name: study.catalogue.declared(c.scope.removeprefix("cohorts/")) for c in cohorts}
    defined |= study.awaited
    head = study.add(
        "publish",
        "commit:build",
        "Gives the subtypes their letters, and publishes the study's findings and tables at once.",
        inputs=own | {f"version/{cohort.name}": cohort.key("version") for cohort in cohorts},
        params={
            "study": study.name,
            "definition": without_erased(
                study.catalogue.ledger, study.spec.model_dump(mode="json")
            ),
            "roles": {
                c.name: "discovery" if c in study.discovery else "validation" for c in cohorts
            },
            "skipped": study.skipped,
            "endpoints": study.all_endpoints,
            "cohorts": {f"cohorts/{name}": unplaced(own) for name, own in sorted(defined.items())},
        },
        commits=True,
    )
    look = study.spec.figures.model_dump(mode="json", exclude_defaults=True)
    study.add(
        "report",
        "report:build",
        "The study's findings, and its report.",
        inputs={"publish": head},
        params={"figures": json.dumps(without_erased(study.catalogue.ledger, look))},
        draws=True,
    )
