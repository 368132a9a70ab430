"""Learners against the recorded outputs of hclust, SNFtool, NEMO and the rest."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.learners.hierarchical import build_tree, cut
from subtype_assets.methods.learners.iclusterplus import IClusterPlus
from subtype_assets.methods.learners.monti import Monti, consensus_matrix
from subtype_assets.methods.learners.nemo import NEMO
from subtype_assets.methods.learners.pinsplus import PINSPlus
from subtype_assets.methods.learners.snf import SNF
from subtype_assets.methods.learners.spectral import affinity
from subtype_assets.methods.views import View, Views
from subtype_assets_tests.methods.planted import (
    ORACLE_K,
    first_view,
    oracle_matrices,
    oracle_views,
    read,
    read_labels,
)

both_cohorts = pytest.mark.parametrize("cohort", ORACLE_K)


def best_agreement(learner, views, k, runs):
    labels = learner.partition(views, [k], seed=1).labels[k]
    return max(adjusted_rand(labels, run) for run in runs)


@both_cohorts
@pytest.mark.parametrize("linkage", ["ward.D", "ward.D2"])
def test_ward_matches_hclust(oracles, cohort, linkage):
    name = f"hclust/{cohort}_{linkage.replace('.', '')}"
    tree = build_tree(np.sqrt(first_view(oracles, cohort).squared_distances), linkage)
    np.testing.assert_allclose(tree[:, 2], read(oracles, f"{name}_tree")["height"], rtol=1e-9)
    expected = pd.read_csv(oracles / f"{name}_labels.csv")
    assert all(adjusted_rand(cut(tree, k), expected[f"k{k}"].to_numpy()) == 1 for k in range(2, 7))


def test_affinity_matches_snftool(oracles):
    for view in oracle_views(oracles, "breast", z_scores=True):
        expected = read(oracles, f"snf/breast_affinity_{view.name}")
        np.testing.assert_allclose(affinity(np.sqrt(view.squared_distances)), expected, rtol=1e-7)


@both_cohorts
def test_snf_matches_snftool(oracles, cohort):
    views, labels = (
        oracle_views(oracles, cohort, True),
        read_labels(oracles, f"snf/{cohort}_labels"),
    )
    np.testing.assert_allclose(SNF().network(views), read(oracles, f"snf/{cohort}_fused"), 1e-7)
    assert best_agreement(SNF(), views, ORACLE_K[cohort], [labels["snftool"]]) == 1


def test_snf_matches_movics(oracles):
    snf, views = SNF(neighbours=30, squared=True), oracle_views(oracles, "breast")
    np.testing.assert_allclose(snf.network(views), read(oracles, "snf/breast_fused_movics"), 1e-7)
    assert best_agreement(snf, views, 3, [read_labels(oracles, "snf/breast_labels")["movics"]]) == 1


@both_cohorts
def test_nemo_matches_its_package(oracles, cohort):
    views, k = oracle_views(oracles, cohort, z_scores=True), ORACLE_K[cohort]
    labels = read_labels(oracles, f"nemo/{cohort}_labels")
    np.testing.assert_allclose(NEMO().network(views), read(oracles, f"nemo/{cohort}_graph"), 1e-7)
    assert best_agreement(NEMO(), views, k, [labels["full"]]) == 1
    assert best_agreement(NEMO(), oracle_views(oracles, cohort), k, [labels["movics"]]) == 1


def test_nemo_matches_its_package_on_partial_views(oracles):
    matrices, position = oracle_matrices(oracles, "breast", z_scores=True), np.arange(1, 151)
    kept = {"mrna": position > 0, "mirna": position % 5 > 0, "protein": position % 3 > 0}
    views = Views([View(name, matrices[name][rows], rows) for name, rows in kept.items()])
    expected = read(oracles, "nemo/breast_graph_partial")
    np.testing.assert_allclose(NEMO().network(views), expected, rtol=1e-7)
    labels = read_labels(oracles, "nemo/breast_labels")["partial"]
    assert best_agreement(NEMO(), views, 3, [labels]) == 1


def test_consensus_matrix_matches_consensusclusterplus_on_its_draws(oracles):
    distances = np.sqrt(first_view(oracles, "breast").squared_distances)
    draws = read(oracles, "consensus/breast_fixed_draws").to_numpy(dtype=bool).T
    labellings = np.full(draws.shape, -1)
    for labels, drawn in zip(labellings, draws, strict=True):
        labels[drawn] = cut(build_tree(distances[np.ix_(drawn, drawn)], "ward.D2"), 3)
    matrix = consensus_matrix(labellings)
    np.testing.assert_allclose(matrix, read(oracles, "consensus/breast_fixed_matrix_k3"), atol=1e-8)
    expected = read_labels(oracles, "consensus/breast_fixed_labels")["k3"]
    assert adjusted_rand(cut(build_tree(1 - matrix, "average"), 3), expected) == 1


@both_cohorts
@pytest.mark.parametrize(
    ("learner", "folder"), [(Monti(), "consensus"), (PINSPlus(joined=True), "pinsplus")]
)
def test_labels_match_movics(oracles, cohort, learner, folder):
    runs = read_labels(oracles, f"{folder}/{cohort}_movics_labels").values()
    assert best_agreement(learner, oracle_views(oracles, cohort), ORACLE_K[cohort], runs) == 1


@pytest.mark.parametrize(("cohort", "k"), [("breast", 2), ("sim", 4)])
def test_pinsplus_chooses_the_k_of_its_package(oracles, cohort, k):
    assert PINSPlus().choose_k(first_view(oracles, cohort), range(2, 6), seed=1) == k
    runs = read_labels(oracles, f"pinsplus/{cohort}_choose_k_labels").values()
    assert best_agreement(PINSPlus(), first_view(oracles, cohort), k, runs) == 1


@pytest.mark.parametrize(("cohort", "k"), [("breast", 2), ("sim", 4)])
def test_pinsplus_joins_views_as_its_package_does(oracles, cohort, k):
    runs = read_labels(oracles, f"pinsplus/{cohort}_multiview_labels").values()
    views = oracle_views(oracles, cohort)
    assert PINSPlus().choose_k(views, range(2, 9), seed=1) == k
    assert best_agreement(PINSPlus(), views, k, runs) == 1


@pytest.mark.parametrize(("cohort", "bar"), [("breast", 0.83), ("sim", 1)])
def test_iclusterplus_is_as_near_to_r_as_r_is_to_itself(oracles, cohort, bar):
    runs = read_labels(oracles, f"iclusterplus/{cohort}_default_labels").values()
    views = oracle_views(oracles, cohort)
    assert best_agreement(IClusterPlus(), views, ORACLE_K[cohort], runs) >= bar
