import numpy as np
import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.methods.prepare.combat import ComBat, guide_columns


@pytest.fixture
def cohort():
    """Two batches with opposite case mixes; the guide moves every feature by 2."""
    rng = np.random.default_rng(0)
    batch = np.repeat(["a", "b"], 100)
    guide = np.repeat([0, 1, 0, 1], [80, 20, 20, 80])
    clean = rng.normal(size=(200, 60)) + 2 * guide[:, None]
    values = clean + (batch == "b")[:, None] * rng.normal(3, 1, 60)
    return values.astype(np.float32), batch, guide


def gap(values, groups):
    return np.nanmean(values[groups == 1], axis=0) - np.nanmean(values[groups == 0], axis=0)


@pytest.mark.parametrize("variant", ["plain", "ref_B1", "with_subtype"])
def test_matches_sva(oracles, variant):
    values = pd.read_csv(oracles / "inputs/batch/expr.csv", index_col=0).to_numpy()
    samples = pd.read_csv(oracles / "inputs/batch/samples.csv")
    batch = samples.batch.to_numpy()
    protected = guide_columns(samples.subtype.factorize()[0]) if "subtype" in variant else None
    fitted = ComBat.fit(values, batch, protected, "B1" if "ref" in variant else None)
    expected = pd.read_csv(oracles / f"combat/{variant}.csv", index_col=0)
    np.testing.assert_allclose(fitted.transform(values, batch, protected), expected, atol=1e-4)


@pytest.mark.parametrize("knows_guide", [True, False])
def test_a_protected_guide_survives_with_gaps_in_values_and_guide(cohort, knows_guide):
    values, batch, guide = cohort
    values[np.random.default_rng(1).random(values.shape) < 0.05] = np.nan
    protected = guide_columns(np.where(np.arange(200) % 10, guide, -1))
    fitted = ComBat.fit(values, batch, protected)
    corrected = fitted.transform(values, batch, protected if knows_guide else None)
    np.testing.assert_array_equal(np.isnan(corrected), np.isnan(values))
    assert gap(corrected, guide).mean() == pytest.approx(2, abs=0.15)
    assert abs(gap(corrected[guide == 0], batch[guide == 0] == "b").mean()) < 0.15


def test_a_patient_gets_the_same_row_alone(cohort):
    values, batch, guide = cohort
    fitted = ComBat.from_state(ComBat.fit(values, batch, guide_columns(guide)).to_state())
    alone = fitted.transform(values[150:151], batch[150:151])
    assert alone.dtype == np.float32
    np.testing.assert_array_equal(alone[0], fitted.transform(values, batch)[150])


def test_the_reference_batch_and_degenerate_features_are_untouched(cohort):
    values, batch, guide = cohort
    values[:100, 0], values[100:, 1] = 0.1, np.nan
    fitted = ComBat.fit(values, batch, guide_columns(guide), reference="a")
    corrected = fitted.transform(values, batch, guide_columns(guide))
    np.testing.assert_array_equal(corrected[:100], values[:100])
    np.testing.assert_array_equal(corrected[:, :2], values[:, :2])
    assert (corrected[100:, 2:] != values[100:, 2:]).all()


def test_confounding_and_unseen_batches_are_refused(cohort):
    values, batch, _ = cohort
    with pytest.raises(InputError, match="cannot be told apart"):
        ComBat.fit(values, batch, guide_columns((batch == "a").astype(int)))
    with pytest.raises(InputError, match='not fitted on batch "c"'):
        ComBat.fit(values, batch).transform(values[:1], np.array(["c"]))
