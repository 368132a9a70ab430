"""Reported figures again, each by another implementation than the one that studies report.

`patients` has the columns time, event, group and stratum, perhaps entry, and no missing cell.
"""

import numpy as np
import pandas as pd
from lifelines.statistics import multivariate_logrank_test

from subtype_assets.methods.survival.cox import fit_cox
from subtype_assets.methods.survival.inference import hazard_ratio
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome

_LIMITS = ["hr", "lower", "upper"]


def logrank_p(patients: pd.DataFrame) -> float:
    """lifelines' p-value of the test within strata; missing if there is nothing to compare.

    Its test knows neither strata nor entry, so strata are laid end to end in time. A twin of
    weight -1, censored as a patient enters her stratum, keeps her out of the earlier risk sets.
    """
    patients = _informative(patients)
    if patients.empty:
        return np.nan
    entry = patients["entry"] if "entry" in patients else pd.Series(0.0, patients.index)
    twins = patients.assign(time=entry.where(entry > 0, -1), event=False, weight=-1)
    rows = pd.concat([patients.assign(weight=1), twins], ignore_index=True)
    times = rows.groupby(["stratum", "time"]).ngroup() + 1.0
    test = multivariate_logrank_test(times, rows["group"], rows["event"], rows["weight"])
    return float(test.p_value)


def group_ratios(patients: pd.DataFrame, reference: str) -> pd.DataFrame:
    """By group: hr against the reference, lower and upper, by our Cox kernel."""
    outcome = Outcome(*(patients.get(name) for name in ("time", "event", "stratum", "entry")))
    model = fit_cox(outcome, patients[["group"]], {"group": reference}, fitter=fit_newton)
    ratios = model.hazard_ratios
    return ratios[ratios["reference"] == reference].set_index("level")[_LIMITS].dropna()


def group_odds_ratios(patients: pd.DataFrame, reference: str) -> pd.DataFrame:
    """The same of the odds of an event: Mantel and Haenszel's, with Robins' variance.

    statsmodels gives the reported ratios, so it cannot check them.
    """
    counts = patients.groupby(["stratum", "group"])["event"].agg(["sum", "size"]).astype(float)
    yes, size = (counts[name].unstack(fill_value=0) for name in ("sum", "size"))
    rows = {}
    for group in yes.columns.drop(reference) if reference in yes else []:
        total = (size[group] + size[reference]).clip(lower=1)
        a, c = yes[group], yes[reference]
        b, d = size[group] - a, size[reference] - c
        r, s, p = a * d / total, b * c / total, (a + d) / total
        if r.any() and s.any():
            variance = ((p / r.sum() + (1 - p) / s.sum()) * (r / r.sum() + s / s.sum())).sum() / 2
            rows[group] = hazard_ratio(np.log(r.sum() / s.sum()), np.sqrt(variance))
    return pd.DataFrame(rows, index=_LIMITS, dtype=float).T


def _informative(patients: pd.DataFrame) -> pd.DataFrame:
    """Those at risk at some event, in strata that have two groups to compare."""
    first = patients["time"].where(patients["event"]).groupby(patients["stratum"]).transform("min")
    at_risk = patients[patients["time"] >= first]
    return at_risk[at_risk.groupby("stratum")["group"].transform("nunique") > 1]
