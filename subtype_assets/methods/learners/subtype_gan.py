"""Subtype-GAN: a Gaussian mixture on an adversarial autoencoder's codes (Yang et al. 2021)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt
from sklearn.mixture import GaussianMixture

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.learners._features import varying
from subtype_assets.methods.learners._gan_network import WIDTH, Adam, Autoencoder
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import Views

_LEAST_VARIANCE = 1e-6


@dataclass(frozen=True, kw_only=True)
class SubtypeGAN(Learner):
    """One network, trained for `steps` batches, serves every k. Views count equally."""

    max_patients = 10_000
    task_per = ("seed",)

    steps: PositiveInt = 480
    batch_size: Annotated[int, Field(ge=2)] = 16

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        blocks = [_unit_scale(block) for block in map(varying, views) if block.size]
        if not blocks:
            return {k: np.zeros(views.n_patients, dtype=np.int64) for k in ks}
        codes = self.train(blocks, seed).encode(blocks)[0].astype(np.float64)
        return {k: diagonal_mixture(codes, kmeans(codes, k, seed)) for k in ks}

    def train(self, blocks: list[Floats], seed: int) -> Autoencoder:
        """On each batch the critic takes a step, and then the autoencoder does."""
        random = generator(seed, "subtype_gan")
        network = Autoencoder.initial([block.shape[1] for block in blocks], random)
        critic, autoencoder = Adam(network.weights), Adam(network.weights)
        for _ in range(self.steps):
            rows = random.integers(len(blocks[0]), size=self.batch_size)
            batch = [block[rows] for block in blocks]
            noise, prior_draws = random.standard_normal((2, len(rows), WIDTH), dtype=np.float32)
            means, deviations, _ = encoded = network.encode(batch)
            critic.step(network.critic_loss(prior_draws, means + deviations * noise)[1])
            autoencoder.step(network.autoencoder_loss(batch, encoded, noise)[1])
        return network


def diagonal_mixture(points: Floats, start: Ints) -> Ints:
    """Labels from a mixture of Gaussians with diagonal covariances, by EM from `start`."""
    clusters = [points[start == label] for label in np.unique(start)]
    if len(clusters) < 2:
        return start
    mixture = GaussianMixture(
        len(clusters),
        covariance_type="diag",
        weights_init=[len(cluster) / len(points) for cluster in clusters],
        means_init=[cluster.mean(axis=0) for cluster in clusters],
        precisions_init=[1 / (cluster.var(axis=0) + _LEAST_VARIANCE) for cluster in clusters],
        reg_covar=_LEAST_VARIANCE,
    )
    return mixture.fit_predict(points)


def _unit_scale(block: Floats) -> Floats:
    """Centred, and scaled as a whole so that features keep their relative variances."""
    centred = block - block.mean(axis=0)
    return np.ascontiguousarray(centred / centred.std(), dtype=np.float32)
