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
    """The largest absolute loadings of the leading components of the clustered features.

    Parameters
    ----------
    features
        Those features, as `Views`.
    components
        How many principal components to describe.
    top
        How many genes to give for each.

    Returns
    -------
    Drivers
        `genes` and `loadings`, with a row for each component, and the `variance_shares`.

    Examples
    --------
    >>> drivers = component_drivers(Views.of({"mrna": values}), components=1, top=10)
    >>> sorted(drivers.genes[0].tolist())
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    """
    squares = np.maximum((features.scores**2).sum(axis=0), np.finfo(float).tiny)
    loadings = features.scores[:, :components].T @ features.values / squares[:components, None]
    genes = np.argsort(-np.abs(loadings), axis=1, kind="stable")[:, :top]
    shares = squares[:components] / squares.sum()
    return Drivers(genes, np.take_along_axis(loadings, genes, axis=1), shares)
