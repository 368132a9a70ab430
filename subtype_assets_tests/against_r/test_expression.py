"""Normalisation, differential expression, ComBat, ssGSEA and PVCA against expression.R."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from subtype_assets.methods.prepare.combat import ComBat, guide_columns
from subtype_assets.methods.prepare.normalise import Normaliser
from subtype_assets.methods.prepare.pvca import pvca
from subtype_assets.methods.prepare.tmm import tmm_factors
from subtype_assets.methods.profiles.exact_test import exact_test
from subtype_assets.methods.profiles.gene_sets import GeneSets
from subtype_assets.methods.profiles.moderated import moderated_f, moderated_t, paired_moderated_t
from subtype_assets.methods.profiles.set_scores import ssgsea
from subtype_assets.methods.profiles.voom import voom
from subtype_assets.methods.views import View
from subtype_assets_tests.against_r.recorded import recorded

R = recorded("expression")
COUNTS, GROUP, BATCH = R["counts"].astype(float), R["group"], R["batch"]
LOGS = np.log2(COUNTS[:, :60] + 1)
VARIED = np.log2(COUNTS[:, COUNTS.min(axis=0) > 5][:, :30] + 1)
TESTED = ["feature", "log2_fold_change", "statistic", "p_value", "fdr"]

both_contrasts = pytest.mark.parametrize("contrast", ["rest", "pair"])


def second_group(test, values, contrast):
    """Group 1 against all others, or against group 2."""
    table = test(values, GROUP, contrast == "pair")
    return table[(table["group"] == 1) & table["other"].isin([-1, 2])]


def test_tmm_and_log_cpm_match_edger():
    assert_allclose(tmm_factors(COUNTS), R["tmm"], rtol=1e-9)
    logged = Normaliser.fit(COUNTS, "counts").transform(COUNTS)
    assert_allclose(logged[:, :10], R["log_cpm"], rtol=1e-9)


@both_contrasts
@pytest.mark.parametrize("cells", ["whole", "holed"])
def test_moderated_t_matches_limma(cells, contrast):
    values = np.where((COUNTS[:, :60] % 11 == 5) & (cells == "holed"), np.nan, LOGS)
    found = second_group(moderated_t, values, contrast)
    assert_allclose(found[TESTED], R[f"{cells} t {contrast}"], rtol=1e-8)


def test_moderated_f_and_paired_t_match_limma():
    assert_allclose(moderated_f(LOGS, GROUP)[["statistic", "p_value"]], R["f"], rtol=1e-8)
    paired = paired_moderated_t(LOGS[10:18], LOGS[:8])
    assert_allclose(paired[TESTED[1:]], R["paired t"][:, 1:], rtol=1e-8)


@both_contrasts
def test_voom_and_its_filter_match_limma_and_edger(contrast):
    assert_allclose(second_group(voom, COUNTS, contrast)[TESTED], R[f"voom {contrast}"], rtol=1e-8)


def test_the_exact_test_matches_edger():
    """The dispersions come from searches that stop at different points."""
    found = second_group(exact_test, COUNTS, "pair")
    kept, dispersions, changes, p_values = R["exact"].T
    assert_array_equal(found["feature"], kept)
    assert_allclose(found["dispersion"], dispersions, rtol=2e-3)
    assert_allclose(found["log2_fold_change"], changes, atol=1e-4)
    assert_allclose(np.log(found["p_value"]), np.log(p_values), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("variant", ["plain", "reference", "protected"])
def test_combat_matches_sva(variant):
    protected = guide_columns(GROUP) if variant == "protected" else None
    fitted = ComBat.fit(VARIED, BATCH, protected, "b" if variant == "reference" else None)
    assert_allclose(fitted.transform(VARIED, BATCH, protected), R[f"combat {variant}"], atol=5e-5)


def test_ssgsea_matches_gsva():
    members = {"a": range(20), "b": range(10, 50), "c": [3, 77, 150]}
    named = {name: list(map(str, genes)) for name, genes in members.items()}
    sets = GeneSets.among(named, list(map(str, range(200))), min_size=1)
    assert_allclose(ssgsea(COUNTS, sets), R["ssgsea"], rtol=1e-9)


def test_pvca_matches_the_variances_of_lme4():
    factors = {"group": GROUP, "batch": pd.factorize(BATCH)[0]}
    shares = pvca(View("view", VARIED), factors).shares
    found = [shares[name] for name in ("group", "batch", "group:batch", "residual")]
    assert_allclose(found, R["pvca"], atol=2e-5)
