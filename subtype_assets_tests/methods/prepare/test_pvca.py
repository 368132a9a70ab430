import json

import numpy as np
import pandas as pd
import pytest

from subtype_assets.methods.prepare.pvca import pvca
from subtype_assets.methods.prepare.reml import RandomIntercepts
from subtype_assets.methods.views import View


def test_matches_r_pvca(oracles):
    samples = pd.read_csv(oracles / "inputs/batch/samples.csv", index_col=0)
    factors = {name: column.factorize()[0] for name, column in samples.items()}
    for path, expected in json.loads((oracles / "pvca/pvca.json").read_text()).items():
        result = pvca(View("", pd.read_csv(oracles / path, index_col=0).to_numpy()), factors)
        shares = {
            k.replace("resid", "residual"): v for k, v in expected["weighted_proportion"].items()
        }
        assert result.components == expected["n_pcs"]
        assert result.shares == pytest.approx(shares, abs=1e-3)


def test_reml_equals_the_anova_estimate_in_a_balanced_design():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(12, 5)) + rng.normal(0, 2, (12, 1))
    within = table.var(axis=1, ddof=1).mean()
    between = table.mean(axis=1).var(ddof=1) - within / 5
    shares = RandomIntercepts([np.repeat(np.arange(12), 5)]).shares(table.ravel())
    assert shares[0] == pytest.approx(between / (between + within), abs=1e-4)


def test_awkward_factors():
    rng = np.random.default_rng(0)
    batch = np.repeat([0, 1], 150)
    values = rng.normal(size=(300, 40)) + batch[:, None] * rng.normal(0, 2, 40)
    factors = {
        "batch": batch,
        "histology": 1 - batch,
        "plate": rng.integers(-1, 70, 300),
        "site": np.zeros(300, dtype=int),
        "unknown": np.full(300, -1),
        "id": np.arange(300),
    }
    result = pvca(View("", values), factors)
    assert result.confounded == [["batch", "histology"]]
    assert result.shares["batch"] == result.shares["histology"] > 0.35
    assert result.shares["plate"] < 0.03
    assert result.shares["site"] == result.shares["unknown"] == 0
    assert np.isnan(result.shares["id"])
    assert np.nansum(list(result.shares.values())) == pytest.approx(1)


def test_a_large_cohort_is_sampled():
    rng = np.random.default_rng(0)
    batch = rng.integers(0, 3, 2500)
    values = rng.normal(size=(2500, 20)) + rng.normal(0, 3, (3, 20))[batch]
    result = pvca(View("", values), {"batch": batch})
    assert result.patients == 2000
    assert result.shares["batch"] > 0.8


def test_one_feature_gives_no_estimate():
    result = pvca(View("", np.arange(10.0)[:, None]), {"batch": np.arange(10) % 2})
    assert np.isnan(result.shares["batch"])
