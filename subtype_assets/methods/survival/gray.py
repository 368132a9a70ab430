"""Gray's test that groups have the same cumulative incidence (Annals of Statistics 1988)."""

import numpy as np
from numpy.typing import ArrayLike

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.survival.inference import score_test
from subtype_assets.methods.survival.logrank import LogRank
from subtype_assets.methods.survival.outcome import Outcome, code_groups


def gray_test(outcome: Outcome, groups: ArrayLike) -> LogRank:
    """Compare all groups within the outcome's strata, with the weight ρ = 0.

    `expected` counts the events that equal incidence would give each group. The test is not
    defined under delayed entry: then those and the p-value are missing.
    """
    names, codes = code_groups(groups)
    outcome, codes = outcome.take(codes != NO_LABEL), codes[codes != NO_LABEL]
    size, counts = len(names), (len(outcome), outcome.events)
    observed = np.bincount(codes[outcome.event], minlength=size).astype(np.float64)
    if outcome.is_delayed:
        return LogRank(np.nan, 0, np.nan, *counts, observed, np.full(size, np.nan))
    expected, variance = np.zeros(size), np.zeros((size, size))
    for stratum in np.unique(outcome.strata[outcome.event]):
        own = outcome.strata == stratum
        mean, spread = _moments(outcome.take(own), codes[own], size)
        expected, variance = expected + mean, variance + spread
    return LogRank(*score_test(observed - expected, variance), *counts, observed, expected)


def _moments(outcome: Outcome, codes: Ints, size: int) -> tuple[Floats, Floats]:
    """One stratum's expected events and their covariance. Arrays are times by groups."""
    times, step = np.unique(outcome.time, return_inverse=True)
    counts = np.zeros((3, len(times), size))
    for kind, own in enumerate((np.ones(len(step), bool), outcome.event, outcome.competing)):
        np.add.at(counts, (kind, step[own], codes[own]), 1)
    leaving, events, rivals = counts
    at_risk = leaving[::-1].cumsum(axis=0)[::-1]
    free = np.cumprod(1 - _ratio(events + rivals, at_risk), axis=0)
    free_before = np.vstack([np.ones(size), free[:-1]])
    jumps = free_before * _ratio(events, at_risk)
    # How many of a group would be followed if no event removed any; and those without this event.
    followed = _ratio(at_risk, free_before)
    exposed = followed * (1 - jumps.cumsum(axis=0) + jumps)
    total, everyone = events.sum(axis=1, keepdims=True), followed.sum(axis=1, keepdims=True)
    expected = (total * exposed / exposed.sum(axis=1, keepdims=True)).sum(axis=0)

    pooled = total / everyone
    spared = 1 - pooled.cumsum(axis=0)
    hazard, carried = _ratio(pooled, spared + pooled), _ratio(spared, free)
    own_ties = np.where(total > 1, 1 - _ratio(total - 1, everyone * free_before - 1), 1)
    of_events = own_ties * _ratio(pooled, followed)
    of_rivals = (1 - _ratio(rivals - 1, at_risk - 1)) * _ratio(rivals, followed**2) * carried**2
    variance = np.zeros((size, size))
    for group, unit in enumerate(np.eye(size)):
        # What an event in this group adds to each score: at once, and through later risk sets.
        now = followed[:, [group]] * (unit - followed / everyone)
        later = (now * hazard).sum(axis=0) - (now * hazard).cumsum(axis=0)
        both = now + (1 - carried[:, [group]]) * later
        variance += (both.T * of_events[:, group]) @ both + (later.T * of_rivals[:, group]) @ later
    return expected, variance


def _ratio(above: Floats, below: Floats) -> Floats:
    """Zero where there is nothing to divide by."""
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below != 0)
