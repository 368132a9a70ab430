"""The time-dependent AUC of groups, which first have to be put in order of risk."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from subtype_assets.methods.seeds import generator
from subtype_assets.methods.survival.inference import share_limits
from subtype_assets.methods.survival.logrank import logrank
from subtype_assets.methods.survival.outcome import Outcome, code_groups
from subtype_assets.methods.survival.roc import LEAST_REPORTED, time_dependent_auc


def _risk_ranks(outcome: Outcome, groups: ArrayLike) -> dict[str, float]:
    """Each group's rank by observed over expected events; higher is worse."""
    test = logrank(outcome, groups)
    excess = pd.Series(test.observed, code_groups(groups)[0]) / test.expected
    return excess.rank().dropna().to_dict()


def group_auc(
    outcome: Outcome,
    groups: ArrayLike,
    horizons: Sequence[float],
    ranks: Mapping[str, float] | None,
    seed: int,
) -> pd.DataFrame:
    """How well groups tell who has the event by each horizon.

    Parameters
    ----------
    outcome
        The patients' follow-up, as an `Outcome`.
    groups
        Each patient's group, by name.
    horizons
        Times at which to judge, in the outcome's unit.
    ranks
        Each group's risk, which must come from other patients. With None, each half of the patients
        is judged by the order in the other half: an order read off the same outcomes rarely falls
        below 0.5.
    seed
        Fixes the random draws.

    Returns
    -------
    DataFrame
        A row for each `horizon`: `auc`, `lower` and `upper`, averaged over the strata that reach
        it.

    Examples
    --------
    >>> groups = np.where(labels, "B", "A")
    >>> group_auc(outcome, groups, [365], ranks={"A": 0, "B": 1}, seed=1).round(2)
       horizon   auc  lower  upper
    0      365  0.66   0.53   0.79
    """
    names = pd.Series(np.asarray(groups))
    if ranks is None:
        is_first = generator(seed, "auc").permutation(len(names)) % 2 == 0
        first, second = (_risk_ranks(outcome.take(s), names[s]) for s in (is_first, ~is_first))
        marker = np.where(is_first, names.map(second), names.map(first)).astype(np.float64)
        outcome = outcome.stratified_by(is_first)
    else:
        marker = names.map(ranks).to_numpy(np.float64)
    is_ranked = np.isfinite(marker)
    parts = [is_ranked & (outcome.strata == code) for code in np.unique(outcome.strata[is_ranked])]
    least = LEAST_REPORTED // 2 if ranks is None else LEAST_REPORTED
    found = [
        time_dependent_auc(outcome.take(part), marker[part], horizons, least) for part in parts
    ]
    rows = []
    for at, horizon in enumerate(horizons):
        areas, errors = (np.array([each[name][at] for each in found]) for name in ("auc", "se"))
        sizes = np.array([part.sum() for part in parts]) * np.isfinite(areas)
        weights = sizes / (sizes.sum() or np.nan)
        auc = float(np.nansum(weights * areas)) if sizes.any() else np.nan
        se = float(np.sqrt(np.nansum((weights * errors) ** 2)))
        rows.append((horizon, auc, *share_limits(auc, se)))
    return pd.DataFrame(rows, columns=["horizon", "auc", "lower", "upper"])
