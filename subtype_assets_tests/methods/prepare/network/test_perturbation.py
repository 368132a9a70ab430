import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import NearestCentroid

from subtype_assets.errors import InputError
from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.learners.louvain import Louvain
from subtype_assets.methods.prepare.network.alignment import ReferenceAlignment
from subtype_assets.methods.prepare.network.drivers import component_drivers
from subtype_assets.methods.prepare.network.perturbation import Perturbation
from subtype_assets.methods.selection.verdict import judge
from subtype_assets.methods.simulate.network import simulate_blood
from subtype_assets.methods.views import Views


def split(cohort):
    is_case = ~cohort.is_reference
    return cohort.values[~is_case], cohort.values[is_case], cohort.subtypes[is_case]


def cluster(values, k=4):
    return Louvain().partition(Views.of({"view": values}), [k], seed=1).labels[k]


def verdict(features):
    scores = Views.of({"view": features}).scores
    return judge(scores, cluster(features), None, 1, values=features).verdict


STUDY = simulate_blood(seed=1)
REFERENCE, CASES, SUBTYPES = split(STUDY.discovery)


@pytest.fixture(scope="module")
def network():
    return Perturbation.fit(REFERENCE)


def test_squared_features_are_scikit_learns_residuals(network):
    squared = dataclasses.replace(network, feature="squared")
    features, left_out = squared.transform(CASES), squared.leave_one_out(REFERENCE)
    for gene in (0, 50, 399):
        blanket, unit = network.blanket(gene), network.errors[gene] * network.deviations[gene]
        known = REFERENCE[:, blanket].astype(float), REFERENCE[:, gene].astype(float)
        residuals = CASES[:, gene] - LinearRegression().fit(*known).predict(CASES[:, blanket])
        assert features[:, gene] == pytest.approx((residuals / unit) ** 2, abs=1e-3)
        residuals = known[1] - cross_val_predict(LinearRegression(), *known, cv=LeaveOneOut())
        assert left_out[:, gene] == pytest.approx((residuals / unit) ** 2, abs=1e-3)
    assert network.transform(CASES) ** 3 == pytest.approx(features, rel=1e-4)


def test_wiring_shows_subtypes_that_expression_does_not(network):
    features = network.transform(CASES)
    assert adjusted_rand(cluster(features), SUBTYPES) >= 0.8
    assert adjusted_rand(cluster(CASES), SUBTYPES) < 0.3
    assert verdict(features) == "subtypes"


def test_a_shifted_cohort_is_assigned_once_it_is_aligned(network):
    features = network.transform(CASES)
    classifier = NearestCentroid().fit(features, cluster(features))
    reference, cases, subtypes = split(STUDY.validation)
    aligned = ReferenceAlignment.fit(network, reference).transform(cases)
    assert adjusted_rand(classifier.predict(network.transform(aligned)), subtypes) >= 0.8
    assert adjusted_rand(classifier.predict(network.transform(cases)), subtypes) < 0.8


@pytest.mark.parametrize("feature", ["cube_root", "squared"])
@pytest.mark.parametrize("seed", [1, 2])
def test_cases_from_the_reference_network_give_no_evidence(seed, feature):
    reference, cases, _ = split(simulate_blood(seed, genes=200, rewired_share=0).discovery)
    assert verdict(Perturbation.fit(reference, feature=feature).transform(cases)) == "no_evidence"


def test_a_missing_blanket_gene_gives_the_regression_without_it(network):
    gene = int(np.diff(network.starts).argmax())
    lost, *rest = network.blanket(gene)
    cases = CASES.copy()
    cases[::2, lost] = np.nan
    features = network.transform(cases)
    assert np.array_equal(np.isnan(features), np.isnan(cases))
    assert features[1::2] == pytest.approx(network.transform(CASES)[1::2])
    refit = LinearRegression().fit(REFERENCE[:, rest].astype(float), REFERENCE[:, gene])
    squared = (cases[::2, gene] - refit.predict(cases[::2, rest])) ** 2
    assert np.corrcoef(features[::2, gene] ** 3, squared)[0, 1] > 0.9999


