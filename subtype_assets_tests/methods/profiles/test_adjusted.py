from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from subtype_assets.methods.profiles.adjusted import adjusted_t, adjusted_voom
from subtype_assets.methods.profiles.moderated import moderated_t
from subtype_assets.methods.profiles.voom import voom

SIMULATED = pd.read_csv(Path(__file__).with_name("limma_simulated.csv"))
LIMMA = pd.read_csv(Path(__file__).with_name("limma_adjusted.csv"))
LABELS, COUNTS = SIMULATED["group"].to_numpy(), SIMULATED.iloc[:, 3:].to_numpy(float)
COVARIATES = pd.get_dummies(SIMULATED[["batch", "age"]]).to_numpy(float)
LOGS = np.where(COUNTS % 11 == 0, np.nan, np.log2(COUNTS + 1))
LOGS[SIMULATED["batch"] == "c", 0] = np.nan
TESTS = {"t": (adjusted_t, moderated_t, LOGS), "voom": (adjusted_voom, voom, COUNTS)}


@pytest.mark.parametrize("other", [-1, 2])
@pytest.mark.parametrize("name", TESTS)
def test_adjusted_tests_match_limma(name, other):
    test, _, values = TESTS[name]
    found = test(values, LABELS, COVARIATES, other >= 0).query("group == 1 and other == @other")
    expected = LIMMA.query("test == @name and other == @other")
    np.testing.assert_allclose(
        found[["feature", "log2_fold_change", "statistic", "p_value"]],
        expected[["feature", "logFC", "t", "P.Value"]],
        rtol=1e-6,
    )


@pytest.mark.parametrize("pairwise", [False, True])
@pytest.mark.parametrize("name", TESTS)
def test_a_constant_adjusts_nothing(name, pairwise):
    test, plain, values = TESTS[name]
    values, labels = np.c_[values, np.zeros(36)], np.r_[-1, LABELS[1:]]
    found = test(values, labels, np.ones((36, 1)), pairwise)
    pd.testing.assert_frame_equal(found, plain(values, labels, pairwise))


@pytest.mark.parametrize("name", TESTS)
def test_a_group_that_is_a_batch_has_no_test(name):
    test, _, values = TESTS[name]
    batch = (LABELS == 1)[:, None] * 1.0
    found = pd.concat(test(values, LABELS, batch, pairwise) for pairwise in (False, True))
    is_confounded = (found["group"] == 1) | (found["other"] == 1)
    assert found["p_value"].isna().equals(is_confounded)
