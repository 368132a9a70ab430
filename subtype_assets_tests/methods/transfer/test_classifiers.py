import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from sklearn.neighbors import NearestCentroid

from benchmarks.validity.clouds import ordinal_with_floor, planted
from subtype_assets.errors import InputError
from subtype_assets.methods.transfer.base import Classifier
from subtype_assets.methods.transfer.cross_validation import cross_validate, measure_recovery
from subtype_assets.methods.transfer.in_group import check_recurrence, in_group_proportion
from subtype_assets.methods.transfer.locked import LockedClassifier
from subtype_assets.methods.transfer.rules import RULES, EuclideanCentroid, PearsonCentroid


@pytest.fixture(scope="module")
def cohorts():
    rng = np.random.default_rng(0)
    values, labels = planted(rng, 3, 150, 14, size=100)
    values += rng.normal(8, 2, 150)
    return values[::2], labels[::2], values[1::2], labels[1::2]


@pytest.mark.parametrize("rule", RULES.values())
def test_a_call_is_right_and_the_same_alone_and_from_stored_state(cohorts, rule):
    discovery, labels, new, truth = cohorts
    new = np.where(np.random.default_rng(0).random(new.shape) < 0.05, np.nan, new)
    model = LockedClassifier.fit(discovery, labels, 0, rule)
    calls = model.predict(np.asfortranarray(new))
    assert np.mean(calls.labels == truth) > 0.95
    stored = LockedClassifier.from_state(json.loads(json.dumps(model.to_state())))
    alone = [stored.predict(row[None]) for row in new]
    np.testing.assert_array_equal([call.labels[0] for call in alone], calls.labels)
    np.testing.assert_array_equal([call.confidence[0] for call in alone], calls.confidence)


def test_euclidean_rule_matches_scikit_learn():
    values, labels = planted(np.random.default_rng(0), 3, 10, 2)
    predicted, _ = Classifier.fit(values, labels, RULES["euclidean"]).predict(values)
    assert np.array_equal(predicted, NearestCentroid().fit(values, labels).predict(values))


@pytest.mark.parametrize("width", [1, 37, 9001])
def test_euclidean_similarities_rank_measured_distances_alone_as_in_a_batch(width):
    random = np.random.default_rng(0)
    values, rule = random.normal(size=(12, width)), EuclideanCentroid(random.random((3, width)))
    values[::3, ::2] = values[1] = np.nan
    found = rule.similarities(np.asfortranarray(values))
    np.testing.assert_array_equal(found, [rule.similarities(row[None].copy())[0] for row in values])
    expected = np.nansum(values[:, None] ** 2 - (values[:, None] - rule.centroids) ** 2, axis=2)
    expected[np.isnan(values).all(axis=1)] = np.nan
    np.testing.assert_allclose(found, expected)


def test_pearson_rule_correlates_the_measured_features(cohorts):
    discovery, labels, new, _ = cohorts
    rule, _ = PearsonCentroid.fit(discovery, labels)
    standard = ((new[0] - rule.mean) / rule.scale)[20:]
    partial = np.where(np.arange(150) < 20, np.nan, new[:1])
    expected = np.corrcoef(standard, rule.centroids[:, 20:])[0, 1:]
    assert rule.similarities(partial)[0] == pytest.approx(expected)


def test_rank_rule_ignores_increasing_transforms(cohorts):
    discovery, labels, new, _ = cohorts
    model = Classifier.fit(discovery, labels, RULES["rank"])
    np.testing.assert_array_equal(model.predict(new), model.predict(2**new))


def test_samples_unlike_discovery_get_no_call(cohorts):
    discovery, labels, new, _ = cohorts
    model, rng = LockedClassifier.fit(discovery, labels, 0), np.random.default_rng(0)
    for odd in (rng.normal(8, 2, new.shape), rng.permuted(new, axis=1), new * 0 + 8, 2**new):
        assert set(model.predict(odd).reasons) == {"unlike_discovery"}
    for missing in (40, 150):
        calls = model.predict(np.where(np.arange(150) < missing, np.nan, new))
        assert set(calls.reasons) == {"low_coverage"}
        assert set(calls.labels) == {-1}


def test_a_patient_without_symptoms_gets_a_call():
    answers = ordinal_with_floor(np.random.default_rng(0), 400)
    model = LockedClassifier.fit(answers, (answers.mean(axis=1) > 1).astype(int), 0)
    assert model.predict(np.zeros((1, 30))).labels.tolist() == [0]


def test_one_group_cannot_be_classified(cohorts):
    with pytest.raises(InputError, match="two groups"):
        LockedClassifier.fit(cohorts[0], np.zeros(150, dtype=int), 0)
    assert np.isnan(cross_validate(cohorts[0], np.zeros(150, dtype=int), PearsonCentroid, 0).kappa)


@pytest.mark.parametrize("rule", RULES.values())
def test_selection_inside_folds_finds_nothing_in_noise(cohorts, rule):
    noise = np.random.default_rng(0).normal(size=(100, 6000))
    assert abs(cross_validate(noise, np.arange(100) % 2, rule, 0).kappa) < 0.3
    assert cross_validate(*cohorts[:2], rule, 0).lower > 0.85


def test_kappa_matches_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=200)
    predicted = np.where(rng.random(200) < 0.3, rng.integers(-1, 3, 200), truth)
    recovery = measure_recovery(truth, predicted, 0)
    assert recovery.kappa == pytest.approx(cohen_kappa_score(truth, predicted))
    assert recovery.lower < recovery.kappa < recovery.upper


def test_planted_subtypes_recur_and_an_absent_one_has_no_figure(cohorts):
    discovery, labels, new, truth = cohorts
    result = check_recurrence(discovery, labels, new[truth < 2], truth[truth < 2], 0)
    np.testing.assert_array_equal(result.proportion, [1, 1, np.nan])
    assert np.all(result.p_value[:2] < 0.05)


def test_in_group_proportion_matches_clusterrepro(oracles):
    values = pd.read_csv(oracles / "inputs/breast/test_mrna.csv", index_col=0).to_numpy()
    centroids = pd.read_csv(oracles / "igp/centroids.csv", index_col=0)
    labels = centroids.index.get_indexer(pd.read_csv(oracles / "igp/assigned.csv").assigned)
    expected = json.loads((oracles / "igp/igp.json").read_text())
    result = in_group_proportion(values - values.mean(axis=0), labels, centroids.to_numpy(), 0)
    assert result.proportion == pytest.approx(expected["igp"])
    assert result.p_value == pytest.approx(expected["permutation_runs"][0]["p"], abs=0.1)


def test_the_nearest_template_calls_only_those_who_are_significantly_near():
    rng, labels = np.random.default_rng(0), np.arange(150) % 3
    values = rng.normal(size=(150, 45)) + 2 * (np.arange(45) // 15 == labels[:, None])
    model = LockedClassifier.fit(values, labels, 0, RULES["template"])
    assert np.mean(model.predict(values).labels == labels) > 0.95
    between = model.predict(rng.normal(2 / 3, 1, (400, 45)))
    assert 0.02 < np.mean(between.p_values < 0.05) < 0.09
    assert "not_significant" in between.reasons
    assert (between.labels[between.p_values >= 0.05] == -1).all()
