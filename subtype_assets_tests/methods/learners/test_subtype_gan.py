import numpy as np
import pytest

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.learners._gan_network import WIDTH, Adam, Autoencoder
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.learners.subtype_gan import SubtypeGAN, diagonal_mixture
from subtype_assets_tests.methods.planted import planted


@pytest.mark.parametrize("player", ["critic", "autoencoder"])
def test_gradients_match_finite_differences(player):
    random = np.random.default_rng(0)
    batch = [random.normal(size=(8, width)) for width in (5, 3, 2)]
    noise, prior_draws = random.normal(size=(2, 8, WIDTH))
    start = Autoencoder.initial([5, 3, 2], random).weights
    weights = {name: w + random.normal(0, 0.05, w.shape) for name, w in start.items()}

    def loss(changes):
        network = Autoencoder(weights | changes)
        if player == "critic":
            return network.critic_loss(prior_draws, noise + 1)
        return network.autoencoder_loss(batch, network.encode(batch), noise)

    gradients = loss({})[1]
    critic, trunk = {"critic", "critic bias"}, {"trunk", "decoder scale", "decoder shift"}
    assert set(gradients) == (critic | trunk if player == "critic" else set(weights) - critic)
    for name, gradient in gradients.items():
        step = 1e-6 * random.normal(size=gradient.shape)
        rise = loss({name: weights[name] + step})[0] - loss({name: weights[name] - step})[0]
        assert np.vdot(gradient, 2 * step) == pytest.approx(rise, rel=1e-6, abs=1e-14), name


def test_adam_first_moves_each_weight_by_its_rate():
    weights = {"w": np.zeros((1, 2), dtype=np.float32)}
    Adam(weights).step({"w": np.array([[50, -0.1]], dtype=np.float32)})
    np.testing.assert_allclose(weights["w"], [[-1e-3, 1e-3]], rtol=1e-3)


def test_training_improves_both_players():
    blocks = [(x / x.std()).astype(np.float32) for x in planted()[0].values()]
    noise, prior_draws = np.random.default_rng(0).normal(size=(2, 60, WIDTH))
    losses = []
    for steps in (1, 300):
        network = SubtypeGAN(steps=steps).train(blocks, seed=1)
        means, deviations, _ = encoded = network.encode(blocks)
        critic = network.critic_loss(prior_draws, means + deviations * noise)[0]
        losses.append(np.array([critic, network.autoencoder_loss(blocks, encoded, noise)[0]]))
    assert (losses[1] < 0.7 * losses[0]).all()


def test_mixture_corrects_k_means_where_spreads_differ():
    random = np.random.default_rng(0)
    points = np.r_[random.normal(0, 0.3, (150, 4)), random.normal(2, 2, (150, 4))]
    start, truth = kmeans(points, 2, seed=1), np.arange(300) // 150
    assert adjusted_rand(start, truth) < 0.9
    assert adjusted_rand(diagonal_mixture(points, start), truth) > 0.98
