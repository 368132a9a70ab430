"""The held-out test of a node's splits.

Patients are dealt into folds, and the whole search is run again without each. A fold's patients
are then placed on whichever line of that search is most like the split. If the search did not
find the split again, they land in no order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import entropy

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.selection.trough import trough_p_value
from subtype_assets.methods.tree.lines import Line, find_lines, likeness, line_between
from subtype_assets.methods.tree.markers import marker_places
from subtype_assets.methods.tree.measurements import Measurements
from subtype_assets.methods.tree.spaces import Space

FOLDS = 5

_LEAST_AGREEMENT = 0.6
# Halving a Gaussian puts 0.64 of its variance between the sides. The best cut of noise gets more.
_BEST_CUT_OF_NOISE = 0.85


@dataclass(frozen=True)
class Evidence:
    """What held-out patients show of one line.

    Attributes
    ----------
    folds
        Each patient's.
    places
        Each patient's, on the line found without them. NaN for one who is not tested.
    refits
        Folds by patients: the side that each search gave everyone.
    agreement
        The correlation of the held-out sides with the split's.
    is_above_noise
        Whether the sides lie farther apart than those of a cut through independent features.
    """

    folds: Ints
    places: Floats
    refits: Bools
    agreement: float
    is_above_noise: bool

    @property
    def reproduces(self) -> bool:
        return self.is_above_noise and self.agreement >= _LEAST_AGREEMENT

    @property
    def sides(self) -> Bools:
        """Each patient's, from the search without them."""
        return self.refits[self.folds, np.arange(len(self.folds))]

    @property
    def log_likelihood_ratio(self) -> float:
        """Of the sides as two sharply divided Gaussians, against one. Negative for a Gaussian."""
        tested = ~np.isnan(self.places)
        sizes = np.bincount(self.sides[tested], minlength=2)
        unexplained = 1 - max(likeness(self.sides, self.places, tested), 0) ** 2
        return float(-sizes.sum() * (np.log(unexplained + 1e-12) / 2 + entropy(sizes)))

    def p_value(self, least: int) -> float:
        """For "no trough", before any adjustment. It is 1 unless the folds found the split."""
        is_found = self.agreement >= _LEAST_AGREEMENT
        return trough_p_value(self.places[~np.isnan(self.places)], least) if is_found else 1.0

    def flipped(self) -> "Evidence":
        """With the two sides exchanged."""
        return replace(self, places=1 - self.places, refits=~self.refits)


def hold_out(
    spaces: Sequence[Space], lines: Sequence[Line], rng: np.random.Generator
) -> list[Evidence]:
    n = len(lines[0].places)
    folds = rng.permutation(n) % FOLDS
    searches = [find_lines(spaces, folds != fold, rng) for fold in range(FOLDS)]
    found = []
    for line in lines:
        places, blurs, refits = np.full(n, 0.5), np.zeros(n), np.zeros((FOLDS, n), dtype=bool)
        for fold, others in enumerate(searches):
            if others:
                held = folds == fold
                again, blurs[held] = _nearest(line, others, ~held & line.is_clear)
                places[held], refits[fold] = again[held], again > line.cut
        tested = line.is_clear & ~np.isnan(places)
        places = np.where(tested, places + blurs * rng.normal(size=n), np.nan)
        agreement = likeness(line.side, refits[folds, np.arange(n)], tested)
        found.append(Evidence(folds, places, refits, agreement, _is_above_noise(line)))
    return found


def with_markers(
    evidence: Evidence, view: Measurements, patients: Ints, features: Ints
) -> Evidence:
    """With each place moved towards that on a line of markers, chosen without its fold.

    How far is one share for all, the one that leaves the two sides tightest.
    """
    moves = np.zeros(len(patients))
    for fold, side in enumerate(evidence.refits):
        held = evidence.folds == fold
        moves[held] = (marker_places(view, patients, features, side, ~held) - evidence.places)[held]
    moves, sides = np.nan_to_num(moves), evidence.sides
    weighted = moves / np.bincount(sides)[sides * 1]
    share = np.nansum(weighted * (sides - evidence.places)) / (weighted @ moves or 1)
    return replace(evidence, places=evidence.places + np.clip(share, 0, 1) * moves)


def holds_in(ranked: Sequence[Space], evidence: Evidence, least: int) -> bool:
    """Whether held-out patients still form two groups once every feature has a Gaussian margin.

    Features that each have two modes can turn one continuous factor into a gap. In normal scores
    such data are one Gaussian. So the held-out sides must there be likelier as two groups than as
    one, or else have a trough between them.
    """
    folds, places = evidence.folds, np.full(len(evidence.places), np.nan)
    for fold, side in enumerate(evidence.refits):
        if line := line_between(ranked, folds != fold, side):
            places[folds == fold] = line.places[folds == fold]
    in_ranks = replace(evidence, places=np.where(np.isnan(evidence.places), np.nan, places))
    return in_ranks.log_likelihood_ratio > 0 or in_ranks.p_value(least) < ALPHA


def _nearest(line: Line, others: Sequence[Line], among: Bools) -> tuple[Floats, float]:
    """The places and blur on the line most like `line`, with the means of its sides at 0 and 1.

    On their own scales, lines that merely resemble it would put one mass of patients in two places.
    """
    among = among & ~np.any([np.isnan(other.places) for other in others], axis=0)
    if line.side[among].all() or not line.side[among].any():
        return np.full(len(among), 0.5), 0.0
    other = max(others, key=lambda other: abs(likeness(line.places, other.places, among)))
    low, high = (other.places[among & side].mean() for side in (~line.side, line.side))
    length = np.copysign(max(abs(high - low), 1e-3), high - low)
    return (other.places - low) / length, other.blur / abs(length)


def _is_above_noise(line: Line) -> bool:
    """Components are those of all the node's patients, so even noise reproduces along them."""
    space = line.space
    side, scores = line.side[space.present], space.scores[space.present]
    between = np.sum(((side - side.mean()) @ scores / len(side)) ** 2) / max(side.var(), 1e-12)
    return bool(between > _BEST_CUT_OF_NOISE * space.noise)
