"""The nodes for cohorts that declare `treatment`: each trial, the pool, and the verdict."""

from collections.abc import Sequence

from subtype_assets.errors import InputError
from subtype_assets.steps.graph.cohort import Cohort
from subtype_assets.steps.graph.outcome_names import is_outcome_name
from subtype_assets.steps.graph.study import StudyGraph
from subtype_assets.steps.graph.validation import model_settings
from subtype_assets.units import DAYS

DISCOVERY, POOLED = "discovery", "pooled"

_CALLED = ("assignments", "validation_samples")


def add_trials(study: StudyGraph) -> None:
    discovery, validation = (
        [cohort for cohort in cohorts if cohort.outline.treatment]
        for cohorts in (study.discovery, study.validation)
    )
    if study.validation:
        _add_replication(study)
    if not (discovery or validation):
        return
    named = _baseline_names(study, [*discovery, *validation])
    for cohort in [*discovery, *validation]:
        _add_patients(study, cohort, [name for names in named.values() for name in names])
        _add_quality_of_life(study, cohort)
    together = {POOLED if len(validation) > 1 else c.name: validation for c in validation}
    together |= {DISCOVERY: discovery} if discovery else {}
    alone = {c.name: [c] for trials in together.values() if len(trials) > 1 for c in trials}
    for name, trials in (alone | together).items():
        _add_analysis(study, name, trials, named)
    study.add(
        "treatment",
        "trials.verdict:build",
        "One row is the verdict: predictive, prognostic or no evidence. Beside it: every trial's "
        "tests, adjusted for each other.",
        inputs=study.each("trials")
        | study.own("survival", "pooled", "risk_order")
        | _patients(study, [*discovery, *validation]),
        params={
            "candidates": list(together),
            "endpoints": {name: study.held_by(trials)[:1] for name, trials in together.items()},
            "trials": {
                DISCOVERY: [c.name for c in discovery],
                "validation": [c.name for c in validation],
            },
            "landmarks": {c.name: _landmarks(c) for c in [*discovery, *validation]},
        },
    )


def _add_replication(study: StudyGraph) -> None:
    """What validation is held to, in a trial or not: from discovery, own or behind a release."""
    inputs, released = study.own("survival"), f"studies/{study.spec.release}/survival"
    if study.spec.release and released in study.catalogue.graph.pinned:
        inputs = {"survival": released}
    if inputs:
        description = "One row is a subtype's rank by risk in discovery."
        step = "trials.profile:build_risk_order"
        study.add("risk_order", step, description, inputs=inputs, builds_first=True)
        study.add(
            "replication",
            "outcomes.replication:build",
            "One row is a difference that discovery showed, and whether it held in validation.",
            inputs=inputs | study.own("pooled"),
        )


def _baseline_names(study: StudyGraph, trials: Sequence[Cohort]) -> dict[str, list[str]]:
    """The subgroups, markers and covariates: never the arm, and never an outcome."""
    spec = study.spec
    declared = {name for cohort in trials for name in cohort.outline.outcome_columns}
    named = {"subgroups": spec.trial.subgroups or spec.covariates, "markers": spec.trial.markers}
    for key, names in named.items():
        if outcomes := [name for name in names if is_outcome_name(name, declared)]:
            raise InputError(
                f'the {key[:-1]} "{outcomes[0]}" is an outcome, and randomisation holds only '
                f"within baseline subgroups. Name others under `trial: {key}`; if it is none, "
                "`rename` it."
            )
    named["covariates"] = [name for name in spec.covariates if not is_outcome_name(name, declared)]
    arms = {cohort.origin["arm"].lower() for cohort in trials}
    return {
        key: [name for name in dict.fromkeys(names) if name.lower() not in arms]
        for key, names in named.items()
    }


def _patients(study: StudyGraph, trials: Sequence[Cohort]) -> dict[str, str]:
    return {f"trial/{c.name}": study.key(f"trial_patients/{c.name}") for c in trials}


