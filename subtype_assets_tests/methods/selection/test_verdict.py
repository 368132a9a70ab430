import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.validity.clouds import LAYOUTS, NULL_CLOUDS, planted
from benchmarks.validity.suite import null_verdict, outcomes
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.selection.dip import dip, dip_p_value
from subtype_assets.methods.selection.verdict import judge
from subtype_assets.methods.views import View
from subtype_assets_tests.error_rates import assert_rare


def verdict_of(values, labels, batch=None):
    return judge(View("view", values).scores, labels, batch, 1, values=values)


def test_dip_matches_the_diptest_package():
    rng = np.random.default_rng(7)
    samples = [rng.normal(size=80) + apart * (np.arange(80) % 2) for apart in (0, 3, 6)]
    assert [dip(x) for x in samples] == pytest.approx([0.0288935976, 0.0490906771, 0.1043790352])
    assert [dip_p_value(x) for x in samples] == pytest.approx([0.937, 0.163, 0], abs=0.03)


@given(st.lists(st.integers(0, 6), min_size=2, max_size=200))
def test_dip_of_tied_values_is_in_range(answers):
    assert 0 <= dip(np.array(answers)) <= 0.25 + 1e-9


@pytest.mark.parametrize("n", [25, 110])
def test_dip_p_values_of_uniform_samples_have_their_level(n):
    p_values = np.array([dip_p_value(x) for x in np.random.default_rng(0).random((2000, n))])
    assert 0.035 < np.mean(p_values < 0.05) < 0.065


@pytest.mark.slow
@pytest.mark.parametrize("name", NULL_CLOUDS)
def test_clouds_without_subtypes_are_rarely_called(name):
    """A true rate of 17% in any one kind of cloud fails over 99 times in 100."""

    def is_called(run):
        values = NULL_CLOUDS[name](np.random.default_rng(run), 200)
        return null_verdict(values, 1).verdict == "subtypes"

    assert_rare(is_called)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("k", [2, 4, 6])
def test_planted_groups_and_their_number_are_found(k, layout):
    assert outcomes(k, 200, 6, layout, runs=1).all()


def test_shallow_troughs_between_many_groups_add_up():
    cohorts = (planted(np.random.default_rng(run), 4, 50, 4.5) for run in range(10))
    assert sum(verdict_of(*cohort).verdict == "subtypes" for cohort in cohorts) >= 6


def test_sex_alone_is_no_subtype_but_many_agreeing_flags_are():
    rng, group = np.random.default_rng(0), np.arange(400) % 2
    sex = np.column_stack([group, 1 - group, rng.normal(0, 0.3, (400, 3))])
    flags = (rng.random((400, 30)) < 0.15 + 0.7 * group[:, None]).astype(float)
    assert verdict_of(sex, group).verdict == "no_evidence"
    assert verdict_of(flags, group).verdict == "subtypes"


def test_a_cut_through_one_group_is_not_a_gap():
    values, groups = planted(np.random.default_rng(0), 2, 20, 8, size=150)
    labels = groups.copy()
    labels[groups == 1] += kmeans(values[groups == 1], 2, 0)
    gaps = {(b.first, b.second): b.is_gap for b in verdict_of(values, labels).borders}
    assert gaps == {(0, 1): True, (0, 2): True, (1, 2): False}


def test_groups_that_are_batches_follow_batch():
    values, groups = planted(np.random.default_rng(0), 2, 20, 8)
    unrelated = np.arange(80) % 2
    assert verdict_of(values, groups, groups).verdict == "follows_batch"
    assert verdict_of(values, unrelated, groups).verdict == "follows_batch"
    assert verdict_of(values, groups, unrelated).verdict == "subtypes"


@pytest.mark.parametrize("values", [np.ones((40, 3)), np.eye(3), np.arange(12.0)[:, None]])
def test_degenerate_data_give_no_evidence(values):
    for labels in (np.arange(len(values)) % 2, np.zeros(len(values), dtype=int)):
        assert verdict_of(values, labels).verdict == "no_evidence"


@pytest.mark.parametrize("name", ["Gaussian with outliers", "Log-normal"])
def test_heavy_tails_in_a_large_cohort_make_no_gap(name):
    for run in range(2):
        values = NULL_CLOUDS[name](np.random.default_rng(run), 2000)
        assert verdict_of(values, np.arange(2000) % 2).verdict == "no_evidence"
