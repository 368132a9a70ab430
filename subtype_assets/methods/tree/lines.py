"""The search in one node: the lines along which some training patients part best."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.blocks import STRIPE, blocks
from subtype_assets.methods.tree.candidates import PRIOR_WEIGHT, propose
from subtype_assets.methods.tree.spaces import COMPONENTS, Space

LINES = 3

_SIZES = (3, 5, 8, 12, 18, COMPONENTS)  # numbers of components that are searched
_SEARCHED = 400
_FARTHEST = 200
_ALIKE = 0.7
_LEAST = 3


@dataclass(frozen=True)
class Line:
    """Every patient of a node, placed so that the training sides' means are 0 and 1.

    Attributes
    ----------
    places
        A training patient's is the one that the others give. NaN without any useful view.
    cut
        Where the sides part.
    is_clear
        Who has a view that shows the split about as well as any does.
    blur
        The largest move along the line that one step of a discrete feature makes.
    space
        The one that shows the split best.
    """

    places: Floats
    cut: float
    is_clear: Bools
    blur: float
    space: Space

    @property
    def side(self) -> Bools:
        return self.places > self.cut


@dataclass(frozen=True)
class _Frame:
    """A space, turned so that its columns are orthonormal in the training patients who have it.

    The first few columns still span the first few components. `nested` has a column for each of
    the sizes searched, which marks those that it uses. `points` and `leverages` have a column for
    each patient.
    """

    space: Space
    is_fitted: Bools
    whitener: Floats
    points: Floats
    nested: Floats
    leverages: Floats

    @classmethod
    def fit(cls, space: Space, is_training: Bools) -> Self:
        is_fitted = is_training & space.present
        n = int(is_fitted.sum())
        width = min(space.scores.shape[1], n // 2)
        scores, parts = space.scores[:, :width], list(blocks(len(is_fitted), width, STRIPE))
        mean, products = is_fitted @ scores / n, np.zeros((width, width))
        for rows in parts:
            centred = scores[rows][is_fitted[rows]] - mean
            products += centred.T @ centred
        ridge = 1e-9 * (np.trace(products) or 1) * np.eye(width)
        whitener = np.linalg.inv(np.linalg.cholesky(products + ridge)).T
        nested = (np.arange(width)[:, None] < np.unique(np.minimum(_SIZES, width))) * 1.0
        points = np.empty((width, len(scores)), np.float32)
        leverages = np.empty((nested.shape[1], len(scores)), np.float32)
        for rows in parts:
            points[:, rows] = whitener.T @ (scores[rows] - mean).T
            leverages[:, rows] = np.minimum(nested.T @ points[:, rows] ** 2 + 1 / n, 0.99)
        leverages *= is_fitted
        return cls(space, is_fitted, whitener, points, nested, leverages)

    def discriminants(self, side: Bools) -> tuple[Floats, Floats, Floats]:
        """For each size, Fisher's line: places, their variance within sides, and the slopes."""
        if min(np.count_nonzero(own & self.is_fitted) for own in (side, ~side)) < 2:
            nowhere = np.zeros_like(self.leverages)
            return nowhere, np.full(len(nowhere), np.inf), 0 * self.nested
        sizes = self.nested.sum(axis=0).astype(np.int64)
        places, within, slopes, lengths = _discriminants(
            self.points, self.leverages, sizes, side, self.is_fitted
        )
        return places, within, self.whitener @ (slopes[:, None] * self.nested) / lengths


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _discriminants(
    points: Floats, leverages: Floats, sizes: Ints, side: Bools, is_fitted: Bools
) -> tuple[Floats, Floats, Floats, Floats]:
    """Least squares of the side on each of `sizes` leading columns, leaving each patient out."""
    n = len(side)
    is_high, is_low = side & is_fitted, ~side & is_fitted
    highs, lows = np.count_nonzero(is_high), np.count_nonzero(is_low)
    slopes, places = np.zeros(len(points)), np.empty(leverages.shape, np.float32)
    within, lengths = np.empty(len(sizes)), np.empty(len(sizes))
    fits, done = np.full(n, highs / (highs + lows)), 0
    for at, size in enumerate(sizes):
        for j in range(done, size):
            column, slope = points[j], 0.0
            for i in range(n):
                slope += column[i] if is_high[i] else 0.0
            for i in range(n):
                fits[i] += column[i] * slope
            slopes[j] = slope
        own, leverage, done = places[at], leverages[at], size
        low = high = squares = 0.0
        for i in range(n):
            own[i] = (fits[i] - leverage[i] * side[i]) / (1 - leverage[i])
            low += own[i] if is_low[i] else 0.0
            high += own[i] if is_high[i] else 0.0
        origin, length = low / lows, max(high / highs - low / lows, 1e-3)
        for i in range(n):
            own[i] = (own[i] - origin) / length
            squares += (own[i] - side[i]) ** 2 if is_fitted[i] else 0.0
        within[at], lengths[at] = squares / (highs + lows) + 1e-6, length
    return places, within, slopes, lengths


