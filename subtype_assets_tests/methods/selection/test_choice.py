import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from benchmarks.validity.clouds import planted
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.selection import indices
from subtype_assets.methods.selection.choice import choose_k, compare_k
from subtype_assets.methods.selection.indices import gap_statistic, silhouettes
from subtype_assets.methods.selection.stability import bootstrap_stability
from subtype_assets.methods.views import View


def clustered(values):
    scores = View("view", values).scores
    return scores, {k: kmeans(scores, k, 0) for k in range(2, 6)}


def test_indices_match_scikit_learn_and_find_the_planted_k():
    values, _ = planted(np.random.default_rng(0), 3, 15, 7)
    scores, partitions = clustered(values)
    table = compare_k(scores, partitions, 0).set_index("k")
    for k, labels in partitions.items():
        widths = silhouettes(scores, partitions, 0)[k]
        assert widths == pytest.approx(metrics.silhouette_samples(values, labels), abs=1e-7)
        for name in ("calinski_harabasz", "davies_bouldin"):
            expected = getattr(metrics, f"{name}_score")(values, labels)
            assert table.loc[k, name] == pytest.approx(expected)
    assert set(table[["silhouette", "gap", "eigengap"]].idxmax()) == {3}
    assert table.pac.idxmin() == 3


@pytest.mark.parametrize("repeats", [0, 30])
def test_silhouettes_of_many_wide_rows_match_scikit_learn(repeats):
    values, labels = planted(np.random.default_rng(0), 3, 200, 7, size=400)
    values[:repeats] = values[0]
    expected = metrics.silhouette_samples(values, labels)
    assert silhouettes(values + 1e4, {3: labels}, 0)[3] == pytest.approx(expected, abs=1e-6)


def test_sampled_silhouettes_are_close_to_the_exact_ones(monkeypatch):
    monkeypatch.setattr(indices, "_REFERENCE_PATIENTS", 2000)
    values, labels = planted(np.random.default_rng(0), 2, 3, 4, size=1300)
    widths = silhouettes(values, {2: labels}, 0)[2]
    assert widths == pytest.approx(metrics.silhouette_samples(values, labels), abs=0.02)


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
