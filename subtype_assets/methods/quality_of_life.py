"""One questionnaire scale over time: change from baseline, and time to deterioration.

`scores` has a row for each assessment: patient, visit, time_days, is_baseline and score.
"""

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.weightstats import DescrStatsW

from subtype_assets.methods.arrays import one_hot
from subtype_assets.methods.prepare.questionnaire import is_higher_better

CHANGE_COLUMNS = [
    *("arm", "patients", "baseline_mean", "change", "lower", "upper"),
    *("difference", "difference_lower", "difference_upper", "p_value"),
]


def from_baseline(scores: pd.DataFrame) -> pd.DataFrame:
    """The later assessments in order, of patients with a baseline: the last before treatment."""
    ordered = scores.sort_values(["patient", "time_days", "visit"])
    baseline = ordered[ordered["is_baseline"]].groupby("patient")["score"].last()
    later = ordered[~ordered["is_baseline"]].join(baseline.rename("baseline"), "patient", "inner")
    return later.assign(change=later["score"] - later["baseline"])


def mean_changes(answers: pd.DataFrame, control: object) -> list[tuple]:
    """A row of `CHANGE_COLUMNS` for each arm at one visit, from its patients' change and baseline.

    The mean has t limits. The difference from control is by analysis of covariance on baseline.
    """
    change, baseline = answers[["change", "baseline"]].to_numpy(float).T
    names, codes = np.unique(answers["arm"], return_inverse=True)
    contrasts = np.full((len(names), 4), np.nan)
    if control in names and len(names) > 1:
        is_treated = names != control
        x = [one_hot(codes)[:, is_treated], np.ones(len(change))]
        fit = OLS(change, np.column_stack(x + [baseline] * bool(np.ptp(baseline)))).fit()
        if fit.ssr > 1e-9 and fit.model.rank == len(fit.params):
            figures = np.column_stack([fit.params, fit.conf_int(), fit.pvalues])
            contrasts[is_treated] = figures[: is_treated.sum()]
    rows = []
    for code, name in enumerate(names):
        own = change[codes == code]
        limits = DescrStatsW(own).tconfint_mean() if np.ptp(own) > 1e-9 else (np.nan, np.nan)
        means = baseline[codes == code].mean(), own.mean()
        rows.append((name, len(own), *means, *limits, *contrasts[code]))
    return rows


def time_to_deterioration(
    scores: pd.DataFrame,
    scale: str,
    points: float,
    is_confirmed: bool = False,
    deaths: pd.Series | None = None,
) -> pd.DataFrame:
    """time and event, by patient with a baseline.

    The event is the first score that is worse than baseline by `points` or more and, if it must be
    confirmed, is followed by another such. Others are censored at their last assessment, or at 0.
    Given the days of `deaths` by patient, a death is an event too, and confirms a last assessment.
    """
    later = from_baseline(scores).dropna(subset="time_days")
    patients = pd.Index(np.unique(scores.loc[scores["is_baseline"], "patient"]))
    died = (pd.Series(dtype=float) if deaths is None else deaths).reindex(patients)
    is_worse = (-1 if is_higher_better(scale) else 1) * later["change"] >= points - 1e-6
    if is_confirmed:
        following = is_worse.astype(float).groupby(later["patient"]).shift(-1)
        is_worse &= following.eq(1) | following.isna() & later["patient"].map(died).notna()
    first = later[is_worse].groupby("patient")["time_days"].min().reindex(patients).fillna(died)
    last = later.groupby("patient")["time_days"].max().reindex(patients, fill_value=0)
    return pd.DataFrame({"time": first.fillna(last).astype(float), "event": first.notna()})
