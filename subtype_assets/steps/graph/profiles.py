"""The nodes that say what marks each group, and whether it matters for outcome."""

from subtype_assets.errors import InputError
from subtype_assets.steps.graph.references import editions
from subtype_assets.steps.graph.study import StudyGraph


def add_survival(study: StudyGraph) -> None:
    spec = study.spec
    if spec.covariates:
        if outcomes := [name for name in spec.covariates if study.is_outcome(name)]:
            raise InputError(
                f'the covariate "{outcomes[0]}" is an outcome, so a model cannot be adjusted for '
                "it. Remove it from `covariates`; if it is no outcome, `rename` it."
            )
        study.add_columns("covariates", spec.covariates, "One row is a patient's covariates.")
    if not (endpoints := study.held_by(study.discovery)):
        study.skipped["Survival"] = "It needs `endpoints` in a discovery cohort."
        return
    study.add(
        "survival",
        "outcomes.survival:build",
        "One row is a test of survival by subtype. Beside it: curves and hazard ratios.",
        inputs=study.own("labels", "patients", "covariates", "held_out") | study.parts("endpoints"),
        params={
            "endpoints": endpoints,
            "screen": spec.screen_covariates,
            "seed": spec.seed,
        },
    )


def add_agreement(study: StudyGraph) -> None:
    spec = study.spec
    if spec.compare_with:
        study.add_columns(
            "compare_with", spec.compare_with, "One row is a patient's known classes."
        )
    if spec.compare_with or spec.guide:
        geometry = study.prepared if spec.guide and study.each("prepared") else {}
        study.add(
            "agreement",
            "subtypes.agreement:build",
            "One row is a known grouping, and how far the subtypes agree with it.",
            inputs=study.own("labels", "guide", "compare_with") | geometry,
            params={"seed": spec.seed},
        )


def add_clinical(study: StudyGraph) -> None:
    description = "One row is a patient's clinical variables that are profiled."
    if study.spec.variables:
        study.add_columns("variables", study.spec.variables, description)
    else:
        given = {study.spec.classes} if study.spec.classes else set()  # They mark themselves.
        study.add(
            "variables",
            "data.columns:project_baseline",
            description,
            inputs=study.own("patients") | study.parts("samples") | study.parts("clinical"),
            params={"outcomes": sorted(study.outcome_columns | given)},
            builds_first=True,
        )
    add_clustered(study, study.sources | study.own("variables"))
    study.add(
        "clinical_tests",
        "profiles.clinical:build",
        "One row is a level of a clinical variable in one subtype, against the other subtypes.",
        inputs=study.own("labels", "variables"),
        params={"seed": study.spec.seed},
    )


def add_references(study: StudyGraph) -> None:
    if study.spec.reference and study.discovery:
        cohorts = [*study.discovery, *study.validation]
        inputs = study.own("patients", "variables") | study.each("validation_samples")
        study.add(
            "reference_characteristics",
            "profiles.across_cohorts:build_references",
            "One row is a clinical variable in one cohort's cases, or in its references.",
            inputs=inputs | study.parts("samples", cohorts) | study.parts("clinical", cohorts),
        )


def add_features_by_cohort(study: StudyGraph) -> None:
    if study.discovery and study.validation:
        inputs = study.sources | study.own("labels") | study.each("markers")
        for cohort in study.validation:
            inputs |= study.as_called(cohort)
        study.add(
            "feature_quartiles",
            "profiles.across_cohorts:build_features",
            "One row is a leading feature in one subtype of discovery or of a validation cohort.",
            inputs=inputs,
        )


def add_clustered(study: StudyGraph, inputs: dict[str, str]) -> None:
    """`inputs` are discovery's variables and harmonised views."""
    description = "One row is a clinical variable that was clustered, and so can confirm nothing."
    study.add(
        "clustered", "profiles.clustered:build", description, inputs=inputs, builds_first=True
    )


def add_mutations(study: StudyGraph) -> None:
    if not study.parts("mutations"):
        study.skipped["Mutations by subtype"] = "It needs `mutations` in a discovery cohort."
        return
    study.add(
        "mutation_tests",
        "profiles.mutations:build",
        "One row is a gene's mutations in one subtype, against the other subtypes.",
        inputs=study.own("labels") | study.parts("mutations"),
        params={"seed": study.spec.seed},
    )
    if lists := study.spec.profiles.gene_lists:
        study.add(
            "listed_genes",
            "profiles.gene_lists:build",
            "One row is a gene whose mutations were tested, and a list that holds it.",
            inputs=study.own("mutation_tests"),
            params={"lists": lists},
            files=study.files(*(given for given in lists.values() if isinstance(given, str))),
        )


def add_enrichment(study: StudyGraph) -> None:
    spec, view = study.spec, study.expression_view
    if not (spec.gene_sets and view):
        study.skipped["Gene set enrichment"] = (
            "For pathways, add `gene_sets: [hallmark]` to the study and run again, which downloads "
            "them once. There are also `reactome` and `go_bp`, and any GMT file will do."
            if view
            else "It needs a view of gene expression."
        )
        return
    study.add(
        "enrichment",
        "profiles.enrichment:build",
        "One row is a gene set in one subtype against the rest, by GSEA.",
        inputs=study.own("labels", f"harmonised/{view}"),
        params={
            "view": view,
            "gene_sets": spec.gene_sets,
            "editions": editions(study.catalogue.ledger, spec.gene_sets),
            "permutations": spec.permutations,
            "seed": spec.seed,
        },
        files=study.files(*spec.gene_sets),
    )
    rules = spec.categories and [list(rule) for rule in spec.categories.items()]  # order matters
    study.add(
        "enriched_categories",
        "profiles.enrichment:build_categories",
        "One row is a macro-category of gene sets that is enriched in one subtype.",
        inputs=study.own("enrichment"),
        params={"categories": rules or None},
    )
