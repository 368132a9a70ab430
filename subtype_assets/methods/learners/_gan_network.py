"""Subtype-GAN's network, with its gradients derived by hand."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numba import njit
from scipy.special import expit, ndtr

from subtype_assets.methods.arrays import Floats

Arrays: TypeAlias = dict[str, Floats]

WIDTH = 100
_ADVERSARIAL_WEIGHT = 1e-4
_VARIANCE_FLOOR = 1e-3


class _Activation:
    """Batch normalisation and then GELU, on one batch, remembering what `backward` needs."""

    def __init__(self, inputs: Floats, weights: Arrays, name: str) -> None:
        self._name = name
        centred = inputs - inputs.mean(axis=0)
        deviation = np.sqrt((centred**2).mean(axis=0) + _VARIANCE_FLOOR)
        self._normal = centred / deviation
        scaled = self._normal * weights[f"{name} scale"] + weights[f"{name} shift"]
        gate = ndtr(scaled)
        self.outputs = scaled * gate
        self._slope = gate + scaled * np.exp(-(scaled**2) / 2) * (2 * np.pi) ** -0.5
        self._gain = weights[f"{name} scale"] / deviation

    def backward(self, upstream: Floats, gradients: Arrays) -> Floats:
        upstream = upstream * self._slope
        shift = gradients[f"{self._name} shift"] = upstream.sum(axis=0)
        scale = gradients[f"{self._name} scale"] = (upstream * self._normal).sum(axis=0)
        return self._gain * (upstream - (shift + self._normal * scale) / len(upstream))


@dataclass(frozen=True)
class Autoencoder:
    """An encoder with a branch per view, and a decoder whose trunk also serves the critic.

    Layers that feed batch normalisation have no bias, which it would remove.
    """

    weights: Arrays

    @classmethod
    def initial(cls, features: list[int], random: np.random.Generator) -> "Autoencoder":
        branch = max(WIDTH // len(features), 1)
        joined = branch * len(features)
        shapes = {"mean": (joined, WIDTH), "log variance": (joined, WIDTH), "critic": (WIDTH, 1)}
        shapes |= {f"head {view}": (WIDTH, count) for view, count in enumerate(features)}
        weights = {f"{name} bias": np.zeros(shape[1]) for name, shape in shapes.items()}
        shapes |= {f"branch {view}": (count, branch) for view, count in enumerate(features)}
        for name, shape in (shapes | {"trunk": (WIDTH, WIDTH)}).items():
            weights[name] = random.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape))  # Glorot
        for name, width in (("encoder", joined), ("decoder", WIDTH)):
            weights |= {f"{name} scale": np.ones(width), f"{name} shift": np.zeros(width)}
        return cls({name: values.astype(np.float32) for name, values in weights.items()})

    def encode(self, batch: list[Floats]) -> tuple[Floats, Floats, _Activation]:
        """The codes' means and standard deviations, and the hidden layer behind them."""
        branches = [block @ self.weights[f"branch {view}"] for view, block in enumerate(batch)]
        hidden = _Activation(np.hstack(branches), self.weights, "encoder")
        deviations = np.exp(self._dense("log variance", hidden.outputs) / 2)
        return self._dense("mean", hidden.outputs), deviations, hidden

    def critic_loss(self, prior_draws: Floats, codes: Floats) -> tuple[float, Arrays]:
        """The cross-entropy of telling draws of N(0, I) from codes, and its gradients."""
        gradients: Arrays = {}
        inputs = np.vstack([prior_draws, codes])
        is_prior = np.arange(len(inputs))[:, None] < len(prior_draws)
        trunk = _Activation(inputs @ self.weights["trunk"], self.weights, "decoder")
        loss, upstream = self._judge(trunk.outputs, is_prior.astype(inputs.dtype), 1, gradients)
        gradients["trunk"] = inputs.T @ trunk.backward(upstream, gradients)
        return loss, gradients

    def autoencoder_loss(
        self, batch: list[Floats], encoded: tuple[Floats, Floats, _Activation], noise: Floats
    ) -> tuple[float, Arrays]:
        """Reconstruction error plus the cost of not passing for the prior, and its gradients."""
        gradients: Arrays = {}
        means, deviations, hidden = encoded
        codes = means + deviations * noise
        trunk = _Activation(codes @ self.weights["trunk"], self.weights, "decoder")
        # The critic's own layer is not trained to be fooled, so its gradients are dropped.
        loss, upstream = self._judge(trunk.outputs, 1.0, _ADVERSARIAL_WEIGHT, {})
        for view, block in enumerate(batch):
            errors = self._dense(f"head {view}", trunk.outputs) - block
            share = 1 / (errors.size * len(batch))
            loss += share * float(np.vdot(errors, errors))
            upstream += self._backward(f"head {view}", trunk.outputs, 2 * share * errors, gradients)
        upstream = trunk.backward(upstream, gradients)
        gradients["trunk"] = codes.T @ upstream

        by_code = upstream @ self.weights["trunk"].T
        by_log_variance = by_code * noise * deviations / 2
        upstream = self._backward("mean", hidden.outputs, by_code, gradients)
        upstream += self._backward("log variance", hidden.outputs, by_log_variance, gradients)
        branches = np.hsplit(hidden.backward(upstream, gradients), len(batch))
        for view, block in enumerate(batch):
            gradients[f"branch {view}"] = block.T @ branches[view]
        return loss, gradients

    def _judge(
        self, trunk: Floats, targets: Floats | float, weight: float, gradients: Arrays
    ) -> tuple[float, Floats]:
        log_odds = self._dense("critic", trunk)
        loss = weight * float(np.mean(np.logaddexp(0, log_odds) - targets * log_odds))
        upstream = (expit(log_odds) - targets) * (weight / len(trunk))
        return loss, self._backward("critic", trunk, upstream, gradients)

    def _dense(self, name: str, inputs: Floats) -> Floats:
        return inputs @ self.weights[name] + self.weights[f"{name} bias"]

    def _backward(self, name: str, inputs: Floats, upstream: Floats, gradients: Arrays) -> Floats:
        gradients[name], gradients[f"{name} bias"] = inputs.T @ upstream, upstream.sum(axis=0)
        return upstream @ self.weights[name].T


@dataclass
class Adam:
    """Kingma and Ba's optimiser, at its usual settings."""

    weights: Arrays
    _moments: Arrays = field(default_factory=dict)
    _steps: int = 0

    def step(self, gradients: Arrays) -> None:
        self._steps += 1
        rate = np.float32(1e-3 * np.sqrt(1 - 0.999**self._steps) / (1 - 0.9**self._steps))
        for name, gradient in gradients.items():
            if name not in self._moments:
                self._moments[name] = np.zeros((2, gradient.size), dtype=np.float32)
            _move(self.weights[name].reshape(-1), gradient.ravel(), self._moments[name], rate)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _move(weights: Floats, gradient: Floats, moments: Floats, rate: np.float32) -> None:
    for i in range(len(weights)):
        moments[0, i] += np.float32(0.1) * (gradient[i] - moments[0, i])
        moments[1, i] += np.float32(0.001) * (gradient[i] * gradient[i] - moments[1, i])
        weights[i] -= rate * moments[0, i] / (np.sqrt(moments[1, i]) + np.float32(1e-7))
