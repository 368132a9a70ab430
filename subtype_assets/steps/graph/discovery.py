"""The nodes that lead from cohorts to labels."""

from subtype_assets.audit.people.removals import all_erased
from subtype_assets.errors import InputError
from subtype_assets.methods.registry import make
from subtype_assets.steps.graph.outcome_names import UNKNOWN_ORIGIN, names_in
from subtype_assets.steps.graph.study import StudyGraph


def add_patients(study: StudyGraph) -> None:
    """The sample checks, who takes part, the guide, and each view on one scale."""
    spec = study.spec
    study.stage = "1_data"
    conditions = [*filter(None, [spec.where]), *spec.reference]
    words = {word for condition in conditions for word in names_in(condition)}
    needs_clinical = (
        conditions or spec.classes or any(cohort.outline.batch for cohort in study.discovery)
    )
    inputs = study.parts("samples") | (study.parts("clinical") if needs_clinical else {})
    inputs |= study.own("within")
    if "mutated" in {word.lower() for word in words}:
        inputs |= study.parts("mutations")
    views = _delivered(study)
    study.add(
        "sample_screen",
        "data.sample_screen:build",
        "One row is a sample whose values look failed, outlying or copied.",
        inputs=study.parts("samples") | views,
        params={"withdrawn": {c.name: c.origin.get("withdrawn", []) for c in study.discovery}},
        builds_first=True,
    )
    arms = {cohort.origin["arm"] for cohort in study.discovery} - {None}
    study.add(
        "patients",
        "data.patients:build",
        "One row is a patient of the study. Every sample left out is listed, with the reason.",
        inputs=inputs | views | study.own("sample_screen"),
        params={
            "where": spec.where,
            "reference": spec.reference,
            "cohorts": {c.name: c.origin for c in study.discovery},
            "complete_cases": spec.questionnaire.complete_cases,
            "barred": sorted(study.outcome_columns | arms),
            "keeps_suspects": spec.keep_suspect_samples,
            "pools_cohorts": spec.pool_cohorts,
        }
        | ({"classes": spec.classes, "least": spec.min_subtype_size} if spec.classes else {}),
        marks=study.marks_of(words),
        builds_first=True,
    )
    study.add(
        "sample_checks",
        "data.sample_checks:build",
        "One row is a sample that did not pass a check, and whether it was left out.",
        inputs=study.own("sample_screen", "patients")
        | study.parts("samples")
        | study.parts("clinical"),
        builds_first=True,
    )
    if spec.guide:
        if study.is_outcome(spec.guide):
            raise InputError(
                f'the guide "{spec.guide}" is an outcome, and would steer the subtypes towards '
                "it. Name it under `compare_with` instead; if it is no outcome, `rename` it."
            )
        study.add_columns("guide", [spec.guide], "One row is a patient's level of the guide.")
    if spec.classes:
        description = "One row is a patient's class, as the cohort gives it."
        study.add_columns("classes", [spec.classes], description)
    _add_outcome_screen(study)
    for view in study.views:
        cohorts = study.parts(view)
        study.sources[f"harmonised/{view}"] = study.add(
            f"harmonised/{view}",
            "data.harmonised:build",
            "One row is a patient's values in the features that the cohorts share: normalised, "
            "and corrected for batch where that is needed and safe.",
            inputs=study.own("patients", "guide")
            | {f"view/{alias.split('/')[1]}": key for alias, key in cohorts.items()},
            params={"view": view, "correct": spec.correct, "seed": spec.seed}
            | {"keeps_zeros": spec.keep_zeros},
        )


def add_preparation(study: StudyGraph, is_for_tree: bool = False) -> None:
    """A tree weighs the views itself, and tells their features' signal from their spread."""
    spec = study.spec
    for alias, source in study.sources.items():
        view = alias.split("/")[1]
        delivered = view if view in study.views else view.removesuffix("_network")
        rule = spec.features.of(delivered).model_dump()
        genes, measured_in = rule.pop("genes"), rule.pop("measured_in")
        inputs = {alias: source} | (study.measured(view) if measured_in else {})
        endpoint = None
        if rule["cox_p"] or rule["cox_top"]:
            endpoint = study.primary_endpoint("Outcome-guided feature selection")
            inputs |= study.own("patients") | study.parts("endpoints")
        study.add(
            f"prepared/{view}",
            "data.prepared:build",
            "One row is a feature that the learners see, with how it is filled and scaled.",
            inputs=inputs,
            params={
                "view": view,
                "genes": genes,
                "rule": rule | {"balance": len(study.sources) > 1 and not is_for_tree},
                "finds_unit": is_for_tree,
                "endpoint": endpoint,
                "seed": spec.seed,
            },
            files=study.files(genes) if isinstance(genes, str) else {},
            builds_first=bool(measured_in),
        )
    if spec.batch_factors:
        description = "One row is a patient's plate, site or other possible batch."
        study.add_columns("batch_factors", spec.batch_factors, description)
    study.add(
        "batch_report",
        "data.batch_report:build",
        "One row is the share of variance that a factor holds, before or after correction.",
        inputs=study.prepared | study.own("patients", "guide", "batch_factors"),
        params={"seed": spec.seed},
    )
    study.add(
        "factors",
        "data.factors:build",
        "One row is a patient's sex and technical factors: what a split must not follow.",
        inputs=study.own("patients", "guide", "sample_screen")
        | study.parts("samples")
        | study.parts("clinical")
        | _delivered(study),
        params={
            "named": spec.batch_factors,
            "known": spec.compare_with,
            "outcomes": sorted(study.outcome_columns),
        },
        builds_first=True,
    )


