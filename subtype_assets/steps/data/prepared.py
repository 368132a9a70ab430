"""Which features of a view the learners see, and how they are filled and scaled."""

from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.gene_sets import read_gene_list
from subtype_assets.ingest.genes import match_features
from subtype_assets.methods.arrays import Bools, Floats
from subtype_assets.methods.blocks import moments
from subtype_assets.methods.prepare.features import MAX_MISSING, needs_standardising, unusable
from subtype_assets.methods.procedure import FeatureRule, prepare
from subtype_assets.methods.views import View
from subtype_assets.steps import tables
from subtype_assets.steps.data.dropped import DROPPED_FEATURES, dropped
from subtype_assets.steps.loading import load_follow_up, load_view, state_rows
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import TEXT, Table

PREPARED_FEATURES = Table(
    "prepared_features", "A feature that the learners see.", {"view": TEXT, "feature": TEXT}
)

_LEAST_MATCHED = 0.02


def build(
    inputs: Inputs,
    view: str,
    genes: list[str] | str | None,
    rule: dict[str, Any],
    endpoint: str | None,
    seed: int,
    finds_unit: bool,
) -> Result:
    """With `finds_unit`, the values of a `numeric` view tell whether it has a common unit."""
    patients, values, features = load_view(inputs, view)
    allowed = allowed_features(inputs, features, genes)
    if rule["standardise"] is None:
        shown = values if finds_unit else None
        rule = rule | {"standardise": needs_standardising(features["scale"][0], shown)}
    chosen = FeatureRule(columns=None if allowed.all() else np.flatnonzero(allowed), **rule)
    follow_up = load_follow_up(inputs, patients, endpoint) if endpoint else None
    preparation = prepare(View(view, values), chosen, follow_up, seed)
    kept = features.iloc[preparation.kept]
    summary = {
        "features": len(kept),
        "offered": len(features),
        "listed": len(_listed(inputs, genes)) or None,
        "allowed": allowed.sum(),
        "mostly_missing": preparation.n_sparse,
        "constant": preparation.n_constant,
        "imputed_cells": preparation.n_imputed,
        "reads_outcome": chosen.reads_outcome,
        "standardised": chosen.standardise,
        "components": None if preparation.axes is None else preparation.axes.shape[1],
    }
    state = state_rows(rule=chosen, preparation=preparation)
    has_unusable = preparation.n_sparse or preparation.n_constant
    names = _unusable(values, features["feature"], allowed) if has_unusable else {}
    rows, warnings = dropped(view, names, int(allowed.sum()))
    written = {PREPARED_FEATURES: kept, DROPPED_FEATURES: rows, tables.STATE: state}
    return Result(written, summary | warnings)


def _unusable(values: Floats, names: pd.Series, allowed: Bools) -> dict[str, pd.Series]:
    is_sparse, is_constant = unusable(moments(values), len(values))
    return {
        f"missing in over {MAX_MISSING:.0%} of patients": names[is_sparse & allowed],
        "constant": names[is_constant & allowed],
    }


def _listed(inputs: Inputs, genes: list[str] | str | None) -> list[str]:
    return read_gene_list(inputs.locate(genes), genes) if isinstance(genes, str) else genes or []


def allowed_features(
    inputs: Inputs, features: pd.DataFrame, genes: list[str] | str | None
) -> Bools:
    """Those on the gene list, if any, that every input named measured/COHORT also has."""
    allowed = np.ones(len(features), dtype=bool)
    if names := _listed(inputs, genes):
        allowed &= match_features(features, names) >= 0
        if allowed.sum() < _LEAST_MATCHED * min(len(names), len(features)):
            raise InputError(
                f"Only {allowed.sum()} of the {len(names)} names in `features` (such as "
                f"{names[0]}) are features of the view (such as {features['feature'][0]}). Use the "
                "same kind of id, or list only genes that are measured."
            )
    for cohort in inputs.under("measured"):
        measured = inputs.frame(f"measured/{cohort}", tables.COHORT_FEATURES)
        allowed &= match_features(features, measured) >= 0
        if not allowed.any():
            raise InputError(
                f'`measured_in: validation` leaves no feature once "{cohort}" is counted. '
                "Validate in fewer cohorts."
            )
    return allowed
