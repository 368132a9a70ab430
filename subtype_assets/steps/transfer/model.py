"""The locked model of a study, and how well its classifier reproduces the labels."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.genes import match_features
from subtype_assets.ingest.locked_features import ids_of
from subtype_assets.methods.arrays import NO_LABEL, Bools, Ints
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.prepare.harmonise import Harmonisation
from subtype_assets.methods.prepare.network.perturbation import Perturbation
from subtype_assets.methods.transfer.cross_validation import (
    call_held_out,
    measure_recovery,
)
from subtype_assets.methods.transfer.locked import LockedClassifier
from subtype_assets.methods.transfer.model import (
    LockedModel,
    LockedView,
    for_classifier,
    training_set,
)
from subtype_assets.methods.transfer.risk import RiskRule
from subtype_assets.methods.transfer.rules import RULES
from subtype_assets.methods.transfer.tree import Branches, tree_of
from subtype_assets.methods.views import Views
from subtype_assets.steps import tables
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.loading import (
    aligned,
    load_harmonised,
    load_preparation,
    load_state,
    rows_of,
    state_rows,
)
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, GROUP, NUMBER, SHARE, TEXT, Table, one_of

if TYPE_CHECKING:
    from subtype_assets.methods.signatures.signature import PairSignature

CLASSIFIER_RECOVERY = Table(
    "classifier_recovery",
    "How well the classifier reproduces discovery's labels: Cohen's kappa with its 95% interval.",
    {"rule": TEXT, "evidence": one_of("cross_validated", "apparent"), "features": COUNT}
    | dict.fromkeys(("kappa", "lower", "upper"), NUMBER.optional)
    | {"accuracy": SHARE.optional, "patients": COUNT},
)
CLASSIFIER_CONFUSION = Table(
    "classifier_confusion",
    "The patients of one subtype who get one call: held out in discovery, or in a validation "
    "cohort that has the study's `classes`.",
    {"cohort": TEXT, "subtype": GROUP, "called": GROUP.optional, "patients": COUNT},
)
CLASSIFIER_FALLBACKS = Table(
    "classifier_fallbacks",
    "The views from which a patient who lacks the others is called, and the cross-validated kappa.",
    {"views": TEXT, "kappa": NUMBER},
)


def build(
    inputs: Inputs, delivered: dict[str, str], classifier: dict[str, Any], seed: int
) -> Result:
    """`delivered` names the cohorts' view behind each clustered one that is read."""
    patients, clustered = load_harmonised(inputs)
    groups = groups_of(inputs, patients)
    if len(groups.names) < 2:
        raise InputError("The learners put every patient in one group. Choose other learners.")
    learned = {view: load_preparation(inputs, view) for view in delivered}
    preparations = choose_features(inputs, clustered, learned, classifier["features"])
    training = training_set(preparations, clustered, groups.labels)
    rule, tree = RULES[classifier["rule"]], _tree(inputs, groups)
    locked = LockedClassifier.fit(training.features, training.labels, seed, rule, tree)
    views = lock_views(inputs, delivered, preparations)
    used = training.labels != NO_LABEL
    held_out, _ = call_held_out(training.features, training.labels, rule, seed, tree)
    refitted, confidence = locked.classifier.predict(training.features, held_out.temper)
    locked = locked.with_fallbacks(training, held_out, seed)
    recoveries = {
        "cross_validated": held_out.recovery(seed),
        "apparent": measure_recovery(training.labels[used], refitted[used], seed),
    }
    summary = {"rule": classifier["rule"], "features": len(locked.features)}
    rows = [summary | {"evidence": level} | asdict(found) for level, found in recoveries.items()]
    state = state_rows(model=LockedModel(views, locked, groups.names, held_out.temper))
    called = refitted.copy()
    called[held_out.rows], confidence[held_out.rows] = held_out.labels, held_out.confidence
    # A label that the classifier would not have given has, at most, the chance that is left.
    confidence = np.where(called == groups.labels, confidence, np.fmin(confidence, 1 - confidence))
    written = {tables.STATE: state, CLASSIFIER_RECOVERY: rows}
    written[tables.LABEL_CONFIDENCE] = patients.assign(confidence=confidence)
    tested = Groups(patients.iloc[held_out.rows], held_out.truth, groups.names)
    written[CLASSIFIER_CONFUSION] = confusion("discovery", tested, held_out.labels)
    if len(views) > 1:
        written[CLASSIFIER_FALLBACKS] = [
            {"views": ", ".join(own.views), "kappa": own.kappa} for own in locked.fallbacks
        ]
    kappa = recoveries["cross_validated"].kappa
    summary |= {"views": list(preparations), "kappa": None if np.isnan(kappa) else kappa}
    summary["splits"] = len(locked.classifier.splits)
    return Result(written, summary)


