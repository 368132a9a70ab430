"""The latent-variable learners against the recorded outputs of their R packages."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.arrays import fix_signs
from subtype_assets.methods.learners.cimlr import CIMLR, Kernels, learn_similarity
from subtype_assets.methods.learners.iclusterbayes import IClusterBayes
from subtype_assets.methods.learners.intnmf import IntNMF, best_factors, unit_range
from subtype_assets.methods.learners.lracluster import LRACluster, coordinates
from subtype_assets.methods.learners.mocluster import MoCluster, consensus_scores
from subtype_assets.methods.views import View, Views
from subtype_assets_tests.methods.planted import ORACLE_K, oracle_views, read, read_labels

both_cohorts = pytest.mark.parametrize("cohort", ORACLE_K)


def assert_same_components(found, expected, tolerance):
    expected = fix_signs(expected.to_numpy())
    assert (np.abs(fix_signs(found) - expected) <= tolerance * expected.max(axis=0)).all()


def labels_of(learner, oracles, cohort):
    k = ORACLE_K[cohort]
    return learner.partition(oracle_views(oracles, cohort), [k], seed=1).labels[k]


def best_agreement(labels, oracles, name):
    return max(adjusted_rand(labels, run) for run in read_labels(oracles, name).values())


@both_cohorts
@pytest.mark.parametrize(("variant", "features"), [("sparse", 10), ("dense", None)])
def test_mocluster_matches_mogsa(oracles, cohort, variant, features):
    scores = consensus_scores(oracle_views(oracles, cohort), ORACLE_K[cohort], features)
    assert_same_components(scores, read(oracles, f"mocluster/{cohort}_{variant}_scores"), 1e-7)
    labels = labels_of(MoCluster(features=features), oracles, cohort)
    assert best_agreement(labels, oracles, f"mocluster/{cohort}_labels") == 1


@both_cohorts
def test_lracluster_matches_movics(oracles, cohort):
    found = coordinates(oracle_views(oracles, cohort), ORACLE_K[cohort])
    assert_same_components(found, read(oracles, f"lracluster/{cohort}_gaussian_coordinates"), 1e-3)
    labels = labels_of(LRACluster(), oracles, cohort)
    assert best_agreement(labels, oracles, f"lracluster/{cohort}_gaussian_labels") == 1


def test_lracluster_with_a_binary_view_matches_movics(oracles):
    binary = View("binary", read(oracles, "inputs/sim/binary").to_numpy(float), is_binary=True)
    found = coordinates(Views([*oracle_views(oracles, "sim"), binary]), 4)
    assert_same_components(found, read(oracles, "lracluster/sim_with_binary_coordinates"), 1e-3)


def test_cimlr_similarity_and_weights_match_r(oracles):
    learned = learn_similarity(Kernels.of(oracle_views(oracles, "sim")), 4, 10)
    expected = read(oracles, "cimlr/sim_similarity").to_numpy()
    np.testing.assert_allclose(learned.similarity, expected, atol=1e-4 * expected.max())
    weights = pd.read_csv(oracles / "cimlr/sim_kernel_weights.csv")["weight"]
    np.testing.assert_allclose(learned.weights, weights, atol=1e-5)


# On the breast data, R's path depends on the signs that its eigensolver happens to return.
@pytest.mark.parametrize(("cohort", "least"), [("sim", 1), ("breast", 0.97)])
def test_cimlr_labels_agree_with_r(oracles, cohort, least):
    labels = labels_of(CIMLR(), oracles, cohort)
    assert best_agreement(labels, oracles, f"cimlr/{cohort}_default_labels") >= least


@pytest.mark.parametrize(
    ("cohort", "worst_error", "bar"), [("breast", 15.7566, 0.68), ("sim", 16.94503, 0.36)]
)
def test_intnmf_fits_as_well_as_r(oracles, cohort, worst_error, bar):
    matrix = unit_range(oracle_views(oracles, cohort))
    found = best_factors(matrix, ORACLE_K[cohort], seed=1, starts=30)
    error = np.linalg.norm(matrix.astype(float) - found.basis @ found.loadings.T)
    assert worst_error - 1e-3 < error <= worst_error
    labels = labels_of(IntNMF(), oracles, cohort)
    assert best_agreement(labels, oracles, f"intnmf/{cohort}_default_labels") >= bar


def test_iclusterbayes_agrees_with_r_on_simulated_groups(oracles):
    labels = labels_of(IClusterBayes(), oracles, "sim")
    assert best_agreement(labels, oracles, "iclusterbayes/sim_default_labels") == 1


def test_iclusterbayes_finds_breast_subtypes_as_well_as_the_worst_run_of_r(oracles):
    """R weights features by their noise, not by its inverse, so its labels are no target."""
    known = pd.factorize(read(oracles, "inputs/breast/samples")["subtype"])[0]
    runs = read_labels(oracles, "iclusterbayes/breast_default_labels").values()
    found = adjusted_rand(labels_of(IClusterBayes(), oracles, "breast"), known)
    assert found >= min(adjusted_rand(run, known) for run in runs)
