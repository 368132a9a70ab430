"""Each likelihood, on data simulated from the model."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from subtype_assets.errors import InputError
from subtype_assets.methods.learners._latent_glm import GlmBlock
from subtype_assets.methods.learners.iclusterplus import IClusterPlus
from subtype_assets.methods.views import View, Views

RNG = np.random.default_rng(0)
FACTOR = RNG.normal(size=(200, 1))
LINEAR = FACTOR * RNG.choice([-1.2, 0, 1.2], 60)
DRAWN = {
    "gaussian": LINEAR + RNG.normal(size=LINEAR.shape),
    "binomial": (RNG.random(LINEAR.shape) < expit(LINEAR - 1)) * 1.0,
    "poisson": RNG.poisson(np.exp(LINEAR)) * 1.0,
    # The codes have no order: the middle level goes with a high factor.
    "multinomial": np.argmax(LINEAR[..., None] * [0, 1, -1] + RNG.gumbel(size=(200, 60, 3)), 2)
    * 1.0,
}


def recovered(learner, likelihood):
    [found] = learner.factors(Views.of({"x": DRAWN[likelihood]}), [1])
    return abs(np.corrcoef(found[:, 0], FACTOR[:, 0])[0, 1])


@pytest.mark.parametrize("penalty", [0.03, "bic"])
@pytest.mark.parametrize("likelihood", DRAWN)
def test_the_factor_is_recovered(likelihood, penalty):
    assert (
        recovered(IClusterPlus(penalty=penalty, likelihoods={"x": likelihood}), likelihood) > 0.93
    )


@pytest.mark.parametrize("likelihood", ["poisson", "multinomial"])
def test_the_right_likelihood_beats_the_gaussian(likelihood):
    right = recovered(IClusterPlus(likelihoods={"x": likelihood}), likelihood)
    assert right > recovered(IClusterPlus(), likelihood) + 0.01


def test_two_levels_are_binomial_unasked():
    asked = IClusterPlus(likelihoods={"x": "binomial"})
    assert recovered(IClusterPlus(), "binomial") == recovered(asked, "binomial")


@pytest.mark.parametrize(
    ("likelihood", "model"),
    [("binomial", LogisticRegression(C=1e9)), ("poisson", PoissonRegressor(alpha=0))],
)
def test_loadings_without_a_penalty_are_scikit_learns(likelihood, model):
    block = GlmBlock.of(View("x", DRAWN[likelihood][:, :3]), likelihood, 1)
    for _ in range(200):
        block.refit(FACTOR, np.zeros((1, 1)), 0)
    expected = [model.fit(FACTOR, column).coef_.item() for column in block.values.T]
    assert block.loadings[0] == pytest.approx(expected, abs=5e-3)


def test_values_that_a_likelihood_cannot_have_are_refused():
    with pytest.raises(InputError, match="whole counts"):
        recovered(IClusterPlus(likelihoods={"x": "poisson"}), "gaussian")
