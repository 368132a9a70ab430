"""CIMLR's Gaussian kernels, and the weights that it learns for them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import squareform

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.views import View, Views

_NEIGHBOURS = range(10, 31, 2)
_WIDTHS = (2.0, 1.75, 1.5, 1.25, 1.0)
_EFFECTIVE_KERNELS = 150


@dataclass(frozen=True)
class Kernels:
    """The distance that each kernel induces: kernels by pairs of patients.

    Up to 150 kernels, which is two views, the weights cannot leave equality. Only their mean is
    kept then.
    """

    distances: Floats

    @classmethod
    def of(cls, views: Views) -> "Kernels":
        n = views.n_patients
        neighbours = [count for count in _NEIGHBOURS if count < n - 1] or [n - 1]
        total = len(views) * len(neighbours) * len(_WIDTHS)
        rows = total if total > _EFFECTIVE_KERNELS else 1
        distances = np.zeros((rows, n * (n - 1) // 2), dtype=np.float32)
        each = (kernel for view in views for kernel in _kernel_distances(view, neighbours))
        for index, kernel in enumerate(each):
            distances[index % rows] += kernel
        return cls(distances if rows > 1 else distances / total)

    def __len__(self) -> int:
        return len(self.distances)

    def combine(self, weights: Floats) -> Floats:
        """The weighted distance between patients, as a square matrix."""
        return squareform(weights.astype(np.float32) @ self.distances)

    def weights_for(self, similarity: Floats) -> Floats:
        """Favour kernels that put similar patients close, while about 150 stay in use."""
        costs = (self.distances @ squareform(similarity, checks=False)).astype(np.float64)
        costs = (costs - costs.min()) / (np.ptp(costs) or 1)
        low, high = 0.0, 1e4
        for _ in range(40):
            sharpness = (low + high) / 2
            weights = np.exp(-sharpness * costs)
            entropy = np.log(weights.sum()) + sharpness * (costs @ weights) / weights.sum()
            low, high = (
                (sharpness, high) if entropy > np.log(_EFFECTIVE_KERNELS) else (low, sharpness)
            )
        return weights / weights.sum()


def _kernel_distances(view: View, neighbours: list[int]) -> Iterator[Floats]:
    squared = view.squared_distances
    pairs = squareform(squared, checks=False)
    if not pairs.any():
        yield from np.zeros((len(neighbours) * len(_WIDTHS), 1), dtype=np.float32)
        return
    # Patients tied with all their neighbours get the smallest step that the data can make.
    floor = pairs[pairs > 1e-9 * pairs.max()].min()
    nearest = np.sort(squared, axis=1)[:, 1:]
    for count in neighbours:
        scales = np.maximum(nearest[:, :count].mean(axis=1), floor)
        pair_scales = _over_pairs(np.add, scales / 2)
        exponents = -0.5 * (pairs.astype(np.float32) / pair_scales) ** 2
        for width in _WIDTHS:
            factor = 1 / (width * np.sqrt(2 * np.pi))
            own = factor / scales
            kernel = np.exp(exponents / width**2) / pair_scales
            kernel *= _over_pairs(np.multiply, np.sqrt(factor / (own + 1)))
            yield _over_pairs(np.add, own / (own + 1) / 2) - kernel


def _over_pairs(operation: np.ufunc, values: Floats) -> Floats:
    single = values.astype(np.float32)
    return squareform(operation.outer(single, single), checks=False)
