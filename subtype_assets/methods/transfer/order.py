"""Whether groups keep, in other patients, the order of risk that they had in discovery."""

import pandas as pd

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
