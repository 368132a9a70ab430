import json

import numpy as np
import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.methods.prepare.normalise import Normaliser
from subtype_assets.methods.prepare.tmm import Tmm, library_totals, tmm_factors

LENGTHS = np.random.default_rng(1).uniform(500, 5000, 400)
LINEAR = [("counts", LENGTHS), ("counts", None), ("tpm", None)]


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    means = rng.lognormal(5, 1.5, 400) * rng.uniform(0.5, 2, (30, 1))
    return rng.poisson(means).astype(np.float32)


def test_tmm_matches_edger(oracles):
    counts = pd.read_csv(oracles / "inputs/counts/counts.csv", index_col=0).to_numpy(float)
    expected = pd.read_csv(oracles / "tmm/factors.csv")
    np.testing.assert_allclose(tmm_factors(counts), expected.tmm, rtol=1e-8)
    sizes = (expected.tmm * expected.lib_size).to_numpy()[:, None]
    logged = Normaliser.fit(counts, "counts").transform(counts)
    np.testing.assert_allclose(logged, np.log2(1e6 * counts / sizes + 1), rtol=1e-8)


def test_tmm_sees_through_a_few_dominant_genes(counts):
    counts[1] = counts[0]
    counts[1, :10] *= 500
    logged = Normaliser.fit(counts, "counts").transform(counts)
    np.testing.assert_allclose(logged[1, 10:], logged[0, 10:], atol=0.05)


def test_a_tmm_factor_has_the_same_bits_alone_and_in_a_batch():
    rng = np.random.default_rng(2)
    counts = rng.poisson(rng.lognormal(1, 2, 3001), (70, 3001)).astype(np.float32)
    counts[rng.random(counts.shape) < 0.05] = np.nan
    totals = library_totals(counts)
    fitted = Tmm.fit(counts, totals)
    alone = [fitted.transform(counts[[row]], totals[[row]])[0] for row in range(70)]
    np.testing.assert_array_equal(fitted.transform(np.asfortranarray(counts), totals), alone)


def test_tpm_divides_by_length_and_leaves_unknown_lengths_missing():
    counts = np.array([[10.0, 30, 7]])
    logged = Normaliser.fit(counts, "counts", np.array([1.0, 3, np.nan])).transform(counts)
    np.testing.assert_allclose(2**logged - 1, [[5e5, 5e5, np.nan]])


@pytest.mark.parametrize(("scale", "lengths"), LINEAR)
def test_a_stored_normaliser_gives_the_same_row_alone(counts, scale, lengths):
    counts[3, 5] = np.nan
    fitted = Normaliser.fit(counts, scale, lengths)
    together = fitted.transform(np.asfortranarray(counts))
    stored = Normaliser.from_state(json.loads(json.dumps(fitted.to_state())))
    assert together.dtype == np.float32
    np.testing.assert_array_equal(np.isnan(together), np.isnan(counts))
    np.testing.assert_array_equal(np.vstack([stored.transform(r[None]) for r in counts]), together)


@pytest.mark.parametrize(("scale", "lengths"), LINEAR)
def test_absent_features_do_not_inflate_the_rest(counts, scale, lengths):
    fitted = Normaliser.fit(counts, scale, lengths)
    partial = counts.copy()
    partial[:, 200:] = np.nan
    np.testing.assert_allclose(
        fitted.transform(partial)[:, :200], fitted.transform(counts)[:, :200], atol=0.05
    )


@pytest.mark.parametrize(("scale", "lengths"), LINEAR)
def test_an_empty_sample_comes_out_missing(counts, scale, lengths):
    counts[0], counts[1] = 0, np.nan
    logged = Normaliser.fit(counts, scale, lengths).transform(counts)
    assert np.isnan(logged[:2]).all()
    assert np.isfinite(logged[2:]).all()


def test_other_scales_pass_through(counts):
    assert Normaliser.fit(counts, "log2").transform(counts) is counts


@pytest.mark.parametrize(
    ("factor", "scale", "message"),
    [(-1, "tpm", "negative"), (0, "counts", "above zero"), (1, "count", 'mean "counts"')],
)
def test_unusable_input_is_refused(counts, factor, scale, message):
    with pytest.raises(InputError, match=message):
        Normaliser.fit(counts * factor, scale)


def test_the_stored_normaliser_holds_no_patients_counts(counts):
    exact = Normaliser.fit(counts, "counts")
    stored = exact.for_storage(counts)
    assert (counts == exact.tmm.reference).all(axis=1).any()
    assert not np.isclose(counts, stored.tmm.reference).all(axis=1).any()
    np.testing.assert_allclose(stored.transform(counts), exact.transform(counts), atol=0.1)
