import numpy as np
import pytest

from subtype_assets.methods.selection.prediction_index import cluster_prediction_index
from subtype_assets.methods.views import View, Views
from subtype_assets_tests.methods.planted import planted


def test_peaks_at_the_planted_k_whatever_else_is_asked():
    views = Views.of(planted(sizes=(50, 50, 50))[0])
    index = cluster_prediction_index(views, [2, 3, 4, 5], seed=1)
    assert max(index, key=index.get) == 3 and index[3] > 0.9
    assert cluster_prediction_index(views, [4], seed=1)[4] == pytest.approx(index[4])


def test_is_near_zero_on_wide_noise():
    noise = np.random.default_rng(0).normal(size=(200, 300))
    assert abs(cluster_prediction_index(Views.of({"noise": noise}), [3], seed=1)[3]) < 0.05


def test_uses_complete_patients_and_is_missing_where_folds_are_too_small():
    matrices, present = planted()[0], np.arange(60) < 20
    views = Views([View("a", matrices["view0"]), View("b", matrices["view1"][present], present)])
    index = cluster_prediction_index(views, [2, 4], seed=1)
    assert np.isfinite(index[2]) and np.isnan(index[4])


def test_is_missing_when_nothing_varies():
    assert np.isnan(cluster_prediction_index(Views.of({"a": np.ones((50, 3))}), [2], seed=1)[2])
