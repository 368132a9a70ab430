import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from subtype_assets.errors import InputError
from subtype_assets.methods.signatures import drug_response
from subtype_assets.methods.signatures.correlation import spearman
from subtype_assets.methods.signatures.deconvolution import deconvolve
from subtype_assets.methods.signatures.drug_response import predict_drug_response
from subtype_assets.methods.signatures.nu_svr import nu_svr


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


@pytest.mark.parametrize("nu", [0.25, 0.75])
def test_nu_svr_matches_libsvm(nu):
    from sklearn.svm import NuSVR

    rng = np.random.default_rng(0)
    x = rng.normal(size=(101, 4))
    targets = rng.normal(size=(3, 4)) @ x.T + rng.standard_t(2, (3, 101))
    expected = [NuSVR(kernel="linear", nu=nu, tol=1e-7).fit(x, y).coef_[0] for y in targets]
    assert_allclose(nu_svr(x, targets, nu), expected, atol=1e-4)


def test_simulated_mixtures_are_recovered_and_unusable_ones_are_missing():
    rng = np.random.default_rng(1)
    signature, truth = rng.lognormal(size=(4, 150)), rng.dirichlet(np.ones(4), 8)
    mixtures = truth @ signature * rng.lognormal(0, 0.05, (8, 150))
    mixtures[0], mixtures[1, 0], mixtures[2] = 1, np.nan, signature[0]
    truth[2] = [1, 0, 0, 0]
    result = deconvolve(mixtures, signature, seed=1)
    assert np.isnan(result.fractions[:2]).all()
    assert_allclose(result.fractions[2:], truth[2:], atol=0.03)
    assert (result.p_value[2:] < 0.02).all()
    with pytest.raises(InputError, match="shares 3 genes"):
        deconvolve(mixtures[:, :3], signature[:, :3], seed=1)


def test_abis_agrees_with_flow_cytometry(data):
    names = "abis_signature_rnaseq.tsv", "pbmc_monaco_tpm.tsv.gz", "pbmc_monaco_flow_percent.tsv"
    signature, tpm, flow = (read(data / "immune" / name) for name in names)
    signature, tpm = signature.align(tpm, join="inner", axis=0)
    fractions = deconvolve(tpm.T.to_numpy(), signature.T.to_numpy(), 1, permutations=0).fractions
    assert np.corrcoef(fractions.ravel(), flow.to_numpy().ravel())[0, 1] >= 0.9


def test_til10_agrees_less_well_with_flow_cytometry(data):
    """These donors had no part in TIL10. Blood has no macrophages, and flow no separate Tregs."""
    names = "til10_signature.tsv", "pbmc_monaco_tpm.tsv.gz", "pbmc_monaco_flow_percent.tsv"
    signature, tpm, flow = (read(data / "immune" / name) for name in names)
    signature, tpm = signature.align(tpm, join="inner", axis=0)
    fit = deconvolve(tpm.T.to_numpy(), signature.T.to_numpy(), 1, permutations=0)
    fractions = pd.DataFrame(fit.fractions, columns=signature.columns)
    in_flow = {
        "B.cells": "^B |Plasmablasts",
        "Monocytes|Macrophages": "Monocytes",
        "Neutrophils": "Neutrophils",
        "NK": "NK",
        "CD4|Tregs": "CD4",
        "CD8": "CD8|MAIT",
        "Dendritic": "DCs",
    }
    estimated = np.ravel([fractions.filter(regex=name).sum(axis=1) for name in in_flow])
    measured = np.ravel([flow.filter(regex=name).sum(axis=1) for name in in_flow.values()])
    assert np.corrcoef(estimated, measured)[0, 1] == pytest.approx(0.84, abs=0.01)


def test_spearman_skips_gaps_and_is_missing_for_a_constant():
    first = np.array([[1, 1, 1], [2, 2, 2], [np.nan, 3, 3], [9, 4, 4]])
    second = np.array([[1, 8, 5], [2, np.nan, 5], [0, 3, 5], [3, 2, 5]])
    assert_allclose(spearman(first, second), [1, -1, np.nan])


@pytest.mark.parametrize("screened", [80, 65, 30])
def test_each_drugs_ridge_matches_scikit_learn_on_its_own_lines(screened):
    from sklearn.linear_model import RidgeCV

    rng = np.random.default_rng(4)
    x = rng.normal(1, 1, (90, 25)) / 5
    response = x[:80, :6] @ rng.normal(size=(6, 1)) + rng.normal(3, 0.3, (80, 1))
    response[screened:] = np.nan
    ridge = RidgeCV(drug_response.PENALTIES).fit(x[:screened], response[:screened, 0])
    predicted = drug_response._predict(np.arange(80, 90), x @ x[:80].T, response)
    assert_allclose(predicted[:, 0], ridge.predict(x[80:]), rtol=1e-6)


def test_only_a_drug_with_signal_cross_validates():
    rng = np.random.default_rng(2)
    lines, patients = rng.normal(size=(200, 40)), rng.normal(size=(50, 40))
    response = rng.normal(size=(200, 4))
    response[:, 0] += lines.sum(axis=1)
    response[10:, 2], response[:, 3] = np.nan, 1
    result = predict_drug_response(3 * patients + 8, lines, response, seed=1)
    assert result.spearman[0] > 0.75 and abs(result.spearman[1]) < 0.2
    assert np.isnan(result.spearman[2:]).all()
    assert np.isnan(predict_drug_response(patients, lines, response[:, 2:], 1).predicted).all()
    assert np.corrcoef(result.predicted[:, 0], patients.sum(axis=1))[0, 1] > 0.75


def test_docetaxel_cross_validates_in_cell_lines(data):
    response = read(data / "drugs/gdsc1_ln_ic50.tsv.gz")[["Docetaxel_1007"]]
    lines = read(data / "drugs/cell_line_expression_z.tsv.gz")[response.index]
    tumours = read(data / "drugs/docetaxel_gse6434_expression.tsv.gz")
    matrices = [table.T.to_numpy() for table in tumours.align(lines, join="inner", axis=0)]
    assert predict_drug_response(*matrices, response.to_numpy(), seed=1).spearman[0] >= 0.45
