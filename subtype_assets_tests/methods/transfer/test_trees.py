"""The discriminant rule, and the descent of a tree, on simulated groups."""

import json

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.transfer.kappa import behind_factors
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.transfer.base import Classifier
from subtype_assets.methods.transfer.caller import Training
from subtype_assets.methods.transfer.cross_validation import cross_validate
from subtype_assets.methods.transfer.discriminant import Discriminant
from subtype_assets.methods.transfer.locked import LockedClassifier
from subtype_assets.methods.transfer.model import training_set
from subtype_assets.methods.transfer.rules import RULES, EuclideanCentroid
from subtype_assets.methods.transfer.tree import fit_classifier, tree_of
from subtype_assets.methods.views import View, Views

TREE = [[[0, 1], 2], 3, 4]


@pytest.fixture(scope="module")
def nested():
    """Large differences at the root fill a flat classifier's features; those below are small."""
    random, labels = np.random.default_rng(0), np.tile(np.arange(5), 2).repeat(30)
    values = random.normal(size=(300, 3000))
    values[:, :2400] += 3 * random.normal(size=(3, 2400))[np.maximum(labels - 2, 0)]
    values[labels == 2, 2400:2600] += random.choice([-1, 1], 200)
    values[labels == 1, 2600:2800] += random.choice([-1, 1], 200)
    return values[:150], labels[:150], values[150:], labels[150:]


@pytest.mark.parametrize(
    ("sizes", "width"), [((40,) * 3, 1000), ((195, 5), 1000), ((60, 55, 5), 20_000)]
)
def test_groups_behind_stronger_factors_are_recovered(sizes, width):
    assert cross_validate(*behind_factors(sizes, width), Discriminant, 0).kappa > 0.95


def test_on_few_features_it_is_scikit_learns_discriminant():
    random, labels = np.random.default_rng(0), np.repeat([0, 1, 2], [600, 300, 100])
    values = random.normal(size=(1000, 6)) + random.normal(size=(1000, 1))
    values += random.normal(size=(3, 6))[labels]
    ours = Classifier.fit(values, labels, Discriminant).predict(values)[0]
    assert np.mean(ours == LinearDiscriminantAnalysis().fit(values, labels).predict(values)) > 0.995


def test_unmeasured_features_are_integrated_out():
    values, labels = behind_factors((30, 20, 10), 40)
    rule, _ = Discriminant.fit(values, labels)
    covariance = np.eye(40) + rule.factors.T @ rule.factors
    for known in (np.arange(40) >= 0, np.arange(40) % 5 > 0):
        standard = ((values[0] - rule.mean) / rule.scale)[known]
        density = multivariate_normal(cov=covariance[np.ix_(known, known)])
        expected = density.logpdf(standard - rule.centroids[:, known]) + rule.priors
        [found] = rule.similarities(np.where(known, values[:1], np.nan))
        assert found - found[0] == pytest.approx(expected - expected[0])


def test_a_brighter_sample_keeps_its_call_though_one_groups_markers_are_all_raised():
    values, labels = np.random.default_rng(0).normal(size=(120, 6000)), np.arange(120) // 2 % 2
    values[labels == 1, :1200] += 1
    model = Classifier.fit(values[::2], labels[::2], Discriminant)
    for level in (-3, 0, 3):
        assert np.array_equal(model.predict(values[1::2] + level)[0], labels[1::2])


@pytest.mark.parametrize("width", [1, 15, 120])
def test_groups_that_differ_in_level_alone_are_told_apart(width):
    labels = np.arange(200) % 2
    values = np.random.default_rng(0).normal(size=(200, width)) + 8 * labels[:, None] / width**0.5
    assert cross_validate(values, labels, Discriminant, 0).kappa > 0.95


def test_indicators_and_tiny_groups_are_no_trouble():
    labels = np.arange(60) % 3
    for values in (np.eye(3)[labels], np.tile(np.eye(3)[labels], 30)):
        for n in (4, 60):
            model = Classifier.fit(values[:n], labels[:n], Discriminant)
            assert np.array_equal(model.predict(values)[0], labels)


def test_no_stored_axis_is_one_unusual_patients_profile():
    values, labels = behind_factors((40, 40), 1000)
    values[0] += np.random.default_rng(1).normal(0, 3, 1000)
    model = LockedClassifier.fit(values, labels, 0, Discriminant)
    rule, subspace = model.classifier.rule, model.typicality.subspace
    for part, axes in ((rule, rule.factors), (subspace, subspace.axes)):
        profile = (values[0] - part.mean) / part.scale
        assert np.abs(np.corrcoef(profile, axes[axes.any(axis=1)])[0, 1:]).max() < 0.7


