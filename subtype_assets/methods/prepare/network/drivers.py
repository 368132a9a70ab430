"""The genes whose perturbation drives each principal component."""

from dataclasses import dataclass

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.views import Geometry


@dataclass(frozen=True)
class Drivers:
    """A row for each component, strongest gene first; genes are columns of the features."""

    genes: Ints
    loadings: Floats
    variance_shares: Floats


def component_drivers(features: Geometry, components: int = 6, top: int = 5) -> Drivers:
    """The largest absolute loadings of the leading components of the clustered features."""
    squares = np.maximum((features.scores**2).sum(axis=0), np.finfo(float).tiny)
    loadings = features.scores[:, :components].T @ features.values / squares[:components, None]
    genes = np.argsort(-np.abs(loadings), axis=1, kind="stable")[:, :top]
    shares = squares[:components] / squares.sum()
    return Drivers(genes, np.take_along_axis(loadings, genes, axis=1), shares)
