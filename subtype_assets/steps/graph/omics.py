"""The nodes for markers, pathways, genome burden, and the comparison of methods."""

from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.registry import ENSEMBLES
from subtype_assets.steps.graph.reruns import add_method_outcomes
from subtype_assets.steps.graph.study import StudyGraph

_COPY_NUMBER_NAMES = ("copy_number", "cna", "cnv")
_MIRNA_NAMES = ("mirna", "microrna", "mir")
_QUICK_ENSEMBLES = ("vote", "coassociation")


def add_profiles(study: StudyGraph) -> None:
    _add_adjustment(study)
    for view in study.views:
        _add_markers(study, view)
    if (genes := study.expression_view) and genes != _mirna_view(study):
        _add_over_representation(study, genes)
        _add_ranked_sets(study, genes)
    _add_targeted_sets(study)
    _add_genome(study)


def _add_adjustment(study: StudyGraph) -> None:
    columns = study.spec.profiles.adjust_for
    if outcomes := [name for name in columns if study.is_outcome(name)]:
        raise InputError(f'`adjust_for` names "{outcomes[0]}", which is an outcome. Remove it.')
    if columns:
        study.add(
            "adjust_for",
            "profiles.adjustment:build",
            "One row is a patient's values in what the tests of features are adjusted for.",
            inputs=study.own("patients") | study.parts("samples") | study.parts("clinical"),
            params={"columns": columns, "factors": study.spec.batch_factors},
            builds_first=True,
        )


def _tested(study: StudyGraph, view: str) -> tuple[dict[str, str], dict[str, object]]:
    """The inputs and parameters of a step that calls `differences`."""
    profiles = study.spec.profiles
    inputs = study.own("labels", f"harmonised/{view}", "adjust_for")
    cohorts = [cohort for cohort in study.discovery if view in cohort.outline.scales]
    is_counts = {cohort.outline.scales[view] for cohort in cohorts} == {"counts"}
    count_test = profiles.count_test if is_counts else None
    if count_test:
        inputs |= study.own("patients") | {f"view/{c.name}": c.key(view) for c in cohorts}
    return inputs, {"view": view, "count_test": count_test, "pairwise": profiles.pairwise}


def _add_markers(study: StudyGraph, view: str) -> None:
    inputs, params = _tested(study, view)
    study.add(
        f"markers/{view}",
        "profiles.markers:build",
        "One row is a feature in one subtype against the rest, ranked by effect size.",
        inputs=inputs,
        params=params | {"kept": study.spec.profiles.markers},
    )


def _mirna_view(study: StudyGraph) -> str | None:
    return next((view for view in study.views if view.lower() in _MIRNA_NAMES), None)


def _add_over_representation(study: StudyGraph, view: str) -> None:
    spec, profiles = study.spec, study.spec.profiles
    inputs, params = _tested(study, view)
    targets = [profiles.mirna_targets] if profiles.mirna_targets else []
    for collection, paths in {"gene_sets": spec.gene_sets, "mirna_targets": targets}.items():
        if paths:
            study.add(
                f"over_representation/{collection}",
                "profiles.pathways:build_over_representation",
                "One row is a gene set among the genes that are raised, or lowered, in a subtype.",
                inputs=inputs,
                params=params | {"collection": collection, "paths": paths},
                files=study.files(*paths),
            )


def _add_targeted_sets(study: StudyGraph) -> None:
    spec, targets, view = study.spec, study.spec.profiles.mirna_targets, _mirna_view(study)
    if not targets:
        return
    if not (view and spec.gene_sets):
        needs = "`gene_sets` in the study" if view else "a view named mirna"
        study.skipped["Gene sets that marker miRNAs target"] = f"It needs {needs}."
        return
    inputs, params = _tested(study, view)
    params |= {"targets": targets, "paths": spec.gene_sets}
    study.add(
        "over_representation/targeted_sets",
        "profiles.pathways:build_targeted_sets",
        "One row is a gene set among the targets of a subtype's raised, or lowered, miRNAs.",
        inputs=inputs,
        params=params | {"draws": spec.permutations, "seed": spec.seed},
        files=study.files(targets, *spec.gene_sets),
    )


