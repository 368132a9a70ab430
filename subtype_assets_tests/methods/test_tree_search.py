import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from benchmarks.discovery.cohorts import behind_factors
from benchmarks.validity.clouds import NULL_CLOUDS
from subtype_assets.methods.selection.trough import trough_p_value
from subtype_assets.methods.tree.growth import grow
from subtype_assets.methods.tree.measurements import Measurements
from subtype_assets.methods.tree.spaces import node_spaces
from subtype_assets.methods.views import View, Views


def search(values, ks=range(2, 27), **settings):
    return grow(Views.of({"view": values}), ks, 1, **{"nodes": 0} | settings)


@pytest.mark.parametrize("k", [2, 4, 6])
def test_groups_are_found_behind_stronger_factors(k):
    values, planted = behind_factors(np.random.default_rng(k), [40] * k, 1000)
    tree = search(values)
    assert tree.verdict == "subtypes"
    assert adjusted_rand_score(planted, tree.labels) == 1


def test_a_group_of_one_percent_is_found():
    values, planted = behind_factors(np.random.default_rng(0), [1200, 780, 20], 2000)
    assert search(values).labels.tolist() == planted.tolist()


@pytest.mark.slow
def test_a_faint_group_of_80_among_40000_is_found():
    """Its component barely clears the noise, so the axes of a sample of the patients miss it."""
    random = np.random.default_rng(1)
    values = random.standard_normal((40_000, 300), np.float32)
    factors = random.standard_normal((40_000, 5), np.float32)
    values += factors @ (0.4 * random.standard_normal((5, 300), np.float32))
    values[:80, :60] += 1.1 * random.choice([-1, 1], 60)
    tree = search(values)
    assert tree.verdict == "subtypes"
    assert adjusted_rand_score(np.arange(40_000) < 80, tree.labels) > 0.9


def test_a_tall_nodes_components_are_those_of_all_its_patients():
    """The last of the twelve features is the sum of two others, and adds no component."""
    values = np.random.default_rng(0).normal(50, np.arange(1, 13), (9000, 12))
    values[:, -1] = values[:, 0] + values[:, 1]
    view = Measurements.of(Views.of({"view": values})[0])
    (space,) = node_spaces([view], np.arange(9000), 10, np.random.default_rng(0))
    expected = PCA(11).fit_transform(values)
    np.testing.assert_allclose(np.abs(space.scores), np.abs(expected), atol=0.01)
    covariances = (values - values.mean(axis=0)).T @ space.scores / 9000
    np.testing.assert_allclose(space.loadings, covariances, atol=0.01)


def test_clouds_are_rarely_called_subtypes():
    """At 5%, 11 or more of these 110 would come up in about 2% of draws; at 17%, in 99%."""
    clouds = [
        cloud(np.random.default_rng([run, at]), 60)
        for at, cloud in enumerate(NULL_CLOUDS.values())
        for run in range(10)
    ]
    assert sum(search(values).verdict == "subtypes" for values in clouds) <= 10


def test_features_with_two_modes_make_no_gap_of_one_continuous_factor():
    random = np.random.default_rng(0)
    latent = random.normal(size=(300, 1)) + 0.3 * random.normal(size=(300, 120))
    values = np.tanh(4 * latent) + 0.1 * latent
    assert trough_p_value(values.mean(axis=1) / 2 + 0.5, 5) < 1e-6
    assert search(values).verdict == "no_evidence"


def test_the_trough_test_keeps_its_size_on_a_flat_law():
    samples = np.random.default_rng(0).uniform(-0.5, 1.5, (2000, 60))
    assert 0.005 < np.mean([trough_p_value(places, 5) < 0.05 for places in samples]) < 0.05


def test_a_view_of_principal_scores_keeps_its_subtypes():
    values, planted = behind_factors(np.random.default_rng(1), [40] * 3, 1000)
    vectors, sizes, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    tree = search((vectors * sizes)[:, :45])
    assert tree.verdict == "subtypes"
    assert adjusted_rand_score(planted, tree.labels) == 1


@pytest.mark.parametrize("seed", range(10))
def test_ten_patients_of_noise_get_two_groups_of_five(seed):
    tree = search(np.random.default_rng(seed).normal(size=(10, 50)))
    assert np.bincount(tree.labels).tolist() == [5, 5]


def test_further_strata_change_neither_labels_nor_verdict():
    values, _ = behind_factors(np.random.default_rng(2), [60, 50, 40], 300)
    few, many = search(values), search(values, nodes=30)
    assert len(list(many.root.walk())) > len(list(few.root.walk()))
    assert (many.labels.tolist(), many.p_value) == (few.labels.tolist(), few.p_value)


@pytest.mark.parametrize(
    ("name", "shape", "is_kept"),
    [
        ("site", lambda side, noise: 3 * side + np.arange(120) % 3, True),
        ("site", lambda side, noise: side, False),
        ("plate", lambda side, noise: 3 * side + np.arange(120) % 3, False),
        ("depth", lambda side, noise: 2.7 * side + noise, True),
        ("scan date", lambda side, noise: np.arange(120.0), False),
    ],
)
def test_a_gap_is_kept_if_its_factor_cannot_have_made_it(name, shape, is_kept):
    values, planted = behind_factors(np.random.default_rng(3), [60, 60], 1000)
    factor = shape(planted, np.random.default_rng(0).normal(size=120))
    root = search(values, factors={name: factor}).root
    split = root.split if is_kept else root.set_aside[0]
    assert (split.follows, split.verdict) == (name, "gap" if is_kept else "set_aside")
    assert adjusted_rand_score(planted, split.side) == 1


@pytest.mark.parametrize("seed", range(5))
def test_patients_with_only_a_second_view_are_placed_by_it(seed):
    random, planted = np.random.default_rng(seed), np.arange(90) % 2
    views = []
    for name, present in (("first", np.arange(90) < 57), ("second", np.arange(90) >= 45)):
        values = 1.5 * random.normal(size=(2, 30))[planted] + random.normal(size=(90, 30))
        views.append(View(name, values[present], present))
    assert adjusted_rand_score(planted, grow(Views(views), [2], 1, nodes=0).labels) == 1


def test_more_single_features_than_can_be_set_aside_still_give_two_groups():
    random = np.random.default_rng(0)
    values = random.normal(size=(100, 40))
    values[:, :12] += np.geomspace(400, 10, 12) * (random.random((100, 12)) < 0.4)
    tree = search(values)
    assert (tree.verdict, tree.p_value, len(tree.groups)) == ("no_evidence", 1, 2)
    assert tree.root.split.verdict == "forced" and tree.root.split.feature < 12


def test_a_distinct_stratum_is_labelled_and_not_called_a_gap():
    """Beside one real subtype, 40 patients hold a programme in amounts that fade to none."""
    random = np.random.default_rng(4)
    values, planted = behind_factors(random, [200, 40], 1000)
    values[:40] += np.outer(np.linspace(0, 3, 40), random.normal(size=1000) * 0.4)
    tree = search(values)
    assert len(tree.root.gaps) == 1
    assert len(tree.groups) == 3 and set(tree.groups[-1].patients) <= set(range(40))
    assert tree.groups[1].patients.tolist() == np.flatnonzero(planted).tolist()


@pytest.mark.parametrize("shape", [(60, 50), (120, 500)])
def test_a_cut_through_independent_features_is_no_stratum(shape):
    trees = [search(np.random.default_rng(seed).normal(size=shape)) for seed in range(10)]
    assert {tree.root.split.verdict for tree in trees} == {"forced"}