def confusion(cohort: str, groups: Groups, called: Ints) -> list[dict[str, Any]]:
    """Rows of CLASSIFIER_CONFUSION."""
    names, counts = [*groups.names, None], Counter(zip(groups.labels, called, strict=True))
    return [
        {"cohort": cohort, "subtype": names[own], "called": names[call], "patients": count}
        for (own, call), count in sorted(counts.items())
    ]


def groups_of(inputs: Inputs, patients: pd.DataFrame) -> Groups:
    """The labels of these patients; -1 for one whom discovery gave none."""
    subtypes = aligned(patients, inputs.frame("labels", tables.LABELS))["subtype"]
    return Groups.of(patients.assign(subtype=subtypes))


def _tree(inputs: Inputs, groups: Groups) -> Branches | None:
    if not inputs.has("labels", tables.MEMBERSHIPS):
        return None
    members = inputs.frame("labels", tables.MEMBERSHIPS)
    rows = rows_of(members, groups.patients)
    return tree_of(groups.labels, (rows[at] for at in members.groupby("node").indices.values()))


def choose_features(
    inputs: Inputs, clustered: Views, learned: Mapping[str, Preparation], names: list[str]
) -> dict[str, Preparation]:
    """For each view of `learned` that has any, the features that the classifier may read."""
    chosen = {}
    for view in (view for view in clustered if view.name in learned):
        named = np.flatnonzero(_is_named(inputs, view.name, names)) if names else None
        if named is None or len(named):
            chosen[view.name] = for_classifier(learned[view.name], view.values, named)
    if not chosen:
        raise InputError(
            f"None of the names in `classifier: features` (such as {names[0]}) is a feature of "
            f"{' or '.join(learned)}. Correct them, or give `features: []` to use all."
        )
    return chosen


def lock_views(
    inputs: Inputs, delivered: dict[str, str], preparations: Mapping[str, Preparation]
) -> list[LockedView]:
    """From inputs named harmonised/VIEW (as clustered) and delivered/VIEW (before any stage)."""
    return [
        replace(
            _lock_view(inputs, f"delivered/{name}", delivered[name]),
            name=name,
            stage=_stage(inputs, name),
            preparation=preparation,
        )
        for name, preparation in preparations.items()
    ]


def _lock_view(inputs: Inputs, alias: str, view: str) -> LockedView:
    """What the harmonised view `alias` learned, with its features' ids."""
    features = inputs.frame(alias, tables.HARMONISED_FEATURES)
    lengths = features["length"].to_numpy(np.float64)
    harmonisation = load_state(inputs, alias, "harmonisation", Harmonisation)
    has_lengths = np.mean(lengths > 0) >= 0.5
    return LockedView(view, view, ids_of(features), lengths if has_lengths else None, harmonisation)


def lock_signature(inputs: Inputs, view: str, signature: "PairSignature") -> LockedModel:
    """A signature that was fitted on the `feature` names of the input harmonised/VIEW."""
    from subtype_assets.methods.signatures.signature import GROUP_NAMES

    locked = _lock_view(inputs, f"harmonised/{view}", view)
    # Correcting for batch would change the order of a patient's genes.
    locked = replace(locked, harmonisation=replace(locked.harmonisation, combat=None))
    names = pd.Index(locked.ids["feature"])
    first, second = names.get_indexer(signature.first), names.get_indexer(signature.second)
    assert (first >= 0).all() and (second >= 0).all()
    rule = RiskRule(first, second, signature.coefficients, signature.cut_off)
    return LockedModel([locked], rule, list(GROUP_NAMES))


def load_model(inputs: Inputs) -> LockedModel:
    return inputs.remember(load_state, ["model"], "model", "model", LockedModel)


def _stage(inputs: Inputs, view: str) -> Perturbation | None:
    source = f"harmonised/{view}"
    if inputs.artefacts[source].content == inputs.artefacts[f"delivered/{view}"].content:
        return None
    return load_state(inputs, source, "perturbation", Perturbation)


def _is_named(inputs: Inputs, view: str, names: list[str]) -> Bools:
    """The name of a categorical variable stands for all of its indicators."""
    features = inputs.frame(f"harmonised/{view}", tables.HARMONISED_FEATURES)
    variables = features["feature"].str.partition("=")[0].str.lower()
    is_variable = variables.isin([name.lower() for name in names]).to_numpy(bool)
    return is_variable | (match_features(features, names) >= 0)
