import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from subtype_assets import InputError
from subtype_assets.methods.estimators import SubtypeTree

PLANTED = pd.Series(np.arange(120) % 3, [f"p{number}" for number in range(120)])


def simulate(width, seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(3, width))[PLANTED] + random.normal(size=(120, width))
    return pd.DataFrame(values, PLANTED.index).add_prefix("f")


@pytest.fixture(scope="module")
def views():
    return {"mrna": simulate(200, 1), "protein": simulate(40, 2)}


@pytest.fixture(scope="module")
def model(views):
    return SubtypeTree().fit({"mrna": views["mrna"][:85], "protein": views["protein"][10:90]})


def test_patients_who_lack_a_view_get_their_subtype(model):
    assert (model.verdict_, model.n_clusters_) == ("subtypes", 3) and model.p_value_ < 0.001
    assert adjusted_rand_score(PLANTED[model.patients_], model.labels_) == 1
    held = model.memberships_.groupby("node")["patient"].agg(list)
    assert held.map(len).to_dict() == model.splits_.set_index("node")["patients"].to_dict()
    assert held["1"] == model.patients_[model.labels_ == 1].tolist()


def test_a_new_patient_gets_the_same_call_alone_and_in_any_column_order(model, views):
    new = {name: frame[90:] for name, frame in views.items()}
    calls = model.predict(new)
    assert calls.tolist() == model.labels_[:3][PLANTED[90:]].tolist()
    alone = {name: frame.iloc[[4], ::-1] for name, frame in new.items()}
    assert model.predict(alone).tolist() == [calls[4]]
    assert model.predict({"protein": new["protein"]}).tolist() == calls.tolist()
    with pytest.raises(InputError, match='Did you mean "mrna"'):
        model.predict({"mrnas": new["mrna"]})


def test_the_order_of_rows_does_not_matter(views):
    model = SubtypeTree(4)
    first = model.fit_predict(views["mrna"].to_numpy())
    assert len(set(first)) == 4
    assert (clone(model).fit_predict(views["mrna"].to_numpy()[::-1])[::-1] == first).all()


@pytest.mark.parametrize(("ks", "k"), [([2, 3, 4], 3), ([2, 5], 2), ([4, 6], 4)])
def test_a_list_of_k_bounds_the_cut(views, ks, k):
    assert SubtypeTree(ks).fit(views["protein"]).n_clusters_ == k


def test_a_plate_is_set_aside_unless_it_is_the_guide(views):
    plate = pd.Series(np.arange(120) // 60, PLANTED.index)
    values = views["mrna"] + 3 * np.outer(plate, np.random.default_rng(3).normal(size=200))
    technical = pd.DataFrame({"plate": plate[::-1]})
    model = SubtypeTree().fit(values, technical=technical)
    assert model.splits_["follows"].dropna().tolist() == ["plate"]
    assert adjusted_rand_score(PLANTED, model.labels_) == 1
    assert model.fit(values, technical=technical, guide=plate).n_clusters_ == 6


def test_counts_are_normalised_and_a_copy_is_left_out(views):
    random = np.random.default_rng(4)
    depth = random.uniform(0.5, 2, (120, 1))
    counts = random.poisson(depth * np.exp2(views["mrna"] + random.normal(7, 2, 200)))
    model = SubtypeTree(scale="counts").fit(np.vstack([counts, counts[:1]]))
    assert sorted(model.labels_[[0, 120]] == -1) == [False, True]
    assert adjusted_rand_score(PLANTED[1:], model.labels_[1:120]) == 1
    assert model.predict(3 * counts[1:9]).tolist() == model.labels_[1:9].tolist()


def test_one_cloud_gives_no_evidence():
    assert (
        SubtypeTree().fit(np.random.default_rng(5).normal(size=(80, 20))).verdict_ == "no_evidence"
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"n_clusters": 1},
        {"min_size": 1},
        {"rule": "near"},
        {"scale": "log"},
        {"scale": {"x": "tpm"}},
    ],
)
def test_a_wrong_parameter_is_named(views, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        SubtypeTree(**settings).fit(views["protein"])
