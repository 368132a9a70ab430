"""Every learner and ensemble side by side, at the study's k. No follow-up is read here."""

from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.agreement import adjusted_rand, normalised_mutual_information
from subtype_assets.methods.arrays import NO_LABEL, Ints
from subtype_assets.methods.procedure import combine, common_space, voters_at
from subtype_assets.methods.registry import make
from subtype_assets.methods.selection.indices import calinski_harabasz, davies_bouldin, silhouettes
from subtype_assets.methods.views import Views
from subtype_assets.steps import tables
from subtype_assets.steps.groups import codes_of
from subtype_assets.steps.loading import load_columns, load_groups, load_guide, load_prepared
from subtype_assets.steps.subtypes.method_labels import (
    COMPARED,
    ENSEMBLE_LABELS,
    METHOD_LABELS,
    MethodLabels,
    load_methods,
    method_rows,
)
from subtype_assets.steps.subtypes.partitions import load_runs
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, FLAG, NUMBER, TEXT, Table

_INDICES = ("silhouette", "davies_bouldin", "calinski_harabasz")

METHOD_COMPARISON = Table(
    "method_comparison",
    "An ensemble or a learner's first run, at the study's k; or a rerun. `is_used` marks the "
    "study's own ensemble, and `consensus_ari` is the agreement with the study's labels or calls.",
    COMPARED
    | {
        "is_used": FLAG,
        "patients": COUNT,
        "clusters": COUNT,
        "smallest": COUNT,
        "consensus_ari": NUMBER.optional,
    }
    | dict.fromkeys(_INDICES, NUMBER.optional),
)
METHOD_AGREEMENT = Table(
    "method_agreement",
    "How far one method's clusters agree with a known grouping.",
    COMPARED
    | {"variable": TEXT, "patients": COUNT, "ari": NUMBER.optional, "nmi": NUMBER.optional},
)


def build_ensemble(inputs: Inputs, ensemble: str, seed: int) -> Result:
    """One that these data do not allow gives no rows, and the report says why."""
    patients, views = load_prepared(inputs)
    k = _chosen_k(inputs)
    voters = {k: voters_at(load_runs(inputs, patients), k)}
    try:
        found = combine(views, voters, make(ensemble, {}), load_guide(inputs, patients), seed)[k]
    except InputError as error:
        return Result({ENSEMBLE_LABELS: []}, {"refusal": str(error)})
    rows = method_rows(patients, {("ensemble", ensemble): found.labels})
    return Result({ENSEMBLE_LABELS: rows}, {"k": k, "clusters": found.labels.max() + 1})


def build(inputs: Inputs, ensemble: str, seed: int) -> Result:
    patients, views = load_prepared(inputs)
    k, consensus = _chosen_k(inputs), load_groups(inputs).labels
    methods: MethodLabels = {("ensemble", ensemble): consensus}
    for name in inputs.under("ensembles"):
        methods |= load_methods(inputs, f"ensembles/{name}", ENSEMBLE_LABELS)[1]
    for name, runs in load_runs(inputs, patients).items():
        methods["learner", name] = runs[0].labels[k]
    known = known_classes(inputs, patients)
    written = side_by_side("discovery", patients, views, methods, consensus, known, seed)
    written[METHOD_COMPARISON][0]["is_used"] = True
    return Result(written, {"k": k, "methods": len(methods)})


def known_classes(inputs: Inputs, patients: pd.DataFrame) -> dict[str, Ints]:
    return {
        variable: codes_of(column)[0]
        for alias in ("compare_with", "guide")
        for variable, column in load_columns(inputs, alias, patients).items()
    }


def side_by_side(
    cohort: str,
    patients: pd.DataFrame,
    views: Views,
    methods: MethodLabels,
    own: Ints,
    known: dict[str, Ints],
    seed: int,
) -> dict[Table, Any]:
    """The three tables of some partitions, against the study's `own` labels and `known` classes."""
    indices = _indices(views, list(methods.values()), seed)
    compared, agreement = [], []
    for index, ((kind, name), labels) in enumerate(methods.items()):
        method = {"cohort": cohort, "kind": kind, "method": name}
        sizes = np.unique(labels[labels != NO_LABEL], return_counts=True)[1]
        row = {"patients": sizes.sum(), "clusters": len(sizes), "smallest": sizes.min()}
        row |= {"consensus_ari": _agreement(labels, own)["ari"], "is_used": False}
        compared.append(method | row | indices.get(index, dict.fromkeys(_INDICES)))
        agreement += [method | {"variable": v} | _agreement(labels, c) for v, c in known.items()]
    return {
        METHOD_COMPARISON: compared,
        METHOD_AGREEMENT: agreement,
        METHOD_LABELS: method_rows(patients, methods) if methods else [],
    }


def _chosen_k(inputs: Inputs) -> int:
    candidates = inputs.frame("labels", tables.CANDIDATES)
    return int(candidates.loc[candidates["is_chosen"], "k"].iloc[0])


def _indices(views: Views, partitions: list[Ints], seed: int) -> dict[int, dict[str, float]]:
    """All on the same patients; none for a partition that leaves any of them out."""
    rows, space = common_space(views, seed)
    whole = {n: at[rows] for n, at in enumerate(partitions) if (at[rows] != NO_LABEL).all()}
    widths = silhouettes(space.scores, whole)
    return {
        n: {
            "silhouette": float(widths[n].mean()),
            "davies_bouldin": davies_bouldin(space.scores, labels),
            "calinski_harabasz": calinski_harabasz(space.scores, labels),
        }
        for n, labels in whole.items()
    }


def _agreement(labels: Ints, classes: Ints) -> dict[str, float]:
    patients = int(np.count_nonzero((labels != NO_LABEL) & (classes != NO_LABEL)))
    if patients < 2:
        return {"patients": patients, "ari": np.nan, "nmi": np.nan}
    nmi = normalised_mutual_information(labels, classes)
    return {"patients": patients, "ari": adjusted_rand(labels, classes), "nmi": nmi}