def test_missing_genes_do_not_look_like_perturbation():
    reference, cases, _ = split(simulate_blood(seed=1, rewired_share=0).discovery)
    network = Perturbation.fit(reference)
    whole = network.transform(cases)
    cases[:, ::4] = np.nan
    assert np.nanmean(network.transform(cases)) == pytest.approx(whole.mean(), rel=0.03)


def test_a_stored_model_scores_a_patient_alone_as_in_company(network):
    stored = Perturbation.from_state(json.loads(json.dumps(network.to_state())))
    assert stored.transform(CASES[7:8])[0] == pytest.approx(network.transform(CASES)[7])


def test_nothing_stored_depends_on_the_order_of_references(network):
    turned = Perturbation.fit(REFERENCE[::-1])
    for name, value in vars(network).items():
        assert getattr(turned, name) == pytest.approx(value, abs=1e-9)


def test_keeps_the_most_variable_complete_genes():
    values = np.random.default_rng(0).normal(size=(50, 6)) * [0, 1, 30, 10, 50, 0.1]
    values[3, 4] = np.nan
    network = Perturbation.fit(values, most_variable=3)
    assert network.columns.tolist() == [1, 2, 3]
    assert network.edges.shape == (0, 2)
    assert np.isfinite(network.transform(values)).all()


def test_a_hub_with_more_neighbours_than_references_still_predicts():
    random = np.random.default_rng(0)
    values = random.normal(size=(240, 1)) + random.normal(size=(240, 61)) * [0, *[0.3] * 60]
    network = Perturbation.fit(values[:40], feature="squared")
    assert len(network.blanket(0)) > 40
    assert 0.3 < network.transform(values[40:])[:, 0].mean() < 3


def test_too_little_to_learn_from_is_refused(network):
    with pytest.raises(InputError, match="at least 10 reference subjects and has 5"):
        Perturbation.fit(REFERENCE[:5])
    with pytest.raises(InputError, match="genes that vary"):
        Perturbation.fit(np.ones((20, 5)))
    with pytest.raises(InputError, match="measure 100 of the network's 400 genes"):
        ReferenceAlignment.fit(network, np.where(np.arange(400) < 100, REFERENCE, np.nan))


def test_alignment_drops_genes_that_the_references_cannot_place(network):
    reference = REFERENCE * 2 + 3
    reference[:, 0], reference[:, 1] = np.nan, 7
    aligned = ReferenceAlignment.fit(network, reference).transform(CASES * 2 + 3)
    assert np.isnan(aligned[:, :2]).all()
    assert aligned[:, 2:] == pytest.approx(CASES[:, 2:], abs=1e-4)


def test_drivers_are_scikit_learns_largest_loadings_and_lie_at_rewired_genes(network):
    features = network.transform(CASES)
    drivers = component_drivers(Views.of({"view": features}), components=3)
    pca = PCA(3, svd_solver="full").fit(features.astype(float))
    assert np.array_equal(drivers.genes, np.argsort(-np.abs(pca.components_))[:, :5])
    assert np.abs(drivers.loadings) == pytest.approx(-np.sort(-np.abs(pca.components_))[:, :5])
    assert drivers.variance_shares == pytest.approx(pca.explained_variance_ratio_)
    assert np.isin(drivers.genes, STUDY.rewired).mean() > 0.8
    gene = drivers.genes[0, 0]
    drawn = network.edges[network.neighbourhood(np.array([gene]))]
    assert set(drawn.ravel()) == {gene, *network.blanket(gene)}


def test_breast_tumours_split_by_oestrogen_receptor(data):
    folder = data / "casecontrol" / "tcga_brca_887"
    samples = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0)
    values = pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0)[samples.index].T
    is_case = samples["group"] == "case"
    features = Perturbation.fit(values[~is_case].to_numpy()).transform(values[is_case].to_numpy())
    assert adjusted_rand(cluster(features, 2), pd.factorize(samples["er_status"][is_case])[0]) > 0.5