def add_subtypes(study: StudyGraph) -> None:
    """Base partitions, their consensus, and the verdict on it."""
    spec = study.spec
    ks = sorted({*spec.k, *spec.compare_k})
    study.stage = "2_learners"
    for name in spec.learners:
        _add_learner(study, name, ks)
    study.stage = "3_subtypes"
    [(ensemble, settings)] = spec.ensemble.items()
    if study.checks_methods:
        make(ensemble, settings)
    study.add(
        "labels",
        "subtypes.consensus:build",
        "One row is a patient's consensus subtype, with the share of learners that agree.",
        inputs=study.prepared | study.each("base_partitions") | study.own("guide"),
        params={
            "ensemble": ensemble,
            "settings": settings,
            "ks": ks,
            "candidates": sorted(set(spec.k)),
            "learners": {n: own for n, own in spec.learners.items() if "labels" not in own},
            "seeds": spec.seeds,
            "min_size": spec.min_subtype_size,
            "seed": spec.seed,
        },
    )
    study.add(
        "structure",
        "subtypes.structure:build",
        "One row is the verdict on whether subtypes exist. Beside it: which borders are gaps, "
        "how stable each subtype is, and the indices for each k.",
        inputs=study.prepared | study.own("labels", "factors"),
        params={"seed": spec.seed},
    )


def add_tree(study: StudyGraph) -> None:
    """The tree, which sets sex and the technical factors aside, and how its groups hold."""
    spec = study.spec
    add_preparation(study, is_for_tree=True)
    study.stage = "3_subtypes"
    study.add(
        "labels",
        "subtypes.tree:build",
        "One row is a patient's subtype. Beside it: every level of the tree, and the verdict.",
        inputs=study.prepared | study.own("factors"),
        params={"ks": sorted(set(spec.k)), "min_size": spec.min_subtype_size, "seed": spec.seed},
    )
    add_cohesion(study)
    study.add(
        "stability",
        "subtypes.tree:build_stability",
        "One row is a subtype, and how well the searches of the folds find it again.",
        inputs=study.prepared | study.own("labels", "cohesion"),
        params={"seed": spec.seed},
    )


def add_cohesion(study: StudyGraph) -> None:
    """Silhouettes and the consensus matrix, from the `votes` in `labels` or in `refits`."""
    study.add(
        "cohesion",
        "subtypes.cohesion:build",
        "One row is a patient's silhouette width. Beside it: the runs of the consensus matrix.",
        inputs=study.prepared | study.own("labels", "refits"),
        params={"seed": study.spec.seed},
    )


def _add_outcome_screen(study: StudyGraph) -> None:
    """Nothing but `publish` takes it as an input, so no outcome lies upstream of the labels."""
    treatments = {cohort.name: cohort.outline.treatment or {} for cohort in study.discovery}
    responses = {name: own["response"] for name, own in treatments.items() if own.get("response")}
    outcomes = study.parts("endpoints") | (study.parts("clinical") if responses else {})
    if outcomes:
        study.add(
            "outcome_screen",
            "data.outcome_screen:build",
            "One row is a view in which no feature has the values of an outcome.",
            inputs=study.own("patients", "guide", "classes") | outcomes | _delivered(study),
            params={"responses": responses},
            builds_first=True,
        )


def _delivered(study: StudyGraph) -> dict[str, str]:
    """Inputs named view/VIEW/COHORT."""
    return {f"view/{a}": key for view in study.views for a, key in study.parts(view).items()}


def _add_learner(study: StudyGraph, name: str, ks: list[int]) -> None:
    spec = study.spec
    settings = dict(spec.learners[name])
    description = f"One row is a patient's cluster in one run of {name}, at one k."
    artefact = f"base_partitions/{name}"
    if "labels" in settings:
        screens = {alias: key for cohort in study.discovery for alias, key in cohort.screen.items()}
        erased = {"erased": tokens} if (tokens := all_erased(study.catalogue.ledger)) else {}
        if erased:
            erased["own"] = sorted({t for cohort in study.discovery for t in cohort.removed.erased})
        study.add(
            artefact,
            "subtypes.own_labels:build",
            description,
            inputs=study.sources | (screens if erased else {}),
            params={"name": name, "settings": settings, "ks": ks} | erased,
            files=study.files(str(settings["labels"])),
            marks=(UNKNOWN_ORIGIN,),
        )
        return
    method = settings.pop("method", name)
    if study.checks_methods:
        make(method, settings)
    params = {"name": name, "method": method, "settings": settings, "ks": ks}
    params |= {"seeds": spec.seeds, "seed": spec.seed}
    study.add(
        artefact, "subtypes.partitions:build", description, inputs=study.prepared, params=params
    )
