import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from subtype_assets.methods.contingency import cell_tests, chi_square_tests
from subtype_assets.methods.profiles.association import clinical_associations
from subtype_assets.methods.profiles.mutations import mutation_tests

LABELS = np.repeat([0, 1, 2, -1], [60, 50, 40, 5])


def test_a_cell_has_the_hypergeometric_z_and_fishers_p():
    _, z, p_values = cell_tests(np.array([[11, 19]]), np.array([20, 80]))
    assert z[0, 0] == pytest.approx(2.71405, abs=1e-5)
    assert p_values[0, 0] == pytest.approx(stats.fisher_exact([[11, 19], [9, 61]]).pvalue)


def test_a_sparse_table_gets_the_p_of_its_exact_distribution():
    """Of the 20 ways to choose the first row's three patients, 2 leave no column divided."""
    table = np.array([[1, 1, 1, 0], [0, 0, 0, 3]])
    _, p_values, test = chi_square_tests(table[None], np.random.default_rng(0))
    assert test == "chi_square_monte_carlo"
    assert p_values[0] == pytest.approx(2 / 20, abs=0.02)


def test_clinical_tests_match_scipy():
    rng = np.random.default_rng(0)
    age = pd.array(rng.integers(50, 70, 155) + 2 * LABELS, dtype="Int64")
    age[:7] = pd.NA
    clinical = pd.DataFrame({"age": age, "sex": rng.choice(["f", "m", None], 155)})
    result = clinical_associations(clinical, LABELS)
    ages = [age[group == LABELS].dropna().to_numpy(float) for group in range(3)]
    table = pd.crosstab(clinical.sex[:150], LABELS[:150])
    expected = [stats.kruskal(*ages).pvalue, stats.chi2_contingency(table).pvalue]
    np.testing.assert_allclose(result.variables.p_value, expected)
    pair = stats.mannwhitneyu(ages[0], ages[1], method="asymptotic")
    assert result.pairs.p_value[0] == pytest.approx(pair.pvalue)
    assert result.pairs.superiority[0] == pytest.approx(pair.statistic / (53 * 50))
    assert result.quartiles["median"].tolist() == [np.median(group) for group in ages]
    assert result.quartiles.z[0] < 0 < result.quartiles.z[2]
    assert result.cells.observed.tolist() == table.to_numpy().ravel().tolist()


def test_ids_dates_constants_and_empty_columns_are_not_tested():
    clinical = pd.DataFrame(
        {
            "id": [f"P{index}" for index in range(155)],
            "date": pd.to_datetime(LABELS, unit="D"),
            "constant": 1,
            "empty": np.nan,
            "one_group": np.where(LABELS == 0, np.arange(155), np.nan),
        }
    )
    result = clinical_associations(clinical, LABELS)
    assert set(result.variables.test) == {"none"}
    assert result.cells.empty


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array])
def test_mutations_count_sequenced_patients_and_allow_for_burden(form):
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], 200)
    rates = rng.uniform(0.02, 0.3, 600) + 0.1 * (labels == 0)
    mutated = rng.random((600, 300)) < rates[:, None]
    mutated[:, 0], mutated[:, 1] = rng.random(600) < np.where(labels == 1, 0.5, 0.05), False
    sequenced = np.arange(600) % 10 > 0
    result = mutation_tests(form(mutated), np.arange(300).astype(str), labels, sequenced)
    cells = result.cells.set_index(["gene", "group"])
    table = pd.crosstab(mutated[sequenced, 0], labels[sequenced])
    assert "1" not in set(result.genes.gene)
    assert set(cells.patients) == {180}
    assert result.genes.statistic[0] == pytest.approx(stats.chi2_contingency(table).statistic)
    assert cells.z_given_burden["0", 1] > 8
    assert cells.z[:, 0].mean() > 2 > 0.4 > cells.z_given_burden[:, 0].mean()


def test_nobody_sequenced_gives_empty_tables():
    nobody = np.zeros(155, dtype=bool)
    result = mutation_tests(np.ones((155, 2), dtype=bool), np.array(["a", "b"]), LABELS, nobody)
    assert result.genes.empty
    assert result.cells.empty
