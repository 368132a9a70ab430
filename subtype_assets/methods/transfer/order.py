"""Whether groups keep, in other patients, the order of risk that they had in discovery."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.significance import benjamini_hochberg

_RISK_GROUPS = {"low": 1, "high": 2}


def expected_order(here: pd.Series, discovery: pd.Series) -> pd.Series:
    """Discovery's risks of the groups that are `here`. A signature's are ordered by their names."""
    known = pd.Series(_RISK_GROUPS) if set(here.index) == set(_RISK_GROUPS) else discovery
    return known.reindex(here.index).astype(float).dropna()


def is_reversed(here: pd.Series, discovery: pd.Series) -> bool | None:
    """Whether either side's worst and best group change places in the other; None if unknown.

    Both give each group a risk, of which only the order counts.
    """
    there = expected_order(here, discovery)
    if there.nunique() < 2:
        return None
    if here[there.idxmax()] < here[there.idxmin()]:
        return True
    worst, best = there.reindex([here.idxmax(), here.idxmin()])
    return None if pd.isna(worst - best) or worst == best else bool(worst < best)


@dataclass(frozen=True)
class OutcomeDifferences:
    """What one set of patients shows of the groups' outcomes.

    Attributes
    ----------
    p_value
        Of the test of all groups.
    risks
        By group; only their order counts.
    pairs
        The p-value of each two groups, tested alone.
    """

    p_value: float
    risks: pd.Series
    pairs: Mapping[frozenset[str], float]


def replicate(discovery: OutcomeDifferences, validation: OutcomeDifferences) -> pd.DataFrame:
    """What became of each difference that discovery showed, the clearest first.

    Rows of worse, better, discovery_p_value, p_value and outcome. A pair counts, on either side,
    only if the test of all groups is significant there too.
    """
    rows = []
    rates = benjamini_hochberg(np.array([*discovery.pairs.values()], dtype=float))
    for pair, rate in zip(discovery.pairs, rates, strict=True):
        if not (discovery.p_value < ALPHA and (rate < ALPHA or len(rates) == 1)):
            continue
        better, worse = discovery.risks[sorted(pair)].sort_values(kind="stable").index
        p_value = validation.pairs.get(pair, np.nan)
        if np.isnan(p_value):
            outcome = "not_compared"
        elif validation.p_value < ALPHA and (p_value < ALPHA or len(validation.pairs) == 1):
            outcome = "held" if validation.risks[worse] > validation.risks[better] else "reversed"
        else:
            outcome = "not_shown"
        rows.append((worse, better, discovery.pairs[pair], p_value, outcome))
    columns = ["worse", "better", "discovery_p_value", "p_value", "outcome"]
    return pd.DataFrame(sorted(rows, key=lambda row: row[2]), columns=columns)
