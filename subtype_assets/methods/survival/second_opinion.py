"""The log-rank test and groups' hazard ratios by lifelines, with none of our survival code.

`patients` has the columns time, event, group and stratum, and no missing cell.
"""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from lifelines.exceptions import ConvergenceError
from lifelines.statistics import multivariate_logrank_test

_LIMITS = {"exp(coef)": "hr", "exp(coef) lower 95%": "lower", "exp(coef) upper 95%": "upper"}


def logrank_p(patients: pd.DataFrame) -> float:
    """The p-value of the test within strata; missing if there is nothing to compare.

    lifelines' test knows no strata, so they are laid end to end in time. A twin of weight -1,
    censored just before her stratum begins, keeps each patient out of the earlier risk sets.
    """
    patients = _informative(patients)
    if patients.empty:
        return np.nan
    rows = patients.assign(time=patients.groupby(["stratum", "time"]).ngroup() + 1.0, weight=1)
    begins = rows.groupby("stratum")["time"].transform("min")
    twins = rows.assign(time=begins - 0.5, event=False, weight=-1)[begins > 1]
    rows = pd.concat([rows, twins], ignore_index=True)
    test = multivariate_logrank_test(rows["time"], rows["group"], rows["event"], rows["weight"])
    return float(test.p_value)


def group_ratios(patients: pd.DataFrame, reference: str) -> pd.DataFrame:
    """By group: hr against the reference, lower and upper. A group with no estimate has no row."""
    # A group without events has a ratio of 0, and so leaves every risk set.
    patients = _informative(patients[patients.groupby("group")["event"].transform("any")])
    others = sorted(set(patients["group"]) - {reference})
    members = {f"x{at}": patients["group"] == group for at, group in enumerate(others)}
    frame = patients.drop(columns="group").assign(**members)
    if others and (patients["group"] == reference).any():
        with warnings.catch_warnings(action="ignore"), suppress(ConvergenceError):
            # Whole steps overshoot when a small group has a high risk.
            options = {"precision": 1e-14, "r_precision": 0, "step_size": 0.5}
            fit = CoxPHFitter(strata="stratum").fit(frame, "time", "event", fit_options=options)
            return fit.summary[list(_LIMITS)].rename(columns=_LIMITS).set_axis(others)
    return pd.DataFrame(columns=list(_LIMITS.values()), dtype=float)


def _informative(patients: pd.DataFrame) -> pd.DataFrame:
    """Those at risk at some event, in strata that have two groups to compare."""
    first = patients["time"].where(patients["event"]).groupby(patients["stratum"]).transform("min")
    at_risk = patients[patients["time"] >= first]
    return at_risk[at_risk.groupby("stratum")["group"].transform("nunique") > 1]
