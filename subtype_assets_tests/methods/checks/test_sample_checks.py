"""Planted faults are found, and real variation is left alone. All data here are simulated."""

import numpy as np
import pytest

from subtype_assets.methods.checks.copies import find_copies
from subtype_assets.methods.checks.measured import Measured
from subtype_assets.methods.checks.quality import find_faults
from subtype_assets.methods.checks.sex import expressed_sex
from subtype_assets.methods.checks.usable import usable_samples

P = 300
LEVELS = np.random.default_rng(0).uniform(5, 11, P)


@pytest.fixture
def random():
    return np.random.default_rng(1)


def arrays(random, n=100, k=3, effect=1.0):
    centres = random.normal(0, effect, (k, P))
    return LEVELS + centres[np.arange(n) % k] + random.normal(size=(n, P))


def faults(values, scale="log2"):
    return {f.sample: (f.check, f.is_failed) for f in find_faults(Measured(values, scale))}


def test_each_kind_of_failed_array_is_named(random):
    x = arrays(random)
    x[0], x[1], x[2] = 7, random.normal(x.mean(), x.std(), P), 2 ** x[2]
    x[3, 10:], x[4] = 0, x[4] + random.normal(0, 2.5, P)
    x[random.random(x.shape) < 0.02] = np.nan
    expected = {0: "empty", 1: "noise", 2: "scale", 3: "empty"}
    assert faults(x) == {i: (c, True) for i, c in expected.items()} | {4: ("outlier", False)}


def test_a_shallow_library_fails_but_a_shallow_batch_does_not(random):
    means = 2 ** arrays(random) * random.lognormal(0, 0.4, (100, 1))
    means[0] /= 200
    assert faults(random.poisson(means).astype(float), "counts") == {0: ("depth", True)}
    means[1:40] /= 200
    assert usable_samples(random.poisson(means).astype(float), "counts").all()


@pytest.mark.parametrize("effect", [2, 5, 30])
@pytest.mark.parametrize("levels", [LEVELS, 0 * LEVELS])
def test_a_rare_subtype_is_neither_failed_nor_copied(random, effect, levels):
    x = arrays(random) - LEVELS + levels
    x[:5] = random.normal(levels.mean(), effect, P) + random.normal(size=(5, P))
    assert usable_samples(x).all()


def test_a_subtype_that_lacks_what_the_others_share_is_not_noise(random):
    x = random.normal(size=(100, P))
    x[5:, :100] += 3
    assert usable_samples(x).all()


@pytest.mark.parametrize(("n", "k"), [(15, 3), (32, 4), (48, 8), (200, 4)])
def test_tight_subtypes_are_not_copies(random, n, k):
    assert usable_samples(arrays(random, n, k, effect=30)).all()


@pytest.mark.parametrize("factors", [2, 3, 6])
def test_patients_who_vary_in_few_ways_are_not_copies(random, factors):
    x = random.normal(size=(400, factors)) @ random.normal(size=(factors, P))
    assert usable_samples(LEVELS + x + random.normal(0, 0.01, x.shape)).all()


def test_equal_answers_and_quiet_genomes_are_real(random):
    answers = random.integers(0, 4, (300, 60)) * random.integers(0, 2, (300, 1))
    for x in (answers, random.random((300, P)) < 0.005, random.normal(size=(300, 3)).round()):
        assert len(np.unique(x, axis=0)) < len(x)
        assert usable_samples(x.astype(float)).all()


def test_a_tumour_and_its_own_normal_are_not_copies(random):
    normals = arrays(random, 40, effect=0)
    tumours = normals + random.normal(0, 1, P) + random.normal(0, 0.7, normals.shape)
    assert usable_samples(np.vstack([normals, tumours])).all()


@pytest.mark.parametrize("noise", [0, 0.15])
def test_noise_repeated_five_times_leaves_one_of_each(random, noise):
    x = np.repeat(arrays(random, 20, effect=0), 5, axis=0)
    is_usable = usable_samples(x + random.normal(0, noise, x.shape))
    assert np.flatnonzero(is_usable).tolist() == list(range(0, 100, 5))


@pytest.mark.parametrize(
    ("change", "scale", "copied"),
    [
        (lambda x: x.round(1), "log2", 1),
        (lambda x: 3 * x - 20, "numeric", 4),
        (lambda x: 2**x, "tpm", 30),
        (lambda x: 2**x, "numeric", 30),
        (lambda x: (x - x.mean(axis=0)) / x.std(axis=0), "numeric", 60),
    ],
)
def test_copies_in_another_cohort_are_found_after_rescaling(random, change, scale, copied):
    x = arrays(random, 160)
    second = change(x[100 - copied : 100 + copied // 2])
    sets = find_copies([Measured(x[:100], "log2"), Measured(second, scale)]).sets
    assert (sets >= 0).sum() == 2 * copied
    assert sets[100 - copied : 100].tolist() == sets[100 : 100 + copied].tolist()


def test_too_many_samples_for_all_pairs(random):
    x = arrays(random, 6000)
    x[-50:] = x[:50] + random.normal(0, 0.1, (50, P))
    assert np.flatnonzero(~usable_samples(x)).tolist() == list(range(5950, 6000))


def test_only_a_gene_that_is_on_shows_sex(random):
    is_male = np.arange(60) % 2 == 0
    xist = random.normal(np.where(is_male, 2, 9), 0.5)[:, None]
    y = random.normal(np.where(is_male, 8, 2)[:, None], 0.5, (60, 3))
    y[0], xist[1] = 2, 2  # a tumour that lost Y, and one that silenced XIST
    expected = np.where(is_male, "male", "female")
    assert expressed_sex(xist, y)[0].tolist() == ["", "", *expected[2:]]
    assert set(expressed_sex(xist[3::2], y[3::2])[0]) == {""}
    assert set(expressed_sex(xist[:, :0], y)[0]) == {"", "male"}
