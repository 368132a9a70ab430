"""The held-out test of a node's splits.

Patients are dealt into folds, and the whole search is run again without each. A fold's patients
are then placed on whichever line of that search is most like the split. If the search did not
find the split again, they land in no order, and fill any gap.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats
from subtype_assets.methods.tree.lines import Line, find_lines, likeness
from subtype_assets.methods.tree.spaces import Space
from subtype_assets.methods.tree.trough import trough_p_value

FOLDS = 5

_LEAST_AGREEMENT = 0.6
_HALF_A_GAUSSIAN = 2 / np.pi  # the share of its variance that lies between its two halves


@dataclass(frozen=True)
class Evidence:
    """What held-out patients show of one line.

    Attributes
    ----------
    places
        Each patient's, on the line found without them. NaN for one who is not tested.
    refits
        Folds by patients: the side that each search gave everyone.
    p_value
        For "no trough", before any adjustment.
    agreement
        The correlation of the held-out sides with the split's.
    is_above_noise
        Whether the sides lie farther apart than those of a cut through independent features.
    """

    places: Floats
    refits: Bools
    p_value: float
    agreement: float
    is_above_noise: bool

    @property
    def reproduces(self) -> bool:
        return self.is_above_noise and self.agreement >= _LEAST_AGREEMENT

    def flipped(self) -> "Evidence":
        """With the two sides exchanged."""
        return replace(self, places=1 - self.places, refits=~self.refits)


def hold_out(
    spaces: Sequence[Space], lines: Sequence[Line], least: int, rng: np.random.Generator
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
                alike = [likeness(line.side, other.side, ~held) for other in others]
                nearest = int(np.abs(alike).argmax())
                other, is_flipped = others[nearest], alike[nearest] < 0
                places[held] = 1 - other.places[held] if is_flipped else other.places[held]
                blurs[held], refits[fold] = other.blur, other.side != is_flipped
        tested = line.is_clear & ~np.isnan(places)
        places = np.where(tested, places + blurs * rng.normal(size=n), np.nan)
        agreement = likeness(line.side, refits[folds, np.arange(n)], tested)
        p_value = trough_p_value(places[tested], least)
        found.append(Evidence(places, refits, p_value, agreement, _is_above_noise(line)))
    return found


def _is_above_noise(line: Line) -> bool:
    """Components are those of all the node's patients, so even noise reproduces along them."""
    space = line.space
    side, scores = line.side[space.present], space.scores[space.present]
    between = np.sum(((side - side.mean()) @ scores / len(side)) ** 2) / max(side.var(), 1e-12)
    return bool(between > _HALF_A_GAUSSIAN * space.noise)