def _add_ranked_sets(study: StudyGraph, view: str) -> None:
    spec, profiles = study.spec, study.spec.profiles
    if spec.gene_sets and profiles.preranked:
        study.add(
            "preranked",
            "profiles.pathways:build_preranked",
            "One row is a gene set in one subtype, by GSEA of the genes' moderated t.",
            inputs=study.own("labels", f"harmonised/{view}", "adjust_for"),
            params={
                "view": view,
                "paths": spec.gene_sets,
                "permutations": spec.permutations,
                "seed": spec.seed,
            },
            files=study.files(*spec.gene_sets),
        )
    if spec.gene_sets and profiles.ssgsea:
        study.add(
            "gene_set_scores",
            "profiles.pathways:build_scores",
            "One row is a patient's ssGSEA score in one gene set.",
            inputs=study.own(f"harmonised/{view}"),
            params={"view": view, "paths": spec.gene_sets},
            files=study.files(*spec.gene_sets),
        )


def _add_genome(study: StudyGraph) -> None:
    """Copy number is read as delivered: it need not be clustered, and 0 must stay normal."""
    profiles = study.spec.profiles
    held = sorted({view for cohort in study.discovery for view in cohort.outline.scales})
    view = profiles.copy_number or next((v for v in held if v.lower() in _COPY_NUMBER_NAMES), None)
    if view and view not in held:
        raise InputError(f'`copy_number`: no cohort has a view "{view}". {suggest(view, held)}')
    inputs = study.parts("mutations") | study.own("mutation_tests")
    if view:
        cohorts = [cohort for cohort in study.discovery if view in cohort.outline.scales]
        inputs |= {f"copy_number/{cohort.name}": cohort.key(view) for cohort in cohorts}
        inputs |= study.own("patients") | study.parts("samples", cohorts)
    if inputs:
        study.add(
            "genome",
            "profiles.genome:build",
            "One row is a patient's mutation burden or fraction of the genome altered.",
            inputs=inputs | study.own("labels"),
            params={"megabases": profiles.megabases},
        )


def add_concordance(study: StudyGraph) -> None:
    if study.discovery_endpoints:
        study.add(
            "concordance",
            "outcomes.concordance:build",
            "One row is the C-index of the subtypes for one endpoint.",
            inputs=study.own("labels", "patients", "held_out") | study.parts("endpoints"),
            params={"endpoints": study.discovery_endpoints, "seed": study.spec.seed},
        )


def add_prediction_index(study: StudyGraph) -> None:
    spec = study.spec
    if spec.profiles.prediction_index:
        study.add(
            "prediction_index",
            "subtypes.prediction_index:build",
            "One row is a k, and how well clusters of some patients predict those of others.",
            inputs=study.prepared,
            params={"ks": sorted({*spec.k, *spec.compare_k}), "seed": spec.seed},
        )


def add_comparison(study: StudyGraph) -> None:
    """Only the last of these nodes reads follow-up, so new follow-up redoes no ensemble."""
    spec = study.spec
    [own] = spec.ensemble
    partitions = study.prepared | study.each("base_partitions") | study.own("labels", "guide")
    for name in sorted(set(_ensembles(study)) - {own}):
        study.add(
            f"ensembles/{name}",
            "subtypes.comparison:build_ensemble",
            f"One row is a patient's cluster had the ensemble been {name}.",
            inputs=partitions,
            params={"ensemble": name, "seed": spec.seed},
        )
    study.add(
        "comparison",
        "subtypes.comparison:build",
        "One row is a learner or an ensemble, at the study's k.",
        inputs=partitions | study.each("ensembles") | study.own("compare_with"),
        params={"ensemble": own, "seed": spec.seed},
    )
    add_method_outcomes(study, "comparison", "comparison_survival")


def _ensembles(study: StudyGraph) -> list[str]:
    asked = study.spec.profiles.ensembles
    if asked is not None:
        return list(asked)
    if len(study.spec.learners) < 2:
        return []
    return list(ENSEMBLES if len(study.sources) > 1 else _QUICK_ENSEMBLES)
