import numpy as np
import pandas as pd
import pytest
from scipy import stats

from subtype_assets.methods.profiles.gene_sets import GeneSets
from subtype_assets.methods.profiles.set_scores import over_representation, ssgsea

GENES = list("abcdefghij")
SETS = GeneSets.among({"first": "abcz", "second": "ghij"}, GENES, min_size=1)


@pytest.mark.parametrize(("name", "matrix"), [("breast", "mrna"), ("counts", "counts")])
def test_ssgsea_matches_gsva(oracles, name, matrix):
    values = pd.read_csv(oracles / f"inputs/{name}/{matrix}.csv", index_col=0)
    members = pd.read_csv(oracles / f"inputs/{name}/gene_sets.csv").groupby("set").gene.agg(list)
    sets = GeneSets.among(members.to_dict(), values.columns, min_size=1)
    expected = pd.read_csv(oracles / f"ssgsea/{name}_raw.csv")[sets.names]
    np.testing.assert_allclose(ssgsea(values.to_numpy(float), sets), expected, atol=1e-6)


def test_ssgsea_is_the_sum_of_the_running_statistic_and_stands_alone():
    values = np.random.default_rng(0).normal(size=(4, 10))
    is_member = np.argsort(-values[2]) < 3
    weights = np.arange(10, 0, -1) ** 0.25 * is_member
    running = np.cumsum(weights / weights.sum() - ~is_member / 7)
    assert ssgsea(values, SETS)[2, 0] == pytest.approx(running.sum())
    np.testing.assert_array_equal(ssgsea(values[2:3], SETS)[0], ssgsea(values, SETS)[2])


def test_over_representation_matches_scipy():
    table = over_representation(np.isin(GENES, list("abd")), SETS)
    np.testing.assert_allclose(table.p_value, [stats.hypergeom.sf(1, 10, 3, 3), 1])
    np.testing.assert_allclose(table.fold_enrichment, [(2 / 3) / (3 / 10), 0])
    assert over_representation(np.zeros(10, dtype=bool), SETS).p_value.tolist() == [1, 1]
