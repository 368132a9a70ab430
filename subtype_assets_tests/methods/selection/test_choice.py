import numpy as np
import pandas as pd
import pytest

from benchmarks.validity.clouds import planted
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.selection.choice import choose_k, compare_k
from subtype_assets.methods.selection.indices import gap_statistic
from subtype_assets.methods.selection.recovery import supervised_recovery
from subtype_assets.methods.selection.stability import bootstrap_stability
from subtype_assets.methods.views import View


def clustered(values):
    scores = View("view", values).scores
    return scores, {k: kmeans(scores, k, 0) for k in range(2, 6)}


def test_indices_find_the_planted_k():
    values, _ = planted(np.random.default_rng(0), 3, 15, 7)
    scores, partitions = clustered(values)
    table = compare_k(scores, partitions, 0).set_index("k")
    assert set(table[["silhouette", "calinski_harabasz", "gap", "eigengap"]].idxmax()) == {3}
    assert set(table[["davies_bouldin", "pac"]].idxmin()) == {3}


def test_indices_are_missing_for_one_cluster():
    table = compare_k(np.random.default_rng(0).normal(size=(20, 2)), {1: np.zeros(20, int)}, 0)
    assert table[["silhouette", "calinski_harabasz", "davies_bouldin"]].isna().all(axis=None)


def test_recovery_needs_two_classes_of_more_than_one_patient():
    scores, classes = np.random.default_rng(0).normal(size=(30, 3)), np.arange(30) % 2
    scores[:, 0] += 20 * classes
    assert np.isnan(supervised_recovery(scores, np.arange(30) // 29, 0))
    assert np.isnan(supervised_recovery(scores, np.arange(30), 0))
    assert supervised_recovery(scores, np.append(classes[:-1], 2), 0) > 0.9


def test_gap_is_close_to_clusgap(oracles):
    values = pd.read_csv(oracles / "inputs/sim/view1.csv", index_col=0).to_numpy()
    labels = pd.read_csv(oracles / "hclust/sim_wardD2_labels.csv").k4.to_numpy() - 1
    table = pd.read_csv(oracles / "gap/sim_table.csv").query("d_power == 2 and k == 4")
    gap, _ = gap_statistic(View("view", values).scores, labels, 0)
    assert gap == pytest.approx(table.gap.mean(), abs=0.02)


def test_a_few_outliers_are_not_a_subtype():
    values, _ = planted(np.random.default_rng(0), 2, 10, 12)
    values[:3] += 8
    scores, partitions = clustered(values)
    assert choose_k(scores, partitions, 0) == 2
    assert choose_k(scores, partitions, 0, min_size=3) == 3


def test_a_few_misplaced_patients_do_not_hide_the_number_of_groups():
    values, groups = planted(np.random.default_rng(0), 4, 20, 6, "collinear")
    scores, partitions = clustered(values)
    partitions[4] = np.where(np.arange(160) % 8 == 0, (groups + 2) % 4, groups)
    assert choose_k(scores, partitions, 0) == 4


def test_a_real_group_is_more_stable_than_half_of_one():
    values, _ = planted(np.random.default_rng(0), 3, 15, 8)
    scores, partitions = clustered(values)
    assert bootstrap_stability(scores, partitions[3], 0).jaccard.min() > 0.95
    assert bootstrap_stability(scores, partitions[4], 0).jaccard[-1] < 0.7
