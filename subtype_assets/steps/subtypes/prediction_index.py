"""The cluster prediction index at each k."""

from subtype_assets.methods.procedure import common_space
from subtype_assets.methods.selection.prediction_index import cluster_prediction_index
from subtype_assets.steps.loading import load_prepared
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, NUMBER, Table

PREDICTION_INDEX = Table(
    "prediction_index",
    "How well IntNMF on other patients predicts the k clusters of held-out ones, as a mean ARI.",
    {"k": COUNT, "cpi": NUMBER.optional},
    key=("k",),
)


def build(inputs: Inputs, ks: list[int], seed: int) -> Result:
    _, views = common_space(load_prepared(inputs)[1], seed)
    index = cluster_prediction_index(views, ks, seed)
    return Result({PREDICTION_INDEX: {"k": list(index), "cpi": list(index.values())}})
