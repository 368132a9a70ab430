"""The gene network of the reference subjects, and the cases' perturbation features."""

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.prepare.network.perturbation import (
    MIN_REFERENCES,
    Feature,
    Perturbation,
)
from subtype_assets.steps import tables
from subtype_assets.steps.data.patients import REFERENCE_FLOW
from subtype_assets.steps.data.prepared import allowed_features
from subtype_assets.steps.loading import KEY, load_state, load_view, state_rows
from subtype_assets.store.objects import Matrix
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import FLAG, TEXT, Table

REFERENCE_GENES = Table(
    "reference_genes", "A column of the references' values.", {"gene": TEXT}, is_view=False
)
NETWORK_EDGES = Table(
    "network_edges",
    "Two genes that are joined in the references' network. If directed, from `gene` to `other`.",
    {"gene": TEXT, "other": TEXT, "is_directed": FLAG},
)


def gather_references(inputs: Inputs, view: str, genes: list[str] | str | None) -> Result:
    """Genes that `features` rules out are blanked, so that no blanket can hold them."""
    alias = f"harmonised/{view}"
    count = (
        len(inputs.frame(alias, tables.REFERENCES)) if inputs.has(alias, tables.REFERENCES) else 0
    )
    if count < MIN_REFERENCES:
        left = inputs.frame("patients", REFERENCE_FLOW)["remaining"]
        raise InputError(
            f"A gene network needs at least {MIN_REFERENCES} reference subjects, and the view "
            f'"{view}" has {count}. Samples left after each `reference` condition: '
            f"{', '.join(map(str, left))}. Give conditions that the cohort's controls meet."
        )
    rows, values = inputs.matrix(alias, tables.REFERENCES)
    features = inputs.frame(alias, tables.HARMONISED_FEATURES)
    allowed = allowed_features(inputs, features, genes)
    return Result(
        {
            tables.REFERENCES: Matrix(rows[KEY], np.where(allowed, values, np.float32("nan"))),
            REFERENCE_GENES: {"gene": features["feature"]},
        },
        {"view": view, "references": count, "genes": allowed.sum()},
    )


def learn(inputs: Inputs, most_variable: int, penalty: float, feature: Feature) -> Result:
    values = inputs.matrix("references", tables.REFERENCES).values
    network = Perturbation.fit(values, most_variable, penalty, feature)
    genes = inputs.frame("references", REFERENCE_GENES)["gene"].to_numpy()[network.columns]
    edges = pd.DataFrame(genes[network.edges], columns=["gene", "other"])
    blankets = np.diff(network.starts)
    return Result(
        {
            NETWORK_EDGES: edges.assign(is_directed=network.is_directed),
            tables.STATE: state_rows(perturbation=network),
        },
        {
            "references": network.references,
            "genes": len(genes),
            "edges": len(edges),
            "unconnected": np.sum(blankets == 0),
            "median_blanket": np.median(blankets),
        },
    )


def load_network(inputs: Inputs) -> Perturbation:
    return load_state(inputs, "network", "perturbation", Perturbation)


def perturb(inputs: Inputs, view: str, name: str) -> Result:
    """The same tables as a harmonised view has, so that every later step can read it as one."""
    patients, values, features = load_view(inputs, view)
    network = load_network(inputs)
    # Squares are standardised by default, as any `numeric` view is. Cube roots share a scale.
    scale = "numeric" if network.feature == "squared" else "perturbation"
    features = features.iloc[network.columns].assign(
        view=name, position=range(len(network.columns)), scale=scale
    )
    return Result(
        {
            tables.HARMONISED_VALUES: Matrix(patients.assign(view=name), network.transform(values)),
            tables.HARMONISED_FEATURES: features,
            tables.STATE: inputs.frame("network", tables.STATE),
        },
        {
            "patients": len(patients),
            "features": len(features),
            "normalisation": "departures from the reference network",
            "batch": f"It is made from the view {view}, and clustered in its place.",
            "corrected": False,
        },
    )
