"""Which genes' perturbation shapes the leading components, and marks each subtype."""

from dataclasses import replace

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.learners.louvain import capped_z_scores
from subtype_assets.methods.prepare.network.drivers import component_drivers
from subtype_assets.methods.prepare.network.picture import tsne
from subtype_assets.methods.views import View
from subtype_assets.steps import tables
from subtype_assets.steps.loading import aligned, load_preparation, load_view
from subtype_assets.steps.network.perturbation import load_network
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import AMOUNT, COUNT, GROUP, NUMBER, SHARE, TEXT, Table

NETWORK_DRIVERS = Table(
    "network_drivers",
    "One of the five genes with the largest loadings on a component of the perturbation features.",
    {"component": COUNT, "variance_share": SHARE, "gene": TEXT, "loading": NUMBER},
)
NETWORK_NEIGHBOURS = Table(
    "network_neighbours",
    "A member of the Markov blanket of a gene that drives a component.",
    {"gene": TEXT, "neighbour": TEXT},
)
PERTURBATIONS = Table(
    "perturbations",
    "A gene's median absolute residual in a subtype and in the other patients, as a multiple of "
    "what the references' errors lead one to expect. The quartiles are the subtype's.",
    {"gene": TEXT, "subtype": GROUP, "perturbation": AMOUNT.optional, "in_others": AMOUNT.optional}
    | dict.fromkeys(("lower_quartile", "upper_quartile"), AMOUNT.optional),
)
TSNE = Table(
    "tsne",
    "A patient's place in a t-SNE picture of the perturbation features.",
    tables.PATIENT | {"x": NUMBER, "y": NUMBER},
)

_COMPONENTS = 6
_NORMAL_MEDIAN = 0.6745  # of the absolute value of a standard normal


def build(inputs: Inputs, view: str, z_scores: bool, seed: int) -> Result:
    patients, values, features = load_view(inputs, view)
    network, preparation = load_network(inputs), load_preparation(inputs, view)
    genes = features["feature"].to_numpy()
    clustered = replace(preparation, axes=None).transform(values)
    space = capped_z_scores(clustered) if z_scores else View(view, clustered)
    drivers = component_drivers(space, _COMPONENTS)
    leading, top = preparation.kept[drivers.genes.ravel()], drivers.genes.shape[1]
    drawn, places = tsne(space.scores[:, :_COMPONENTS], seed)
    residuals = values ** (1.5 if network.feature == "cube_root" else 0.5)
    subtypes = aligned(patients, inputs.frame("labels", tables.LABELS))["subtype"]
    return Result(
        {
            NETWORK_DRIVERS: {
                "component": np.arange(len(leading)) // top + 1,
                "variance_share": drivers.variance_shares.repeat(top),
                "gene": genes[leading],
                "loading": drivers.loadings.ravel(),
            },
            NETWORK_NEIGHBOURS: [
                {"gene": genes[gene], "neighbour": neighbour}
                for gene in np.unique(leading)
                for neighbour in genes[network.blanket(gene)]
            ],
            PERTURBATIONS: _by_subtype(residuals, subtypes, genes),
            TSNE: patients.iloc[drawn].assign(x=places[:, 0], y=places[:, 1]),
        },
        {"components": len(drivers.genes), "patients": len(patients), "drawn": len(drawn)},
    )


def _by_subtype(residuals: Floats, subtypes: pd.Series, genes: np.ndarray) -> pd.DataFrame:
    sizes = pd.DataFrame(residuals / _NORMAL_MEDIAN, columns=genes)
    return pd.concat(
        pd.DataFrame(
            {
                "gene": genes,
                "subtype": name,
                "perturbation": sizes[subtypes == name].median(),
                "lower_quartile": sizes[subtypes == name].quantile(0.25),
                "upper_quartile": sizes[subtypes == name].quantile(0.75),
                "in_others": sizes[subtypes != name].median(),
            }
        )
        for name in sorted(subtypes.unique())
    )
