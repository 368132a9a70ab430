import pytest
from sklearn.cluster import DBSCAN

from subtype_assets.errors import InputError
from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.learners.scikit import ScikitClusterer
from subtype_assets.methods.registry import make
from subtype_assets.methods.views import Views
from subtype_assets_tests.methods.planted import planted

MATRICES, TRUTH = planted()


@pytest.mark.parametrize("estimator", ["Birch", "GaussianMixture", DBSCAN(eps=9)])
def test_any_clusterer_labels_everyone(estimator):
    labels = ScikitClusterer(estimator=estimator).partition(Views.of(MATRICES), [3], 0).labels[3]
    assert labels.min() == 0 and adjusted_rand(labels, TRUTH) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimator": "birk"}, '^scikit-learn has no clusterer "birk". Did you mean "Birch"'),
        ({"estimator": "collections.Counter"}, "no clusterer"),
        ({"estimator": "k_means"}, "no clusterer"),
        ({"estimator": "FeatureAgglomeration"}, "clusterer"),
        ({"estimator": 3}, "must be a clusterer"),
        ({"estimator": "OPTICS", "params": {"memory": "cache"}}, 'cannot set "memory"'),
        ({"estimator": "Birch", "params": {"threshold": -1}}, "'threshold' parameter"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        make("sklearn", settings).partition(Views.of(MATRICES), [3], 0)
