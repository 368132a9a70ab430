"""The study's procedure again, with one thing changed. No follow-up is read here.

A rerun keeps the study's prepared features and chooses k as the study does, so it gives the labels
that a second study with that one change would.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, Bools, Ints
from subtype_assets.methods.hierarchy.procedure import TreeProcedure
from subtype_assets.methods.learners.base import Partitions
from subtype_assets.methods.prepare.features import too_incomplete
from subtype_assets.methods.procedure import (
    ConsensusProcedure,
    FeatureRule,
    apply_preparations,
    partition,
    prepare,
)
from subtype_assets.methods.registry import make
from subtype_assets.methods.views import View, Views
from subtype_assets.steps.loading import (
    load_columns,
    load_groups,
    load_guide,
    load_preparation,
    load_prepared,
    load_state,
)
from subtype_assets.steps.subtypes.comparison import known_classes, side_by_side
from subtype_assets.steps.subtypes.method_labels import METHOD_LABELS, MethodLabels
from subtype_assets.steps.subtypes.partitions import load_runs
from subtype_assets.steps.transfer.measured import load_measured
from subtype_assets.store.step import Inputs, Result

Settings = dict[str, Any]  # the keys of a study that make its procedure
Refits = dict[str, Callable[[], Ints]]

_ALONE: Settings = {"ensemble": {"vote": {}}}


def by_views(inputs: Inputs, procedure: Settings) -> Result:
    """Learners that need more views than are left, and labels from a file, do not take part."""
    views = load_prepared(inputs)[1]
    subsets = {f"{view.name} alone": [view] for view in views}
    if len(views) > 2:
        subsets |= {f"without {out.name}": [v for v in views if v is not out] for out in views}
    reruns: Refits = {
        name: partial(_in_views, inputs, procedure, part) for name, part in subsets.items()
    }
    for name, part in ({view.name: [view] for view in views} | {"all views": [*views]}).items():
        reruns[f"k-means on {name}"] = partial(_kmeans, inputs, part, procedure["seed"])
    return _in_discovery(inputs, "views", reruns, procedure)


def by_learners(inputs: Inputs, procedure: Settings) -> Result:
    changes = _each_alone(procedure)
    if len(learners := procedure["learners"]) > 2:
        for out in learners:
            others = {name: own for name, own in learners.items() if name != out}
            changes[f"without {out}"] = {"learners": others}
    reruns: Refits = {n: partial(_changed, inputs, procedure, c) for n, c in changes.items()}
    return _in_discovery(inputs, "learners", reruns, procedure)


def by_seeds(inputs: Inputs, procedure: Settings, count: int) -> Result:
    seeds = range(procedure["seed"] + 1, procedure["seed"] + 1 + count)
    reruns: Refits = {f"seed {n}": partial(_changed, inputs, procedure, {"seed": n}) for n in seeds}
    return _in_discovery(inputs, "seeds", reruns, procedure)


def by_settings(inputs: Inputs, procedure: Settings, tried: dict[str, dict[str, list]]) -> Result:
    reruns: Refits = {}
    for name, settings in tried.items():
        block = "learners" if name in procedure["learners"] else "ensemble"
        for key, values in settings.items():
            for value in values:
                change = {block: procedure[block] | {name: procedure[block][name] | {key: value}}}
                reruns[f"{name}: {key} = {value}"] = partial(_changed, inputs, procedure, change)
    return _in_discovery(inputs, "settings", reruns, procedure)


def by_columns(inputs: Inputs, procedure: Settings) -> Result:
    """Patients who have every column; numbers and the indicators of levels are standardised."""
    columns = load_columns(inputs, "rerun_columns", load_groups(inputs).patients)
    is_known = columns.notna().all(axis=1).to_numpy()

    def cluster() -> Ints:
        if not is_known.any():
            raise InputError("No patient has all of these columns. Name fewer.")
        known = View("columns", pd.get_dummies(columns[is_known]).to_numpy(float), is_known)
        how = prepare(known, FeatureRule(standardise=True), None, procedure["seed"])
        view = View(known.name, how.transform(known.values), is_known)
        return _kmeans(inputs, [view], procedure["seed"])

    return _in_discovery(
        inputs, "columns", {f"k-means on {', '.join(columns)}": cluster}, procedure
    )


def in_cohort(inputs: Inputs, cohort: str, procedure: Settings) -> Result:
    """On the features that the classifier reads, scaled within the cohort; against its calls."""
    calls, measured = load_measured(inputs, cohort)
    seed, views, preparations = procedure["seed"], [], {}
    try:
        for locked, values in measured:
            assert locked.preparation
            has = ~too_incomplete(values[:, locked.preparation.kept])
            views.append(View(locked.name, values[has], has))
            rule = load_state(inputs, f"prepared/{locked.name}", "rule", FeatureRule)
            rule = replace(rule, columns=locked.preparation.kept, most_variable=None)
            rule = replace(rule, cox_p=None, cox_top=None)
            preparations[locked.name] = prepare(views[-1], rule, None, seed)
        if not views:
            raise InputError("The cohort could not be brought to the model.")
    except InputError as error:
        return Result({METHOD_LABELS: []}, {"refusals": {"every method": str(error)}})
    has_any, part = _present(views)
    part, rows = apply_preparations(part, preparations), np.flatnonzero(has_any)
    procedure = _for_views(procedure, len(part))
    changes: dict[str, Settings] = {"the whole procedure": {}} | _each_alone(procedure)
    reruns: Refits = {
        name: partial(_consensus, part, procedure | change, {}, None)
        for name, change in list(changes.items())[: None if len(changes) > 2 else 1]
    }
    methods, summary = _attempt("cohort", reruns)
    patients = calls.patients.iloc[rows].reset_index(drop=True)
    written = side_by_side(cohort, patients, part, methods, calls.labels[rows], {}, seed)
    return Result(written, summary)


def _in_discovery(inputs: Inputs, kind: str, reruns: Refits, procedure: Settings) -> Result:
    patients, views = load_prepared(inputs)
    methods, summary = _attempt(kind, reruns)
    own, known = load_groups(inputs).labels, known_classes(inputs, patients)
    written = side_by_side("discovery", patients, views, methods, own, known, procedure["seed"])
    return Result(written, summary)


def _attempt(kind: str, reruns: Refits) -> tuple[MethodLabels, dict[str, Any]]:
    """One that these data do not allow gives no row, and the report says why."""
    methods, refusals = {}, {}
    for name, rerun in reruns.items():
        try:
            methods[kind, name] = rerun()
        except InputError as error:
            refusals[name] = str(error)
    return methods, {"reruns": len(methods), "refusals": refusals}


def _each_alone(procedure: Settings) -> dict[str, Settings]:
    learners = procedure["learners"].items()
    return {f"{n} alone": _ALONE | {"learners": {n: s}} for n, s in learners if "labels" not in s}


def _changed(inputs: Inputs, procedure: Settings, change: Settings) -> Ints:
    """The runs of learners that the change does not touch are used again."""
    patients, views = load_prepared(inputs)
    changed = procedure | change
    kept = {
        name: runs
        for name, runs in load_runs(inputs, patients).items()
        if (own := procedure["learners"][name]) == changed["learners"].get(name)
        and ("labels" in own or "seed" not in change)
    }
    return _labels(inputs, views, np.ones(len(patients), bool), changed, kept)


def _in_views(inputs: Inputs, procedure: Settings, chosen: list[View]) -> Ints:
    has_any, views = _present(chosen)
    return _spread(_labels(inputs, views, has_any, _for_views(procedure, len(views)), {}), has_any)


def _kmeans(inputs: Inputs, chosen: list[View], seed: int) -> Ints:
    """With as many clusters as the study has groups."""
    (has_any, views), k = _present(chosen), len(load_groups(inputs).names)
    return _spread(partition(views, make("kmeans", {}), [k], 1, seed)[0].labels[k], has_any)


def _labels(
    inputs: Inputs,
    views: Views,
    who: Bools,
    procedure: Settings,
    kept: Mapping[str, list[Partitions]],
) -> Ints:
    """`who` tells which of the study's patients `views` holds."""
    patients = load_groups(inputs).patients[who]
    if not inputs.has("factors"):
        return _consensus(views, procedure, kept, load_guide(inputs, patients))
    ks, seed, least = sorted(set(procedure["k"])), procedure["seed"], procedure["min_subtype_size"]
    preparations = {view.name: load_preparation(inputs, view.name) for view in views}
    factors = load_columns(inputs, "factors", patients)
    return TreeProcedure({}, ks, seed, least, nodes=0).search(views, preparations, factors).labels


def _consensus(
    views: Views, procedure: Settings, kept: Mapping[str, list[Partitions]], guide: Ints | None
) -> Ints:
    made = ConsensusProcedure.of_study(procedure)
    runs = dict(kept) | {
        name: partition(views, learner, made.ks, made.seeds, made.seed)
        for name, learner in made.learners.items()
        if name not in kept
    }
    if not runs:
        raise InputError("None of the study's learners can run on these views.")
    return made.conclude(views, runs, guide, made.ks).labels


def _for_views(procedure: Settings, count: int) -> Settings:
    if "learners" not in procedure:
        return procedure
    made = ConsensusProcedure.of_study(procedure).learners
    able = {name: procedure["learners"][name] for name in made if made[name].min_views <= count}
    return procedure | {"learners": able}


def _present(chosen: list[View]) -> tuple[Bools, Views]:
    """Who has any of these views, and the views of those patients."""
    has_any = np.logical_or.reduce([view.present for view in chosen])
    return has_any, Views(chosen).take(np.flatnonzero(has_any))


def _spread(labels: Ints, who: Bools) -> Ints:
    whole = np.full(len(who), NO_LABEL)
    whole[who] = labels
    return whole
