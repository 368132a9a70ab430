"""The spaces in which one node is searched: leading components of features chosen afresh.

Nothing here looks for groups. It uses each feature's spread and order, and their covariances.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.parallel import on_threads
from subtype_assets.methods.selection.coarseness import feature_steps
from subtype_assets.methods.tree.measurements import MANY_FEATURES, Measurements
from subtype_assets.methods.tree.ranks import NormalScores
from subtype_assets.methods.views import View, leading_eigenvectors

COMPONENTS = 25

_PATIENTS_EACH = 3  # for each component
_MAX_FEATURES = 5000
_LEAST_FEATURES = 50
_REFERENCE = 1000  # patients who give the features' spreads and quantiles
_HELD = 5000  # patients whose values are decomposed in memory; or three for each feature
_BLOCK_VALUES = 8_000_000
_EXACT_UP_TO = 400
# Whether low values are damped in judging a feature's spread, and the share of features kept.
_CHOICES = ((False, 0.3), (True, 0.1), (True, 1.0))


@dataclass(frozen=True)
class Space:
    """Principal scores of a node's patients, in one view or in several side by side.

    Attributes
    ----------
    scores
        A row for each of the node's patients, of zeros for those who are not `present`.
    steps
        The move in the scores when a discrete feature takes one step, for each such feature.
    noise
        The variance that the first component would have if the features were independent.
    features, loadings
        The view's columns, and their covariances with the scores. Empty for several views.
    """

    view: str | None
    present: Bools
    scores: Floats
    steps: Floats
    noise: float
    features: Ints
    loadings: Floats


def node_spaces(
    views: Sequence[Measurements],
    patients: Ints,
    least: int,
    rng: np.random.Generator,
    *,
    is_ranked: bool = False,
) -> list[Space]:
    """A few for each view that `least` of the patients have, and one for the views together.

    With `is_ranked`, a view of many features gives the normal scores of its values as delivered.
    """
    of_views = [_view_spaces(view, patients, least, rng, is_ranked) for view in views]
    spaces = [space for own in of_views for space in own]
    widest = [own[-1] for own in of_views if own]
    if len(widest) > 1 and np.all([space.present for space in widest], axis=0).sum() >= least:
        spaces.append(_side_by_side(widest))
    return spaces


def _view_spaces(
    view: Measurements, patients: Ints, least: int, rng: np.random.Generator, is_ranked: bool
) -> list[Space]:
    present = view.rows[patients] >= 0
    patients = patients[present]
    if len(patients) < least:
        return []
    reference = np.sort(rng.permutation(len(patients))[:_REFERENCE])
    is_ranked &= view.is_panel
    source = view.as_delivered() if is_ranked else view
    spaces = []
    for features, spreads in _choose_features(view, patients[reference]):
        is_streamed = len(patients) > max(_HELD, _PATIENTS_EACH * len(features))
        values = source.read(patients[reference] if is_streamed else patients, features)
        in_values = np.arange(len(reference)) if is_streamed else reference
        if ranks := NormalScores.fit(values[in_values]) if is_ranked else None:
            ranks.apply(values)
        centre = values.mean(axis=0, dtype=np.float64).astype(np.float32)
        values -= centre
        weights = spreads / np.maximum(values[in_values].std(axis=0), 1e-30)
        values *= weights
        if is_streamed:
            scores, loadings = _Stream(source, features, ranks, centre).decompose(patients, weights)
        else:
            scores = _components(values, rng)
            loadings = values.T @ scores.astype(np.float32) / len(scores)
        spaces.append(
            Space(
                view.name,
                present,
                _spread(scores, present),
                feature_steps(values[in_values], scores[reference]),
                _noise_edge(spreads.astype(np.float64) ** 2, len(patients)),
                features,
                loadings,
            )
        )
    return spaces


@dataclass(frozen=True)
class _Stream:
    """Some features of a view, read a block of patients at a time, and roughly centred."""

    view: Measurements
    features: Ints
    ranks: NormalScores | None
    centre: Floats

    def decompose(self, patients: Ints, weights: Floats) -> tuple[Floats, Floats]:
        """Scores and loadings of the weighted features, from the covariance of all the patients.

        The axes of a sample, even after a few power iterations, miss a faint group of 0.2%.
        """
        n, p = len(patients), len(self.features)
        parts = [patients[part] for part in blocks(n, p, min(_BLOCK_VALUES, 4000 * p))]
        covariance = np.zeros((p, p), np.float64 if p <= _EXACT_UP_TO else np.float32)
        mean = np.zeros(p, np.float32)
        for products, sums in on_threads(self._moments, parts):
            covariance += products
            mean += sums / n
        covariance -= np.outer(n * mean, mean)
        covariance *= np.outer(weights / n, weights)
        variances, axes = leading_eigenvectors(covariance, COMPONENTS)
        slopes = (axes * weights[:, None]).astype(np.float32)
        found = on_threads(lambda part: self._read(part) @ slopes - mean @ slopes, parts)
        scores = _varying(np.concatenate(list(found), dtype=np.float64))
        return scores, (axes * variances)[:, : scores.shape[1]]

    def _moments(self, patients: Ints) -> tuple[Floats, Floats]:
        values = self._read(patients)
        return values.T @ values, values.sum(axis=0)

    def _read(self, patients: Ints) -> Floats:
        values = self.view.read(patients, self.features)
        if self.ranks:
            self.ranks.apply(values)
        values -= self.centre
        return values


def _choose_features(view: Measurements, patients: Ints) -> list[tuple[Ints, Floats]]:
    """Sets of the most variable features, narrowest first, each with those features' spreads.

    The logarithm of a faint signal is mostly noise, so two of the sets judge spread after a soft
    floor has flattened the lower half of all values.
    """
    usable = np.flatnonzero(view.is_usable)
    sample = view.read(patients, usable[:: 1 + len(usable) // 1000])
    middle, unit = sample.mean(), sample.std() or 1
    spreads = np.empty((2, len(usable)), np.float32)
    for part in blocks(len(usable), len(patients)):
        block = view.read(patients, usable[part])
        is_constant = np.ptp(block, axis=0) <= 1e-6 * np.abs(block).max(axis=0)
        damped = np.log1p(np.exp2(np.clip((block - middle) * (2 / unit), -30, 100)))
        spreads[:, part] = np.where(is_constant, 0, [block.std(axis=0), damped.std(axis=0)])
    count = min(int(np.count_nonzero(spreads[0])), _MAX_FEATURES)
    choices: list[tuple[Ints, Floats]] = []
    for is_damped, share in _CHOICES if count >= MANY_FEATURES else [(False, 1.0)]:
        spread = spreads[int(is_damped)]
        kept = min(count, max(_LEAST_FEATURES, int(share * count)))
        chosen = np.sort(np.argsort(-spread, kind="stable")[:kept])
        choices.append((usable[chosen], spread[chosen]))
    return choices if count else []


def _components(centred: Floats, rng: np.random.Generator) -> Floats:
    count = max(1, min(COMPONENTS, len(centred) // _PATIENTS_EACH))
    if min(centred.shape) <= _EXACT_UP_TO:
        scores = View("", centred).leading_scores(count)
    else:
        seed = int(rng.integers(2**32))
        vectors, sizes, _ = randomized_svd(centred, count, n_iter=3, random_state=seed)
        scores = (vectors * sizes).astype(np.float64)
    return _varying(scores)


def _varying(scores: Floats) -> Floats:
    variances = np.einsum("ij,ij->j", scores, scores)
    return scores[:, : np.count_nonzero(variances > 1e-8 * variances[0])]


def _noise_edge(variances: Floats, patients: int) -> float:
    """The top of Marchenko and Pastur's law, for as many equal features as these amount to."""
    each = (variances**2).sum() / variances.sum()
    return float((np.sqrt(each) + np.sqrt(variances.sum() / patients)) ** 2)


def _side_by_side(spaces: Sequence[Space]) -> Space:
    """Each view is measured against its own noise, so one that is all noise weighs least."""
    present = np.all([space.present for space in spaces], axis=0)
    joined = np.hstack([space.scores[present] / np.sqrt(space.noise) for space in spaces])
    joined -= joined.mean(axis=0)
    scores = _components(joined, np.random.default_rng(0))
    axes = joined.T @ scores / (scores**2).sum(axis=0)
    own_axes = np.split(axes, np.cumsum([space.scores.shape[1] for space in spaces])[:-1])
    steps = [s.steps / np.sqrt(s.noise) @ own for s, own in zip(spaces, own_axes, strict=True)]
    nothing = np.zeros((0, scores.shape[1]))
    features = np.zeros(0, np.int64)
    return Space(None, present, _spread(scores, present), np.vstack(steps), 1.0, features, nothing)


def _spread(scores: Floats, present: Bools) -> Floats:
    if present.all():
        return np.ascontiguousarray(scores)
    whole = np.zeros((len(present), scores.shape[1]))
    whole[present] = scores
    return whole
