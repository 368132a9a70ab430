import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import Birch
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from subtype_assets.errors import InputError
from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.estimators import EnsembleClustering, LearnerClustering
from subtype_assets.methods.learners.snf import SNF
from subtype_assets.methods.registry import ENSEMBLES
from subtype_assets_tests.methods.planted import planted

MATRICES, TRUTH = planted()
IDS = [f"p{number}" for number in range(60)]
FRAMES = {name: pd.DataFrame(values, index=IDS) for name, values in MATRICES.items()}


@pytest.mark.parametrize("tables", [MATRICES, FRAMES, MATRICES["view0"], FRAMES["view0"]])
@pytest.mark.parametrize("learner", ["snf", SNF(neighbours=10), Birch()])
def test_takes_any_kind_of_table_and_of_learner(tables, learner):
    assert (clone(LearnerClustering(learner, n_clusters=3)).fit_predict(tables) == TRUTH).all()


@pytest.mark.parametrize("ensemble", ENSEMBLES)
def test_ensembles(ensemble):
    model = EnsembleClustering(ensemble, learners=["kmeans", "nemo", Birch()], n_clusters=3)
    model = clone(model).fit(FRAMES)
    assert (model.labels_ == TRUTH).all() and (model.confidence_ == 1).all()
    assert set(model.view_weights_) == (set(FRAMES) if ensemble == "weslr" else set())


def test_chooses_among_several_k_with_a_guide():
    guide = pd.Series(np.where(TRUTH > 0, "b", "a"), index=IDS).iloc[::-2]
    model = EnsembleClustering(n_clusters=range(2, 6), n_seeds=1).fit(FRAMES, guide=guide)
    assert model.n_clusters_ == 3 and (model.labels_ == TRUTH).all()


def test_ends_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), LearnerClustering("spectral"))
    pipeline.set_params(learnerclustering__n_clusters=3)
    assert (pipeline.fit_predict(MATRICES["view0"]) == TRUTH).all()


def test_missing_views_and_cells():
    first, second = FRAMES["view0"].iloc[10:].astype("Float64"), FRAMES["view1"].iloc[:50].copy()
    first.iloc[-1, 0] = pd.NA
    second.loc["empty"] = np.nan
    model = LearnerClustering(n_clusters=3).fit({"a": first, "b": second})
    labels = pd.Series(model.labels_, index=model.patients_)
    assert labels["empty"] == -1 and adjusted_rand(labels[IDS].to_numpy(), TRUTH) == 1


def test_a_wide_view_does_not_drown_a_narrow_one():
    views = MATRICES | {"wide": 100 * np.random.default_rng(0).normal(size=(60, 2000))}
    assert (LearnerClustering(n_clusters=3).fit_predict(views) == TRUTH).all()


def test_order_of_an_array_does_not_matter():
    noise, model = (
        np.random.default_rng(0).integers(4, size=(80, 6)),
        LearnerClustering("som_kmeans"),
    )
    assert (model.fit_predict(noise) == model.fit_predict(noise[::-1])[::-1]).all()


@pytest.mark.parametrize(
    ("model", "tables", "message"),
    [
        (LearnerClustering("kmean"), FRAMES, 'Did you mean "kmeans"'),
        (LearnerClustering("snf", settings={"neighbors": 3}), FRAMES, 'mean "neighbours"'),
        (LearnerClustering("snf", settings={"neighbours": 0}), FRAMES, "snf.neighbours"),
        (LearnerClustering(n_clusters=2.5), FRAMES, "whole number"),
        (LearnerClustering(), FRAMES["view0"].reset_index(), "not numbers"),
        (LearnerClustering(), FRAMES["view0"].iloc[[0, 0, 1]], "repeats ids"),
        (LearnerClustering(), FRAMES | {"array": MATRICES["view0"]}, "no ids"),
        (LearnerClustering(), np.arange(5), "patients by features"),
        (EnsembleClustering(learners=[]), FRAMES, "list of learners"),
    ],
)
def test_mistakes_are_named(model, tables, message):
    with pytest.raises(InputError, match=message):
        model.fit(tables)
