"""The consensus matrix and the silhouettes, against direct counts and scikit-learn."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_samples

from subtype_assets.methods.ensembles.base import Voter
from subtype_assets.methods.ensembles.consensus_matrix import consensus_matrix, shown_patients
from subtype_assets.report.drawing import render
from subtype_assets.report.results import Results
from subtype_assets.report.sections.cohesion import section
from subtype_assets.steps import tables
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets_tests.lakes import build, build_one, small_lake


def test_a_pair_counts_only_in_the_runs_that_hold_both():
    runs = np.random.default_rng(0).integers(-1, 3, (3, 30))
    matrix = consensus_matrix([Voter("refit", run) for run in runs])
    assert np.isnan(matrix).any()
    for i, j in product(range(30), repeat=2):
        shared = [run[i] == run[j] for run in runs if min(run[i], run[j]) >= 0]
        assert matrix[i, j] == pytest.approx(np.mean(shared or np.nan), nan_ok=True)


def test_few_patients_are_shown_and_a_rare_subtype_among_them():
    labels = np.repeat([0, 1, 2, -1], [30_000, 20_000, 6, 100])
    shown = labels[shown_patients(labels, 500, 1)]
    assert 500 <= len(shown) <= 505
    assert (shown.min(), np.bincount(shown)[2]) == (0, 5)


@pytest.mark.parametrize(
    ("learners", "source"),
    [
        (["kmeans", "hierarchical"], "2 runs of hierarchical and"),
        (["hierarchical"], "40 runs of k-"),
    ],
)
def test_the_figures_of_a_study(tmp_path, learners, source):
    lake = small_lake(tmp_path, learners=learners)
    build(lake)
    values = build_one(lake, "studies/small/harmonised/mrna")(tables.HARMONISED_VALUES).values
    rows = lake.sql("from silhouettes order by patient")
    expected = silhouette_samples(values, rows["subtype"])
    assert rows["silhouette"].to_numpy() == pytest.approx(expected, abs=1e-4)

    results = Results.committed(Ledger(lake.layout).head("studies/small"), Objects(lake.layout))
    figures = section(results).blocks[1:]
    assert [f.name for f in figures] == ["consensus_matrix", "consensus_cdf", "silhouettes"]
    assert source in figures[0].caption
    groups = pd.Series(figures[0].data["sizes"])
    ordered = groups.index.repeat(groups).to_numpy()
    matrix, is_within = figures[0].data["matrix"], ordered[:, None] == ordered
    assert matrix[is_within].mean() > 0.8 > 0.2 > matrix[~is_within].mean()
    assert all(b"<svg" in render(figure, "svg")[0] for figure in figures)
