"""The log-rank test, within the outcome's strata: asymptotic, pairwise and by permutation.

lifelines' test has no strata or delayed entry. statsmodels' gives no expected counts, and fails
on a group that is never at risk.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, pairwise
from math import isqrt

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, one_hot
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.significance import benjamini_hochberg, permutation_p
from subtype_assets.methods.survival.inference import score_test, whitener
from subtype_assets.methods.survival.likelihood import Likelihood
from subtype_assets.methods.survival.outcome import Outcome, code_groups
from subtype_assets.methods.survival.risk_sets import RiskSets


@dataclass(frozen=True, eq=False)
class LogRank:
    """The statistic and p-value are missing with one group or no events.

    `observed` and `expected` count events per group, in the sorted order of the groups.
    """

    statistic: float
    df: int
    p_value: float
    patients: int
    events: int
    observed: Floats
    expected: Floats


@dataclass(frozen=True)
class PermutationTest:
    """A p-value, with the 95% binomial limits of its Monte Carlo error."""

    p_value: float
    lower: float
    upper: float
    permutations: int


def logrank(outcome: Outcome, groups: ArrayLike) -> LogRank:
    """The log-rank test of all groups, as R's `survdiff` does it.

    Parameters
    ----------
    outcome
        The patients' follow-up, as an `Outcome`.
    groups
        Each patient's group. Those without one are left out.

    Returns
    -------
    LogRank
        The `statistic`, `df` and `p_value`, and the `observed` and `expected` events by group.

    Examples
    --------
    >>> test = logrank(outcome, labels)
    >>> test.df, bool(test.p_value < 0.01)
    (1, True)
    """
    sets, members = _arrange(outcome, groups)
    at_risk = sets.stop - sets.entered
    shares = (sets.sums(members.T) / at_risk).T
    tie_factor = (sets.tied - sets.entered) / np.maximum(at_risk - 1, 1)
    variance = np.diag(tie_factor @ shares) - (shares.T * tie_factor) @ shares
    observed, expected = members[sets.events].sum(axis=0), shares.sum(axis=0)
    test = score_test(observed - expected, variance)
    return LogRank(*test, len(members), len(sets.events), observed, expected)


def pairwise_logrank(
    outcome: Outcome, groups: ArrayLike, compare: Callable[[Outcome, ArrayLike], LogRank] = logrank
) -> pd.DataFrame:
    """One row per pair of groups, tested on those two alone, with Benjamini-Hochberg rates."""
    names, codes = code_groups(groups)
    rows = []
    for first, second in combinations(range(len(names)), 2):
        test = compare(outcome, np.where(np.isin(codes, (first, second)), codes, NO_LABEL))
        rows.append((names[first], names[second], test.statistic, test.p_value))
    table = pd.DataFrame(rows, columns=["group", "other", "statistic", "p_value"])
    return table.assign(fdr=benjamini_hochberg(table["p_value"].to_numpy()))


def permutation_logrank(
    outcome: Outcome, groups: ArrayLike, seed: int, permutations: int = 10_000
) -> PermutationTest:
    """Shuffle groups within strata, at least `permutations` times.

    The statistic is the groups' observed minus expected events, standardised by their
    permutation covariance. It assumes that the groups are censored alike. Under delayed entry
    patients are not exchangeable, and the p-value is missing.

    Each of m orders of the outcomes meets each of m orders of the groups, so that m² permutations
    cost 2m shuffles and a matrix product. The observed pairing is one cell of this grid. Under
    the null every cell is as likely to be the largest, so the test is exact; and cells are
    pairwise independent, so its Monte Carlo variance is that of m² separate shuffles.
    """
    sets, members = _arrange(outcome, groups)
    scores = Likelihood(sets, np.zeros(len(members))).residuals()
    white = whitener(_permutation_variance(scores, members, sets.bounds))
    if not white.size or outcome.is_delayed:
        return PermutationTest(np.nan, np.nan, np.nan, 0)
    grids = _grids(scores, members @ white, sets.bounds, permutations, seed)
    return _rank_observed((grids**2).sum(axis=0))


def permutation_trend(
    outcome: Outcome, marker: Floats, seed: int, permutations: int = 10_000
) -> PermutationTest:
    """The one-sided log-rank test for trend: does a higher marker mean earlier events?

    Under delayed entry nothing is permuted, and the p-value is that of the score test.
    """
    sets = RiskSets.of(outcome).without_tie_correction()
    if not outcome.events or not np.ptp(marker) > 0:
        return PermutationTest(np.nan, np.nan, np.nan, 0)
    null = Likelihood(sets, np.zeros(len(marker)))
    if outcome.is_delayed:
        score, variance = null.derivatives(marker[None, sets.order] - marker.mean())
        half = score_test(score, variance)[2] / 2
        return PermutationTest(half if score[0] > 0 else 1 - half, np.nan, np.nan, 0)
    scores = null.residuals()
    return _rank_observed(_grids(scores, marker[sets.order, None], sets.bounds, permutations, seed))


def _grids(scores: Floats, axes: Floats, bounds: Ints, permutations: int, seed: int) -> Floats:
    """For each axis, its product with the scores under every pairing of their orders."""
    rng, side = generator(seed, "logrank"), isqrt(permutations) + 1
    shuffled, orders = scores[_orders(bounds, side, rng)], _orders(bounds, side, rng)
    return np.array([shuffled @ axis[orders].T for axis in axes.T])


def _rank_observed(grid: Floats) -> PermutationTest:
    p_value = permutation_p(float(grid.flat[0]), grid.ravel()[1:])
    count, hits = grid.size - 1, round(p_value * grid.size) - 1
    lower = float(betaincinv(hits, count - hits + 1, 0.025)) if hits else 0.0
    upper = float(betaincinv(hits + 1, count - hits, 0.975)) if hits < count else 1.0
    return PermutationTest(p_value, lower, upper, count)


def _arrange(outcome: Outcome, groups: ArrayLike) -> tuple[RiskSets, Floats]:
    names, codes = code_groups(groups)
    grouped = codes != NO_LABEL
    sets = RiskSets.of(outcome.take(grouped)).without_tie_correction()
    return sets, one_hot(codes[grouped][sets.order], len(names))


def _permutation_variance(scores: Floats, members: Floats, bounds: Ints) -> Floats:
    variance = np.zeros((members.shape[1],) * 2)
    for start, stop in pairwise(bounds):
        centred = members[start:stop] - members[start:stop].mean(axis=0)
        variance += centred.T @ centred * (scores[start:stop] ** 2).sum() / max(stop - start - 1, 1)
    return variance


def _orders(bounds: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Rows of positions shuffled within strata, the first left as observed."""
    orders = np.tile(np.arange(bounds[-1]), (count, 1))
    for start, stop in pairwise(bounds):
        orders[1:, start:stop] = rng.permuted(orders[1:, start:stop], axis=1)
    return orders
