"""Labels for an honest test, when an outcome helped to make the study's own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.alignment import best_matching
from subtype_assets.methods.arrays import Ints, cross_table
from subtype_assets.methods.hierarchy.procedure import FEWEST, TreeProcedure
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.procedure import ConsensusProcedure, FeatureRule, NoFeatureSelected
from subtype_assets.methods.transfer.held_out import Refit, split_patients
from subtype_assets.methods.transfer.model import LockedModel
from subtype_assets.methods.transfer.rules import RULES
from subtype_assets.methods.views import Views
from subtype_assets.steps import tables
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.loading import (
    load_columns,
    load_follow_up,
    load_guide,
    load_harmonised,
    load_state,
)
from subtype_assets.steps.transfer.calls import call_role
from subtype_assets.steps.transfer.model import choose_features, groups_of, lock_views
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import GROUP, Table

HELD_OUT_OTHER_ARMS = Table(
    "held_out_other_arms",
    "A patient of a discovery trial's other arms, with the subtype that the held-out refit gave.",
    tables.PATIENT | {"subtype": GROUP.optional},
    key=tables.PATIENT_KEY,
)


def build(
    inputs: Inputs,
    settings: dict[str, Any],
    delivered: dict[str, str],
    classifier: dict[str, Any],
    endpoint: str,
) -> Result:
    """A refit that cannot be made gives no labels, and so no test."""
    patients, views = load_harmonised(inputs)
    is_held_out = split_patients(len(patients), settings["seed"])
    training, held_out = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)
    summary: dict[str, Any] = {"training": len(training), "held_out": len(held_out)}
    untested = {
        tables.HELD_OUT: patients[is_held_out].assign(subtype=None),
        HELD_OUT_OTHER_ARMS: [],
    }
    is_tree = inputs.has("factors")
    if not (is_tree or settings["learners"]):
        return Result(untested, summary | {"problem": "labels from a file cannot be refitted"})

    def choose(part: Views, learned: Mapping[str, Preparation]) -> dict[str, Preparation]:
        allowed = {view: learned[view] for view in delivered}
        return choose_features(inputs, part, allowed, classifier["features"])

    procedure = _procedure(inputs, settings, is_tree)
    known = load_columns(inputs, "factors", patients) if is_tree else load_guide(inputs, patients)
    follow_up = load_follow_up(inputs, patients, endpoint)
    try:
        refit = Refit.fit(
            procedure, views, known, follow_up, training, choose, RULES[classifier["rule"]]
        )
    except NoFeatureSelected:
        return Result(untested, summary | {"problem": "no feature passed the Cox filter"})
    except InputError as error:
        return Result(untested, summary | {"problem": str(error).partition(". ")[0].rstrip(".")})
    study = groups_of(inputs, patients)
    names = _names(refit.labels, study.labels[training], study.names)
    groups = Groups(patients[is_held_out], refit.predict(views.take(held_out)), names)
    written = untested | {tables.HELD_OUT: groups.patients.assign(subtype=groups.named())}
    if inputs.under("view"):
        model = LockedModel(
            lock_views(inputs, delivered, refit.preparations), refit.classifier, names
        )
        written[HELD_OUT_OTHER_ARMS] = call_role(inputs, model, "other_arm")
    return Result(written, summary | {"k": len(names)})


def _procedure(
    inputs: Inputs, settings: dict[str, Any], is_tree: bool
) -> ConsensusProcedure | TreeProcedure:
    """The study's, for half as many patients."""
    rules = {
        view: load_state(inputs, f"prepared/{view}", "rule", FeatureRule)
        for view in inputs.under("prepared")
    }
    ks, least = sorted(set(settings["k"])), settings["min_subtype_size"]
    least = least and (least + 1) // 2
    if is_tree:
        return TreeProcedure(rules, ks, settings["seed"], max(least, FEWEST), nodes=0)
    return replace(ConsensusProcedure.of_study(settings), rules=rules, min_size=least)


def _names(refitted: Ints, labels: Ints, names: list[str]) -> list[str]:
    """The study's name for each refitted group. None are merged: that would leak into the test."""
    rows, columns = best_matching(cross_table(refitted, labels))
    matched = {row: names[column] for row, column in zip(rows, columns, strict=True)}
    return [matched.get(row, f"group {row + 1}") for row in range(refitted.max() + 1)]
