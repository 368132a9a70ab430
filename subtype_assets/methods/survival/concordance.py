"""Harrell's and Uno's C-index, as R's `concordance`, in O(n log n). A higher marker is riskier.

lifelines' index has no standard error, strata, delayed entry or weights.
"""

from dataclasses import dataclass

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.survival.fenwick import tally_prefixes
from subtype_assets.methods.survival.inference import share_limits
from subtype_assets.methods.survival.kaplan_meier import Curve
from subtype_assets.methods.survival.outcome import Outcome, split_by_group
from subtype_assets.methods.survival.risk_sets import RiskSets


@dataclass(frozen=True)
class Concordance:
    """The index with its infinitesimal-jackknife error; missing without comparable pairs.

    `concordant`, `discordant` and `tied` (in the marker) count pairs, weighted for Uno's index.
    """

    estimate: float
    se: float
    lower: float
    upper: float
    concordant: float
    discordant: float
    tied: float

    @property
    def pairs(self) -> float:
        """The comparable pairs."""
        return self.concordant + self.discordant + self.tied


def harrell_c(outcome: Outcome, marker: Floats) -> Concordance:
    """Pairs are formed within strata, among those at risk. Without a marker, a patient is left out.

    With competing events it is the concordance of the cause-specific hazard.
    """
    known = np.isfinite(marker)
    return _concordance(outcome.take(known), marker[known], np.ones(known.sum()))


def uno_c(outcome: Outcome, marker: Floats, horizon: float = np.inf) -> Concordance:
    """Events up to the horizon, weighted by the inverse squared chance of still being followed."""
    if not outcome.is_plain:
        raise ValueError("Uno's weights hold only without delayed entry and competing events.")
    known = np.isfinite(marker)
    outcome = outcome.take(known)
    weight = (outcome.time <= horizon).astype(np.float64)
    for stratum, part in split_by_group(outcome, outcome.strata).items():
        weight[outcome.strata == stratum] /= Curve.of(part).of_censoring().before(part.time) ** 2
    return _concordance(outcome, marker[known], weight)


def _concordance(outcome: Outcome, marker: Floats, weight: Floats) -> Concordance:
    sets, size = RiskSets.of(outcome), len(outcome)
    ranks = np.unique(marker, return_inverse=True)[1][sets.order]
    event_ranks, event_weight = ranks[sets.events], weight[sets.order][sets.events]
    as_earlier = _tally(ranks, np.ones(size), event_ranks, sets.start, sets.tied)
    if outcome.is_delayed:
        waiting = ranks[sets.arrivals]
        as_earlier -= _tally(waiting, np.ones(size), event_ranks, sets.start, sets.entered)
    as_earlier *= event_weight[:, None]
    # A patient outlives the events of her stratum that are sorted after her and not tied with her,
    # back to her entry.
    rows = np.arange(size)
    first = np.searchsorted(sets.tied, rows, side="right")
    last = np.searchsorted(sets.entered, sets.arrivals.argsort(), side="right")
    pairs = _tally(event_ranks, event_weight, ranks, first, last)[:, ::-1]
    pairs[sets.events] += as_earlier
    concordant, tied, discordant = as_earlier.sum(axis=0).tolist()
    total = (concordant + tied + discordant) or np.nan
    estimate = (concordant + tied / 2) / total
    se = float(np.linalg.norm(pairs @ (np.array([1, 0.5, 0]) - estimate))) / total
    return Concordance(estimate, se, *share_limits(estimate, se), concordant, discordant, tied)


def _tally(ranks: Ints, weight: Floats, queries: Ints, start: Ints, stop: Ints) -> Floats:
    """Per query, the weight of items `start:stop` that rank below, level with and above it."""
    size = int(max(ranks.max(initial=0), queries.max(initial=0))) + 2
    up_to_stop = tally_prefixes(ranks, weight, queries, stop, size)
    return up_to_stop - tally_prefixes(ranks, weight, queries, start, size)
