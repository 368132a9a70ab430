from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from subtype_assets.methods.survival.logrank import logrank, pairwise_logrank, permutation_logrank
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets_tests.methods.survival.cohorts import TWELVE, TWELVE_X, reference_case, simulate


@pytest.mark.parametrize("number", range(5))
def test_matches_survdiff(oracles, number):
    case, table, outcome, (name,) = reference_case(oracles, "survdiff.json", number)
    test = logrank(outcome, table[name])
    assert_allclose([test.statistic, test.df, test.p_value], [case["chisq"], case["df"], case["p"]])
    assert_allclose(test.expected, case["expected"], rtol=1e-9)


def test_pairs_are_tested_alone():
    assert logrank(TWELVE, TWELVE_X).statistic == pytest.approx(3.95447, abs=1e-5)
    more = Outcome([*TWELVE.time, 3, 5], [*TWELVE.event, 1, 1])
    table = pairwise_logrank(more, [*TWELVE_X, 2, 2])
    assert table["statistic"][0] == pytest.approx(3.95447, abs=1e-5)
    assert len(table) == 3


def test_permutation_p_agrees_with_full_enumeration():
    def excess(members):
        test = logrank(TWELVE, np.isin(np.arange(12), members).astype(int))
        return abs(test.observed[1] - test.expected[1])

    null = np.array([excess(members) for members in combinations(range(12), 6)])
    exact = np.mean(null >= excess(np.flatnonzero(TWELVE_X)) - 1e-9)
    test = permutation_logrank(TWELVE, TWELVE_X, seed=1)
    assert test.lower < exact < test.upper
    assert test.permutations >= 10_000


def test_permutation_holds_its_level_for_a_tiny_group_confounded_with_strata():
    rng = np.random.default_rng(0)
    strata, groups = np.repeat([0, 1], 50), np.arange(100) < 5
    outcomes = (simulate(2.0 * (strata == 0), rng, strata) for _ in range(400))
    p = [permutation_logrank(o, groups, seed, 399).p_value for seed, o in enumerate(outcomes)]
    assert 0.025 < np.mean(np.array(p) <= 0.05) < 0.075


@pytest.mark.parametrize(
    ("event", "groups"),
    [([0, 0, 0], [0, 1, 1]), ([1, 1, 0], [0, 0, 0]), ([1, 1, 1], [-1, -1, -1])],
)
def test_nothing_to_compare_gives_no_p_value(event, groups):
    outcome = Outcome([1, 2, 3], event)
    assert np.isnan(logrank(outcome, groups).p_value)
    assert np.isnan(permutation_logrank(outcome, groups, seed=1).p_value)
