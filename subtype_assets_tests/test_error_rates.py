"""The power of the check that the tests of false positives share."""

import numpy as np
import pytest
from scipy.stats import binom

from subtype_assets_tests.error_rates import MOST, RUNS, assert_rare, is_settled


def chance_of_passing(rate):
    """Exactly, by following the chance of each count of errors from run to run."""
    going, passed = np.eye(MOST + 1)[0], 0.0
    for runs in range(1, RUNS + 1):
        going = np.convolve(going, [1 - rate, rate])[: MOST + 1]
        stops = is_settled(np.arange(MOST + 1), runs)
        passed += going[stops].sum()
        going[stops] = 0
    return passed + going.sum()


def test_a_rate_of_17_percent_fails_and_one_of_5_passes():
    assert binom.cdf(MOST, RUNS, 0.17) < chance_of_passing(0.17) < 0.01
    assert 0.997 < binom.cdf(MOST, RUNS, 0.05) < chance_of_passing(0.05)


@pytest.mark.parametrize("stops_early", [True, False])
def test_one_error_in_six_is_refused(stops_early):
    assert_rare(lambda run: run % 20 == 0, stops_early)
    with pytest.raises(AssertionError, match="20 errors in 120 runs"):
        assert_rare(lambda run: run % 6 == 5, stops_early)