def _landmarks(trial: Cohort) -> dict[str, float]:
    """In days, by endpoint."""
    return {
        own["name"]: own["landmark"] * DAYS[own["unit"] or "days"]
        for own in trial.outline.definitions
        if own.get("landmark")
    }


def _from_landmark(trials: Sequence[Cohort]) -> list[str]:
    """The endpoints whose clock starts at a landmark in any of the trials."""
    return sorted({name for trial in trials for name in _landmarks(trial)})


def _add_patients(study: StudyGraph, cohort: Cohort, planned: list[str]) -> None:
    if cohort in study.discovery:
        labels = study.own("labels", "assignments/other_arms", "held_out")
        choosers = [study.key("patients")]
    else:
        labels = {name: study.key(f"{name}/{cohort.name}") for name in _CALLED}
        labels["discovery"] = f"studies/{study.spec.release or study.name}/patients"
        choosers = [cohort.key(part) for part in ("samples", *cohort.outline.scales)]
    used = study.views or model_settings(study)["views"] or cohort.outline.scales
    views = {f"view/{view}": cohort.key(view) for view in used if view in cohort.outline.scales}
    study.add(
        f"trial_patients/{cohort.name}",
        "trials.patients:build",
        "One row is a patient of the trial, with arm, response, and a subtype by one rule in all "
        "arms. Beside it: the baseline variables.",
        inputs={"clinical": cohort.key("clinical")} | labels | views,
        params={
            "cohort": cohort.name,
            "treatment": cohort.outline.treatment,
            "planned": planned,
            "described": study.spec.variables,
            "outcomes": cohort.outline.outcome_columns,
            "origin": cohort.origin,
            "is_selected": any(map(study.is_marked, choosers)),
        },
        builds_first=True,
    )


def _add_quality_of_life(study: StudyGraph, cohort: Cohort) -> None:
    if "qol_scores" not in cohort.outline.parts:
        return
    settings = study.spec.trial.quality_of_life
    inputs = _patients(study, [cohort])
    if settings.death in set(cohort.outline.endpoints).difference(_from_landmark([cohort])):
        inputs |= study.parts("endpoints", [cohort])
    elif settings.counts_death or settings.death != "os":
        raise InputError(
            f'the cohort "{cohort.name}" has no endpoint "{settings.death}" to tell who died, '
            "with no landmark. Name one as `trial: quality_of_life: death`."
        )
    study.add(
        f"quality_of_life/{cohort.name}",
        "trials.quality_of_life:build",
        "One row is an arm's mean change from baseline in one scale, at one visit. Beside it: "
        "completion, and time to deterioration.",
        inputs=inputs | {"scores": cohort.key("qol_scores")},
        params={
            "cohort": cohort.name,
            "is_discovery": cohort in study.discovery,
            "settings": settings.model_dump(),
        },
    )


def _add_analysis(
    study: StudyGraph, name: str, trials: Sequence[Cohort], named: dict[str, list[str]]
) -> None:
    is_discovery = trials[0] in study.discovery
    inputs = _patients(study, trials)
    inputs |= study.parts("endpoints", trials) | ({} if is_discovery else study.own("risk_order"))
    held = {endpoint for cohort in trials for endpoint in cohort.outline.all_endpoints}
    study.add(
        f"trials/{name}",
        "trials.analysis:build",
        "One row is a hazard ratio of treatment, overall or within a subtype. Beside it: each "
        "arm's curves, medians, rates and baseline; restricted means, AUC and subgroups.",
        inputs=inputs,
        params={
            "name": name,
            "is_discovery": is_discovery,
            "endpoints": [endpoint for endpoint in study.all_endpoints if endpoint in held],
            "binary": study.responses,
            "from_landmark": _from_landmark(trials),
            "settings": study.spec.trial.model_dump(exclude={"quality_of_life"})
            | named
            | {"seed": study.spec.seed},
        },
    )
