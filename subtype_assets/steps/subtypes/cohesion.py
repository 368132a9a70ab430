"""How well each subtype holds together: its silhouettes, and the runs for the consensus matrix."""

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import NO_LABEL
from subtype_assets.methods.ensembles.consensus_matrix import resampled_kmeans, shown_patients
from subtype_assets.methods.procedure import common_space
from subtype_assets.methods.selection.indices import silhouettes
from subtype_assets.steps import tables
from subtype_assets.steps.groups import codes_of
from subtype_assets.steps.loading import KEY, aligned, load_prepared
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, GROUP, NUMBER, TEXT, Table

SILHOUETTES = Table(
    "silhouettes",
    "A patient's silhouette width in the features that were clustered.",
    tables.PATIENT | {"subtype": GROUP, "silhouette": NUMBER},
    key=tables.PATIENT_KEY,
)
CONSENSUS_RUNS = Table(
    "consensus_runs",
    "A patient of the consensus matrix, with a cluster in one run; none if it was not drawn.",
    {"learner": TEXT, "seed": COUNT} | tables.PATIENT | {"cluster": COUNT.optional},
    is_view=False,
)

_MOST_SHOWN = 500


def build(inputs: Inputs, seed: int) -> Result:
    """The runs are the `votes` of any input. With fewer than two, k-means is resampled here."""
    patients, views = load_prepared(inputs)
    subtypes = aligned(patients, inputs.frame("labels", tables.LABELS))["subtype"]
    labels = codes_of(subtypes)[0]
    rows, space = common_space(views, seed)
    is_labelled = labels[rows] != NO_LABEL
    points = space.scores if space.shape[0] <= space.shape[1] else space.values.astype(float)
    rows, scores = rows[is_labelled], points[is_labelled]
    k = len(np.unique(labels[rows]))
    if k < 2:
        return Result({SILHOUETTES: [], CONSENSUS_RUNS: []})
    widths = silhouettes(scores, {k: labels[rows]})[k]
    widths = patients.iloc[rows].assign(subtype=subtypes.iloc[rows], silhouette=widths)

    runs = _votes(inputs, patients.iloc[shown_patients(labels, _MOST_SHOWN, seed)])
    is_resampled = len(runs.drop_duplicates(["learner", "seed"])) < 2
    if is_resampled:
        shown = shown_patients(labels[rows], _MOST_SHOWN, seed)
        runs = pd.concat(
            patients.iloc[rows[shown]].assign(
                learner="kmeans", seed=number, cluster=np.where(run == NO_LABEL, np.nan, run)
            )
            for number, run in enumerate(resampled_kmeans(scores[shown], k, seed), 1)
        )
    summary = {"mean_silhouette": widths["silhouette"].mean(), "is_resampled": is_resampled}
    return Result({SILHOUETTES: widths, CONSENSUS_RUNS: runs}, summary)


def _votes(inputs: Inputs, shown: pd.DataFrame) -> pd.DataFrame:
    """A run's own clusters where they are given: alignment drops those that match no subtype."""
    for alias in inputs.artefacts:
        if inputs.has(alias, tables.VOTES):
            votes = inputs.frame(alias, tables.VOTES).merge(shown, on=KEY)
            codes = codes_of(votes["cluster" if votes["cluster"].notna().any() else "subtype"])[0]
            return votes.assign(cluster=np.where(codes == NO_LABEL, np.nan, codes))
    return pd.DataFrame(columns=list(CONSENSUS_RUNS.columns))
