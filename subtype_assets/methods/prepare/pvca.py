"""Principal variance component analysis: how much of the variance each known factor holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.linalg import eigh

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, number_by_size
from subtype_assets.methods.prepare.reml import RandomIntercepts
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import View

RESIDUAL = "residual"
THRESHOLD = 0.6

_MAX_PATIENTS = 2000
_MIN_COMPONENTS = 3
_MAX_COMPONENTS = 50
_MAX_LEVELS = 300


@dataclass(frozen=True)
class Pvca:
    """Shares of the variance in the leading components.

    Attributes
    ----------
    shares
        By factor, interaction (`a:b`) and `residual`; they sum to 1. A factor with one level has
        0. One with too many levels to estimate is missing.
    explained
        The share of all variance that the components hold.
    confounded
        Groups of factors that divide the patients identically. They split one share evenly.
    """

    shares: dict[str, float]
    components: int
    explained: float
    patients: int
    confounded: list[list[str]]


def pvca(view: View, factors: Mapping[str, Ints], seed: int = 0) -> Pvca:
    """Apportion a view's variance, as the R package pvca does at a threshold of 0.6.

    Parameters
    ----------
    view
        Its Gram matrix is reused, unless it has over 2,000 patients and a sample is drawn.
    factors
        A label for each row of the view, -1 where it is unknown.
    seed
        Fixes the random draws.

    Returns
    -------
    Pvca
        The `shares` by factor, interaction and `residual`, which sum to 1.

    Examples
    --------
    >>> from subtype_assets.methods.views import View
    >>> shares = pvca(View("mrna", values), {"group": labels, "plate": np.arange(60) % 2}).shares
    >>> shares["group"] > shares["plate"]
    True
    """
    if view.shape[0] > _MAX_PATIENTS:
        rows = np.sort(generator(seed, "pvca").choice(view.shape[0], _MAX_PATIENTS, replace=False))
        view = View(view.name, view.values[rows])
        factors = {name: labels[rows] for name, labels in factors.items()}
    n = view.shape[0]
    factors = {name: number_by_size(labels) for name, labels in factors.items()}
    shares = {name: 0.0 if labels.max() < 1 else np.nan for name, labels in factors.items()}
    terms = _terms(factors, min(n // 2, _MAX_LEVELS))
    if not terms:
        return Pvca(shares | {RESIDUAL: 1.0}, 0, 0.0, n, [])
    weights, vectors = _components(view)
    if not len(weights):
        return Pvca(shares | {RESIDUAL: np.nan}, 0, 0.0, n, [])
    model = RandomIntercepts([labels for _, labels in terms])
    mean = np.average([model.shares(vector) for vector in vectors.T], axis=0, weights=weights)
    for (names, _), share in zip(terms, mean[:-1], strict=True):
        shares |= dict.fromkeys(names, float(share) / len(names))
    shares[RESIDUAL] = float(mean[-1])
    confounded = [names for names, _ in terms if len(names) > 1]
    return Pvca(shares, len(weights), float(weights.sum()), n, confounded)


def _components(view: View) -> tuple[Floats, Floats]:
    """Leading eigenvalues, as shares, and eigenvectors of the correlation between patients."""
    n, p = view.shape
    levels = view.values.mean(axis=1, dtype=np.float64)
    levels -= levels.mean()
    covariance = view.gram - p * np.outer(levels, levels)
    varies = np.diag(covariance) > 1e-10 * np.diag(view.gram).max()
    if not varies.any():
        return np.empty(0), np.empty((n, 0))
    units = varies / np.sqrt(np.where(varies, np.diag(covariance), 1))
    leading = (max(0, n - _MAX_COMPONENTS), n - 1)
    values, vectors = eigh(covariance * units * units[:, None], subset_by_index=leading)
    weights = values[::-1] / varies.sum()
    count = max(_MIN_COMPONENTS, np.count_nonzero(np.cumsum(weights) <= THRESHOLD) + 1)
    count = min(count, np.count_nonzero(weights > 1e-10))
    return weights[:count], vectors[:, ::-1][:, :count]


def _terms(factors: dict[str, Ints], max_levels: int) -> list[tuple[list[str], Ints]]:
    """The distinct groupings to fit, each with the names it goes by.

    An interaction is left out if it repeats another term or the model would grow too large.
    """
    usable = {name: labels for name, labels in factors.items() if 0 < labels.max() < max_levels}
    terms: dict[bytes, tuple[list[str], Ints]] = {}
    for name, labels in usable.items():
        terms.setdefault(labels.tobytes(), ([], labels))[0].append(name)
    crossed = {
        f"{first[0]}:{second[0]}": _cross(left, right)
        for (first, left), (second, right) in combinations(terms.values(), 2)
    }
    for name, labels in sorted(crossed.items(), key=lambda item: item[1].max()):
        levels = labels.max() + sum(other.max() + 1 for _, other in terms.values())
        repeats = any(_repeats(labels, other) for _, other in terms.values())
        if 0 < labels.max() < max_levels and levels < _MAX_LEVELS and not repeats:
            terms[labels.tobytes()] = ([name], labels)
    return list(terms.values())


def _cross(left: Ints, right: Ints) -> Ints:
    is_known = (left != NO_LABEL) & (right != NO_LABEL)
    return number_by_size(np.where(is_known, left * (right.max() + 1) + right, NO_LABEL))


def _repeats(labels: Ints, other: Ints) -> bool:
    """Whether `other` divides the patients who have `labels` in the same way."""
    return np.array_equal(labels, number_by_size(np.where(labels == NO_LABEL, NO_LABEL, other)))
