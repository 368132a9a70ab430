import numpy as np
import pytest

from subtype_assets.errors import InputError
from subtype_assets.methods.prepare.features import Preparation, too_incomplete


@pytest.fixture
def values():
    return (np.random.default_rng(0).normal(size=(50, 8)) * np.arange(1, 9) ** 2).astype("f4")


def test_gaps_and_constants_are_handled_and_counted(values):
    values[:11, 0], values[:10, 1], values[:, 2] = np.nan, np.nan, 0.1
    values[:, 3] = np.arange(50) > 10
    values[0, 3] = np.inf
    fitted = Preparation.fit(values)
    prepared = fitted.transform(values)
    assert fitted.kept.tolist() == [1, 3, 4, 5, 6, 7]
    assert (fitted.n_sparse, fitted.n_constant, fitted.n_imputed) == (1, 1, 11)
    assert prepared[0, :2] == pytest.approx([values[10:, 1].mean(), 1], abs=1e-6)
    assert np.isnan(values[0, 1])


def test_a_clean_matrix_is_not_copied(values):
    assert Preparation.fit(values).transform(values) is values


def test_selection(values):
    fitted = Preparation.fit(values, columns=np.array([4, 0, 2]), most_variable=2)
    np.testing.assert_array_equal(fitted.transform(values), values[:, [2, 4]])


@pytest.mark.parametrize("patients", [6, 50])
def test_components_match_scikit_learn(values, patients):
    from sklearn.decomposition import PCA

    values = values[:patients].astype(float)
    expected = PCA(0.9).fit_transform((values - values.mean(0)) / values.std(0, ddof=1))
    scores = Preparation.fit(values, standardise=True, pca_share=0.9).transform(values)
    np.testing.assert_allclose(np.abs(scores), np.abs(expected), atol=1e-9)


@pytest.mark.parametrize("settings", [{}, {"standardise": True}, {"pca_share": 0.8}])
def test_balanced_views_have_unit_variance_and_rows_stand_alone(values, settings):
    values[7, 7] = np.nan
    fitted = Preparation.from_state(Preparation.fit(values, balance=True, **settings).to_state())
    prepared = fitted.transform(values)
    assert prepared.dtype == np.float32
    assert prepared.var(axis=0, ddof=1).sum() == pytest.approx(1, rel=1e-5)
    np.testing.assert_allclose(fitted.transform(values[7:8])[0], prepared[7], rtol=1e-6)


def test_a_view_with_nothing_usable_is_refused():
    with pytest.raises(InputError, match="3 are constant"):
        Preparation.fit(np.ones((5, 3)))


def test_a_platforms_gaps_do_not_count_against_patients(values):
    values[:, :3], values[0, 3:5], values[1, 3] = np.nan, np.nan, np.nan
    assert np.flatnonzero(too_incomplete(values)).tolist() == [0]