def find_lines(spaces: Sequence[Space], is_training: Bools, rng: np.random.Generator) -> list[Line]:
    """The few distinct cuts on which most candidates agree, best first, each as a line.

    A chance hole in one space finds no support in the others. A real one is found in many.
    """
    frames = _frames(spaces, is_training)
    if not frames:
        return []
    searched = _searched(frames, is_training, rng)
    cuts, weights = _candidates(frames, searched, rng)
    is_searched = np.isin(np.arange(len(is_training)), searched)
    is_all = len(searched) == is_training.sum()
    first = frames if is_all else _frames(spaces, is_searched)
    is_complete = np.all([space.present for space in spaces], axis=0)
    lines: list[Line] = []
    for votes in _modes(cuts, weights):
        side = np.zeros(len(is_training), dtype=bool)
        side[searched] = votes > 0
        # A patient who lacks every view that voted is on neither side, until the line places them.
        is_unseen = is_searched & ~is_complete
        is_unseen[searched] &= votes == 0
        line = _line(_frames(spaces, is_searched & ~is_unseen) if is_unseen.any() else first, side)
        for _ in range(0 if is_all else 2):
            line = line and _line(frames, line.side)
        if line and all(abs(likeness(line.side, o.side, is_training)) < _ALIKE for o in lines):
            lines.append(line)
        if len(lines) == LINES:
            break
    return lines


def line_between(spaces: Sequence[Space], is_training: Bools, side: Bools) -> Line | None:
    """The line that parts given sides. None if either has too few training patients."""
    return _line(_frames(spaces, is_training), side)


def likeness(side: Bools | Floats, other: Bools | Floats, among: Bools) -> float:
    """The correlation of two cuts, or of places on two lines: 1 or -1 if they are the same."""
    first, second = (cut[among] - cut[among].mean() for cut in (side, other))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-12))


def _frames(spaces: Sequence[Space], rows: Bools) -> list[_Frame]:
    return [_Frame.fit(s, rows) for s in spaces if (rows & s.present).sum() >= 2 * _LEAST]


def _searched(frames: Sequence[_Frame], is_training: Bools, rng: np.random.Generator) -> Ints:
    """In a large node: a sample, and those farthest out, who include any rare group."""
    training = np.flatnonzero(is_training)
    if len(training) <= _SEARCHED + _FARTHEST:
        return training
    remoteness = sum(frame.leverages[-1, training] for frame in frames)
    farthest = np.argsort(-remoteness, kind="stable")[: min(_FARTHEST, len(training) // 50)]
    return training[np.union1d(farthest, rng.permutation(len(training))[:_SEARCHED])]


def _candidates(
    frames: Sequence[_Frame], searched: Ints, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Cuts by patients, as 1 and -1, with 0 for a patient who lacks the view; and their weights."""
    cuts: list[Floats] = [np.zeros((0, len(searched)))]
    weights: list[Floats] = [np.zeros(0)]
    for frame in frames:
        present = frame.space.present[searched]
        scores = frame.space.scores[searched[present], : len(frame.nested)]
        if len(scores) < 2 * max(_LEAST, scores.shape[1]):
            continue
        whitened, triangle = np.linalg.qr(scores - scores.mean(axis=0))
        for size in frame.nested.sum(axis=0).astype(int):
            found, own = propose(whitened[:, :size], triangle.diagonal()[:size], rng)
            cuts.append(np.zeros((len(found), len(searched))))
            cuts[-1][:, present] = 2.0 * found - 1
            weights.append(own)
    return np.vstack(cuts), np.concatenate(weights)


def _modes(cuts: Floats, weights: Floats) -> list[Floats]:
    """Where the cuts lie densest: for each such place, the vote on each patient."""
    units = _unit(cuts)
    alike = np.abs(units @ units.T)
    density = alike**3 @ weights
    modes: list[Floats] = []
    while len(modes) < 2 * LINES and density.any():
        votes = cuts[best := density.argmax()]
        density[alike[best] > _ALIKE] = density[best] = 0
        for _ in range(2):
            near = units @ _unit(np.sign(votes)[None])[0]
            votes = (near**3 * np.abs(near) * (np.abs(near) > 0.5) * weights) @ cuts
        modes.append(votes)
    return modes


def _unit(cuts: Floats) -> Floats:
    has = cuts != 0
    centred = cuts - has * (cuts.sum(axis=1) / np.maximum(has.sum(axis=1), 1))[:, None]
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-12)


def _line(frames: Sequence[_Frame], side: Bools) -> Line | None:
    """The mean of the discriminants of all spaces and sizes; those that part well count most."""
    fits = [frame.discriminants(side) for frame in frames]
    tightest = np.array([within.min() for _, within, _ in fits] or [np.inf])
    if tightest.min() == np.inf:
        return None
    total, summed, blur = np.zeros(len(side)), np.zeros(len(side)), 0.0
    is_clear = np.zeros(len(side), dtype=bool)
    for frame, (places, within, slopes) in zip(frames, fits, strict=True):
        weights, present = (tightest.min() / within) ** 4, frame.space.present
        summed += present * (weights.astype(places.dtype) @ places)
        total += present * weights.sum()
        blur += np.abs(frame.space.steps[:, : len(slopes)] @ (slopes @ weights)).max(initial=0)
        is_clear |= present & (within.min() <= 2 * tightest.min())
    places = summed / np.where(total > 0, total, np.nan)
    known = is_clear & np.any([frame.is_fitted for frame in frames], axis=0)
    share, within = side[known].mean(), np.mean((places[known] - side[known]) ** 2)
    cut = 0.5 + PRIOR_WEIGHT * within * np.log((1 - share) / share)
    return Line(places, cut, is_clear, blur / total.max(), frames[int(tightest.argmin())].space)
