"""How well groups rank outcomes, without crediting them for an order learned from the same."""

from dataclasses import replace

import numpy as np

from subtype_assets.methods.arrays import Ints
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.survival.concordance import Concordance, harrell_c
from subtype_assets.methods.survival.inference import share_limits
from subtype_assets.methods.survival.logrank import logrank
from subtype_assets.methods.survival.outcome import Outcome

FOLDS = 5


def group_concordance(outcome: Outcome, labels: Ints, seed: int) -> Concordance:
    """Harrell's C of groups that have no order of their own. Every patient needs a label.

    Ranking groups by their own outcomes gives even random groups a C above 0.5. So each fold's
    patients get their group's ratio of observed to expected events in the other folds, and are
    compared only with each other.

    Parameters
    ----------
    outcome
        The patients' follow-up, as an `Outcome`.
    labels
        Each patient's group, from 0.
    seed
        Fixes the random draws.

    Returns
    -------
    Concordance
        The `estimate`, its `se`, and its `lower` and `upper` 95% limits.

    Examples
    --------
    >>> round(float(group_concordance(outcome, labels, seed=1).estimate), 2)
    0.63
    """
    shuffled = generator(seed, "concordance").permutation(len(labels))
    folds = np.empty(len(labels), dtype=np.int64)
    folds[shuffled[np.argsort(outcome.event[shuffled], kind="stable")]] = (
        np.arange(len(labels)) % FOLDS
    )
    risks = np.ones(len(labels))
    for fold in range(FOLDS):
        others = folds != fold
        if outcome.event[others].any():
            test = logrank(outcome.take(others), labels[others])
            ratios = np.ones(labels.max() + 1)
            ratios[np.unique(labels[others])] = (test.observed + 0.5) / (test.expected + 0.5)
            risks[~others] = ratios[labels[~others]]
    found = harrell_c(outcome.stratified_by(folds), risks)
    # Each fold also helps to order the others, which up to doubles the variance.
    se = found.se * np.sqrt(2)
    lower, upper = share_limits(found.estimate, se)
    return replace(found, se=se, lower=lower, upper=upper)
