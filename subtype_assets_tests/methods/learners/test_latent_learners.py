"""The latent-variable learners on simulations with a known truth."""

import numpy as np
import pytest
from scipy.stats import entropy, kstest, truncnorm
from sklearn.decomposition import non_negative_factorization

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.learners import intnmf, nmf
from subtype_assets.methods.learners.cimlr import CIMLR, Kernels, learn_similarity
from subtype_assets.methods.learners.iclusterbayes import IClusterBayes, _normal_above
from subtype_assets.methods.learners.lracluster import LRACluster
from subtype_assets.methods.learners.mocluster import MoCluster
from subtype_assets.methods.learners.pfa import PFA
from subtype_assets.methods.learners.subtype_gan import SubtypeGAN
from subtype_assets.methods.views import View, Views
from subtype_assets_tests.methods.planted import planted

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def random():
    return np.random.default_rng(0)


def recovery(learner, views, truth):
    return adjusted_rand(learner.partition(views, [3], seed=1).labels[3], truth)


@pytest.mark.parametrize(
    "method", [CIMLR, IClusterBayes, intnmf.IntNMF, LRACluster, MoCluster, nmf.NMF, PFA, SubtypeGAN]
)
def test_data_that_do_not_vary_give_one_cluster(method):
    views = Views.of({"a": np.ones((20, 3)), "b": np.full((20, 2), 0.1)})
    assert not method().partition(views, [3], seed=1).labels[3].any()


@pytest.mark.parametrize("method", [IClusterBayes, LRACluster])
@pytest.mark.parametrize("has_noise_view", [False, True])
def test_groups_are_found_in_a_binary_view_however_it_is_coded(random, method, has_noise_view):
    truth = np.repeat(np.arange(3), 40)
    chances = np.where(truth[:, None] == np.arange(60) % 3, 0.6, 0.05)
    answers = 3.0 * (random.random(chances.shape) < chances) - 1
    noise = [View("noise", random.normal(size=(120, 5)))] * has_noise_view
    assert recovery(method(), Views([View("calls", answers, is_binary=True), *noise]), truth) > 0.9


def test_iclusterbayes_selects_the_features_that_bear_on_its_factor(random):
    factor = random.normal(size=(200, 1))
    values = random.normal(size=(2, 200, 40)) + factor * (np.arange(40) < 10)
    views = Views([View("a", values[0]), View("b", 1.0 * (values[1] > 0.5), is_binary=True)])
    posterior = IClusterBayes().sample(views, 1, seed=1)
    inclusion = posterior.inclusion.reshape(2, 40)
    assert (inclusion[:, :10] > 0.95).all() and (inclusion[:, 10:].mean(axis=1) < 0.25).all()
    assert abs(np.corrcoef(posterior.factors.T, factor.T)[0, 1]) > 0.93


@pytest.mark.parametrize("bound", [-1.0, 0.3, 6.0])
def test_probit_draws_are_truncated_normal(random, bound):
    draws = [_normal_above(bound, random) for _ in range(3000)]
    assert kstest(draws, truncnorm(bound, np.inf).cdf).pvalue > 0.01


def test_cimlr_learns_weights_for_three_views_and_withstands_one_of_noise(random):
    matrices, truth = planted(sizes=(90, 70, 60), widths=(20, 20), gap=1.0)
    views = Views.of(matrices | {"view2": np.sqrt(2) * random.normal(size=(220, 20))})
    weights = learn_similarity(Kernels.of(views), 3, 10).weights
    assert len(weights) == 165 and np.exp(entropy(weights)) == pytest.approx(150, abs=0.1)
    assert recovery(CIMLR(), views, truth) > 0.95


def test_cimlr_gives_identical_answers_no_cluster_of_their_own():
    matrices, truth = planted(widths=(8,), gap=4)
    rows = np.r_[np.arange(60), np.zeros(40, dtype=int)]
    assert recovery(CIMLR(), Views.of({"answers": matrices["view0"][rows]}), truth[rows]) == 1


def test_pfa_finds_what_views_share_behind_their_own_stronger_patterns(random):
    matrices, truth = planted(sizes=(50, 50, 50), widths=(30, 30, 30), gap=2.0)
    for values in matrices.values():
        values += 2 * random.normal(size=(150, 1)) * random.normal(size=30)
    assert recovery(PFA(), Views.of(matrices), truth) > 0.95
    assert recovery(LRACluster(), Views.of(matrices), truth) < 0.9


def test_intnmf_loses_nothing_by_comparing_starts_on_a_sketch(random):
    matrix = intnmf.unit_range(Views.of(planted(sizes=(60, 50, 40), widths=(200,))[0]))
    assert intnmf.Operand.sketch(matrix, random).right is not None
    found = intnmf.best_factors(matrix, 3, seed=1, starts=5)
    basis, loadings, _ = non_negative_factorization(matrix, n_components=3, max_iter=5000)
    error = np.linalg.norm(matrix - found.basis @ found.loadings.T)
    assert error <= 1.0001 * np.linalg.norm(matrix - basis @ loadings)
    assert np.sum(matrix**2) - found.explained == pytest.approx(error**2, rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_intnmf_chooses_the_usual_labels_among_equally_close_fits(random, seed):
    truth = np.arange(100) % 4
    shifts = random.normal(0, 0.8, (4, 1000)) * (random.random((4, 1000)) < 0.15)
    values = random.normal(8, 1.5, 1000) + shifts[truth] + random.normal(0, 0.6, (100, 1000))
    found = intnmf.best_factors(intnmf.unit_range(Views.of({"a": values})), 4, seed, starts=15)
    assert adjusted_rand(found.labels, truth) == 1


def test_nmf_splits_only_signed_features():
    values = np.array([[0.0, 4, 5, 1], [6, -2, 5, 0]])
    found = nmf.non_negative(Views.of({"a": values}), features=2)
    np.testing.assert_allclose(found, np.array([[0, 4, 0], [6, 0, 2]]) / 2)
