"""What every learner in the registry must do."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.estimators import LearnerClustering
from subtype_assets.methods.registry import LEARNERS, make
from subtype_assets.methods.views import View, Views
from subtype_assets_tests.methods.planted import planted

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

QUICK = {
    "sklearn": {"estimator": "AgglomerativeClustering"},
    "pinsplus": {"perturbations": 5, "starts": 10},
    "monti": {"draws": 50},
    "iclusterbayes": {"burn_in": 30, "draws": 30},
    "intnmf": {"starts": 3},
    "nmf": {"runs": 5},
    "subtype_gan": {"steps": 60},
}
MATRICES, TRUTH = planted()


@pytest.fixture(params=LEARNERS)
def learner(request):
    return make(request.param, QUICK.get(request.param, {}))


def labels_of(learner, matrices, k):
    labels = learner.partition(Views.of(matrices), [k], seed=1).labels[k]
    sizes = np.bincount(labels)
    assert len(sizes) <= k and sizes.all() and (np.diff(sizes) <= 0).all()
    return labels


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_finds_clear_groups_and_leaves_its_input_alone(learner, precision):
    matrices = {name: values.astype(precision) for name, values in MATRICES.items()}
    assert adjusted_rand(labels_of(learner, matrices, 3), TRUTH) > 0.9
    assert all((matrices[name] == MATRICES[name].astype(precision)).all() for name in matrices)


def test_order_of_rows_and_of_views_does_not_matter(learner):
    frames = {name: pd.DataFrame(values) for name, values in planted(gap=0.2)[0].items()}
    shuffled = {
        name: frames[name].sample(frac=1, random_state=seed)
        for seed, name in enumerate(reversed(frames))
    }
    first, second = (LearnerClustering(learner, n_clusters=3).fit(x) for x in (frames, shuffled))
    assert (first.labels_[second.patients_] == second.labels_).all()


def test_one_view(learner):
    one = {"only": MATRICES["view0"]}
    if learner.min_views > 1:
        with pytest.raises(InputError, match="Add a view"):
            labels_of(learner, one, 3)
    else:
        assert adjusted_rand(labels_of(learner, one, 3), TRUTH) > 0.9


def test_duplicate_rows(learner):
    rows = np.r_[np.arange(60), np.arange(30), np.zeros(8, dtype=int)]
    labels = labels_of(learner, {name: values[rows] for name, values in MATRICES.items()}, 3)
    assert (labels == labels[rows]).all()
    assert adjusted_rand(labels[:60], TRUTH) > 0.9


def test_fewer_distinct_rows_than_clusters(learner):
    rows = np.tile([np.argmax(TRUTH == 0), np.argmax(TRUTH == 1)], 15)
    labels = labels_of(learner, {name: values[rows] for name, values in MATRICES.items()}, 3)
    assert not set(labels[::2]) & set(labels[1::2])


def test_constant_features(learner):
    padded = {name: np.c_[values, np.full((60, 3), 0.7)] for name, values in MATRICES.items()}
    assert adjusted_rand(labels_of(learner, padded, 3), TRUTH) > 0.9


def test_a_few_features_of_noise(learner):
    noise = np.random.default_rng(0).normal(size=(2, 40, 1))
    assert labels_of(learner, dict(zip("ab", noise, strict=True)), 4).max() > 0


@pytest.mark.parametrize("k", [7, 8])
def test_k_near_n(learner, k):
    labels = labels_of(learner, {name: values[:8] for name, values in MATRICES.items()}, k)
    assert labels.max() >= 2


def test_k_above_n_is_refused(learner):
    with pytest.raises(InputError, match="Lower k"):
        labels_of(learner, MATRICES, 61)


def test_labels_do_not_depend_on_the_other_ks(learner):
    matrices = planted(gap=0.2)[0]
    together = learner.partition(Views.of(matrices), [2, 3, 11], seed=1).labels[3]
    assert (together == labels_of(learner, matrices, 3)).all()


def test_patients_who_lack_a_view_get_their_group(learner):
    present = np.arange(60) % 6 > 0
    views = Views([View("a", MATRICES["view0"]), View("b", MATRICES["view1"][present], present)])
    found = learner.partition(views, [3], seed=1)
    assert adjusted_rand(found.labels[3], TRUTH) > 0.9
    assert (found.is_fitted == (present | learner.takes_partial_views)).all()
