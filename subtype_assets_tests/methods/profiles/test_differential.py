import json

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from subtype_assets.methods.prepare.normalise import Normaliser
from subtype_assets.methods.profiles import exact_test as exact
from subtype_assets.methods.profiles import pseudo_counts
from subtype_assets.methods.profiles.counts import Libraries
from subtype_assets.methods.profiles.log_gamma import log_gamma_sums
from subtype_assets.methods.profiles.moderated import moderated_f, moderated_t, paired_moderated_t
from subtype_assets.methods.profiles.voom import voom


def normalised_t(counts, labels, pairwise):
    return moderated_t(Normaliser.fit(counts, "counts").transform(counts), labels, pairwise)


TESTS = [voom, exact.exact_test, normalised_t]


@pytest.fixture
def reference_counts(oracles):
    counts = pd.read_csv(oracles / "inputs/counts/counts.csv", index_col=0).to_numpy(float)
    groups = pd.read_csv(oracles / "inputs/counts/samples.csv").group
    return counts, (groups == "A").to_numpy(int)


@pytest.fixture
def simulated():
    """Three groups of 50; the first 20 of 400 genes are four times as high in group 1."""
    rng = np.random.default_rng(0)
    labels = np.arange(150) % 3
    means = rng.lognormal(4.5, 1, 400) * rng.uniform(0.4, 2.5, (150, 1))
    means[labels == 1, :20] *= 4
    return rng.negative_binomial(5, 5 / (5 + means)).astype(np.float32), labels


def assert_matches(table, expected, tolerance=1e-6):
    np.testing.assert_allclose(table.log2_fold_change, expected.logFC, atol=tolerance)
    np.testing.assert_allclose(table.statistic, expected.t, atol=tolerance)
    np.testing.assert_allclose(table.fdr, expected["adj.P.Val"], rtol=10 * tolerance)


def test_moderated_tests_match_limma(oracles):
    values = pd.read_csv(oracles / "inputs/breast/mrna.csv", index_col=0).to_numpy()
    labels = pd.read_csv(oracles / "inputs/breast/samples.csv").subtype.factorize(sort=True)[0]
    basal = moderated_t(values, labels).query("group == 0")
    assert_matches(basal, pd.read_csv(oracles / "limma/ebayes_basal_vs_rest.csv"))
    expected = pd.read_csv(oracles / "limma/ebayes_F.csv")
    np.testing.assert_allclose(moderated_f(values, labels).p_value, expected["P.Value"], rtol=1e-6)
    pair = moderated_t(values, labels, pairwise=True).query("group == 0 and other == 2")
    np.testing.assert_allclose(-pair.log2_fold_change, expected.LumA_vs_Basal, atol=1e-8)


def test_voom_and_its_filter_match_limma_and_edger(oracles, reference_counts):
    table = voom(*reference_counts, pairwise=True)
    kept = np.flatnonzero(pd.read_csv(oracles / "edger/filter.csv").keep)
    np.testing.assert_array_equal(table.feature, kept)
    assert_matches(table, pd.read_csv(oracles / "limma/voom_table.csv"))


def test_the_exact_test_matches_edger(oracles, reference_counts):
    libraries = Libraries.of(*reference_counts)
    expected = pd.read_csv(oracles / "edger/exact_classic.csv")
    common = json.loads((oracles / "edger/dispersions.json").read_text())["classic"]["common"]
    assert exact.common_dispersion(libraries) == pytest.approx(common, rel=1e-3)
    table = exact.exact_test(*reference_counts, pairwise=True)
    np.testing.assert_allclose(table.dispersion, expected.tagwise, rtol=1e-2)
    sides = libraries.codes == 0, libraries.codes == 1
    changes, p_values = exact.compare(libraries, expected.tagwise.to_numpy(), *sides)
    np.testing.assert_allclose(changes, expected.logFC, atol=1e-6)
    np.testing.assert_allclose(np.log(p_values), np.log(expected.PValue), atol=1e-6)


def test_an_exact_tail():
    assert exact.exact_p(15, 76, (3, 4), 0.2) == pytest.approx(0.00380095, rel=1e-5)


@pytest.mark.parametrize("shape", [0.01, 1.0, 1e4])
def test_binned_log_gamma_sums_are_close_to_exact_ones(shape):
    values = np.random.default_rng(0).gamma(0.5, [[0], [0.1], [10], [1e6]], (4, 500))
    errors = log_gamma_sums(values, 0.01)(shape) - special.gammaln(values + shape).sum(axis=1)
    assert (np.abs(errors) < 2e-8 * (1 + values + shape).sum(axis=1)).all()


def test_binning_leaves_the_exact_test_alone(monkeypatch):
    rng = np.random.default_rng(1)
    counts = rng.poisson(rng.lognormal(4, 1, 40) * rng.gamma(5, 0.2, (250, 40))).astype(float)
    binned = exact.exact_test(counts, np.arange(250) % 2, True)
    monkeypatch.setattr("subtype_assets.methods.profiles.log_gamma._SHORT_ROW", np.inf)
    pd.testing.assert_frame_equal(binned, exact.exact_test(counts, np.arange(250) % 2, True))


def test_interpolated_pseudo_counts_are_close_to_exact_ones(simulated, monkeypatch):
    counts = simulated[0].T.astype(float)
    arguments = counts, counts.sum(axis=0), counts.sum(axis=0).mean(), np.array([[0.2]])
    interpolated = pseudo_counts.pseudo_counts(*arguments)
    monkeypatch.setattr(pseudo_counts, "_COUNT_NODES", 1000)
    np.testing.assert_allclose(
        interpolated, pseudo_counts.pseudo_counts(*arguments), atol=0.01, rtol=1e-3
    )


@pytest.mark.parametrize("test", TESTS)
def test_planted_changes_are_found_and_no_others(simulated, test):
    table = test(*simulated, True).set_index(["group", "other"])
    planted = table.loc[1, 2].query("feature < 20")
    assert planted.fdr.max() < 1e-4
    assert planted.log2_fold_change.mean() == pytest.approx(2, abs=0.15)
    assert 0.02 < np.mean(table.loc[0, 2].p_value < 0.1) < 0.15


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("labels", [[0, 0, 0], [0, 1, 2], [-1, -1, -1]])
def test_without_two_groups_and_a_replicate_there_is_no_p_value(simulated, test, labels):
    assert test(simulated[0][:3], np.array(labels), True).p_value.isna().all()


def test_one_feature_gets_students_tests_whatever_is_missing_or_constant():
    values = np.column_stack([np.random.default_rng(0).normal(size=20), np.full(20, 0.1)])
    values[0, 0] = np.nan
    first, second = values[:10], values[10:]
    unpaired = moderated_t(values, np.repeat([0, 1], 10), pairwise=True)
    expected = stats.ttest_ind(first[1:, 0], second[:, 0]).pvalue
    np.testing.assert_allclose(unpaired.p_value, [expected, np.nan])
    expected = stats.ttest_rel(first[1:, 0], second[1:, 0]).pvalue
    np.testing.assert_allclose(paired_moderated_t(first, second).p_value, [expected, np.nan])