def test_a_rare_distant_group_in_a_large_cohort_is_learned_and_called():
    values, labels = behind_factors((12_000, 20), 500)
    values[labels == 1] += np.random.default_rng(1).normal(0, 2, 500)
    is_new = np.arange(len(labels)) >= len(labels) - 10
    model = LockedClassifier.fit(values, np.where(is_new, -1, labels), 0, Discriminant)
    assert model.predict(values[is_new]).labels.tolist() == [1] * 10


def test_a_rare_group_is_not_lost_in_its_large_neighbours_branch():
    values, labels = behind_factors((150, 150, 6), 1000)
    assert cross_validate(values, labels, Discriminant, 0, [[0, 2], 1]).accuracy == 1


def test_each_split_chooses_its_own_features(nested):
    values, labels, _, _ = nested
    assert cross_validate(values, labels, Discriminant, 0, TREE).kappa > 0.95
    assert cross_validate(values, labels, Discriminant, 0).kappa < 0.7


@pytest.mark.parametrize("rule", RULES.values())
def test_a_descent_is_the_same_alone_and_from_stored_state(nested, rule):
    values, labels, new, truth = nested
    new = new[::5].copy()
    new[::2][np.random.default_rng(0).random(new[::2].shape) < 0.1] = np.nan
    model = LockedClassifier.fit(values, labels, 0, rule, TREE)
    calls = model.predict(np.asfortranarray(new))
    assert np.mean((calls.labels == truth[::5])[calls.reasons != "not_significant"]) > 0.9
    assert np.mean(calls.reasons == "not_significant") <= 0.1
    stored = LockedClassifier.from_state(json.loads(json.dumps(model.to_state())))
    assert stored.classifier.tree == TREE
    alone = [stored.predict(row[None]) for row in new]
    np.testing.assert_array_equal([call.labels[0] for call in alone], calls.labels)
    np.testing.assert_array_equal([call.confidence[0] for call in alone], calls.confidence)


def test_lacking_one_splits_features_needs_a_derived_tree(nested):
    values, labels, new, truth = nested
    model = LockedClassifier.fit(values, labels, 0, Discriminant, TREE)
    is_measured = np.ones(3000, dtype=bool)
    is_measured[model.classifier.splits[-1].features[::4]] = False
    assert is_measured[model.features].mean() > 0.8
    new = np.where(is_measured, new, np.nan)
    assert set(model.predict(new).reasons) == {"low_coverage"}
    carried = model.carry(is_measured, None, Training(values, labels, 1.0), 0)
    assert carried.derived.classifier.tree == TREE
    assert np.mean(carried.derived.predict(new).labels == truth) > 0.95


def test_the_tree_is_read_from_who_is_in_each_node():
    labels = np.array([0, 0, 1, 1, 2, 2, 3, 3, 4, 4, -1])
    nodes = [range(11), range(4), [*range(6), 10], [0], [0, 1], [5, 6], [10], [6, 7]]
    assert tree_of(labels, map(np.array, nodes)) == TREE
    assert tree_of(labels, []) == [0, 1, 2, 3, 4]


def test_groups_without_patients_leave_the_tree(nested):
    values, labels, _, _ = nested
    for kept, tree in {(0, 2, 3): [[0, 2], 3], (0, 1): [0, 1], (1, 4): [1, 4]}.items():
        own = np.where(np.isin(labels, kept), labels, -1)
        assert fit_classifier(values, own, EuclideanCentroid, TREE).tree == tree


def test_a_group_is_never_learned_from_its_one_complete_patient():
    values, labels = behind_factors((30, 8, 8, 2), 600)
    labels[labels == 3] = -1
    present = np.isin(np.arange(48), [*range(20), 30])
    views = Views([View("a", values[:, :400]), View("b", values[present, 400:], present)])
    training = training_set({v.name: Preparation.fit(v.values) for v in views}, views, labels)
    assert np.bincount(training.labels + 1)[1:].tolist() == [20, 8, 8]
    model = LockedClassifier.fit(training.features, training.labels, 0, Discriminant, [0, [1, 2]])
    assert np.mean(model.predict(values[:20]).labels == 0) > 0.9
