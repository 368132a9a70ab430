"""Time-dependent ROC by inverse probability of censoring weights (Blanche et al. 2013).

As in R's timeROC, cases have the event before the horizon and controls are followed beyond it.
A higher marker is riskier. Strata are ignored, and patients without a marker are left out.
With delayed entry or competing events these weights are wrong, so there is no curve and no area.

scikit-learn's ROC knows no censoring, and gives no standard error.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.survival.inference import share_limits
from subtype_assets.methods.survival.kaplan_meier import Curve
from subtype_assets.methods.survival.outcome import Outcome

# Of cases and of controls, for an AUC that is reported. The interval of one that rests on a single
# control has no term for that patient's chance, and is absurdly narrow.
LEAST_REPORTED = 10


def time_dependent_auc(
    outcome: Outcome, marker: Floats, horizons: Iterable[float], least: int = 1
) -> pd.DataFrame:
    """One row per horizon: auc, se, lower and upper, and the counts of cases and controls.

    The figures are missing unless there are `least` of each.
    """
    known = np.isfinite(marker)
    outcome, marker = outcome.take(known), marker[known]
    rows = []
    for horizon in horizons:
        cases, controls = _weights(outcome, horizon)
        counts = np.count_nonzero(cases), np.count_nonzero(controls)
        is_defined = min(counts) >= least
        auc, se = _area(outcome, marker, cases, controls) if is_defined else (np.nan, np.nan)
        rows.append((horizon, auc, se, *share_limits(auc, se), *counts))
    columns = ["horizon", "auc", "se", "lower", "upper", "cases", "controls"]
    return pd.DataFrame(rows, columns=columns)


def roc_curve(outcome: Outcome, marker: Floats, horizon: float) -> pd.DataFrame:
    """The rates of marker > cut_off, from (0, 0) to (1, 1). No rows without cases or controls."""
    known = np.isfinite(marker)
    cases, controls = _weights(outcome.take(known), horizon)
    values, ranks = np.unique(marker[known], return_inverse=True)
    columns = ["cut_off", "false_positive_rate", "true_positive_rate"]
    if not (cases.any() and controls.any()):
        return pd.DataFrame(np.empty((0, 3)), columns=columns)
    rates = [np.append(0, np.bincount(ranks, side)[::-1].cumsum()) for side in (controls, cases)]
    points = np.column_stack([np.append(values[::-1], -np.inf), *np.minimum(rates, 1)])
    return pd.DataFrame(points, columns=columns)


def youden_cut_off(outcome: Outcome, marker: Floats, horizon: float) -> float:
    """The value above which true positives most exceed false ones; missing if there is no ROC."""
    cut_off, false_rate, true_rate = roc_curve(outcome, marker, horizon).to_numpy()[:-1].T
    return float(cut_off[np.argmax(true_rate - false_rate)]) if len(cut_off) else np.nan


def _weights(outcome: Outcome, horizon: float) -> tuple[Floats, Floats]:
    """Each patient's share of the cases and of the controls."""
    if not outcome.is_plain:
        return np.zeros(len(outcome)), np.zeros(len(outcome))
    followed = Curve.of(outcome).of_censoring().before(outcome.time)
    cases, controls = (outcome.event & (outcome.time < horizon)) / followed, outcome.time > horizon
    return cases / (cases.sum() or 1), controls / (controls.sum() or 1)


def _area(outcome: Outcome, marker: Floats, cases: Floats, controls: Floats) -> tuple[float, float]:
    ranks = np.unique(marker, return_inverse=True)[1]
    case_mass, control_mass = np.bincount(ranks, cases), np.bincount(ranks, controls)
    controls_below = (control_mass.cumsum() - control_mass / 2)[ranks]
    cases_above = (1 - case_mass.cumsum() + case_mass / 2)[ranks]
    auc = float(cases @ controls_below)
    as_case = cases * (controls_below - auc)
    influence = as_case + controls * (cases_above - auc) + _through_weights(outcome, as_case)
    return auc, float(influence.std(ddof=1) * np.sqrt(len(outcome)))


def _through_weights(outcome: Outcome, as_case: Floats) -> Floats:
    """Each patient's influence by way of the censoring curve that weights the cases."""
    order = np.lexsort((~outcome.event, outcome.time))
    is_censored, at_risk = ~outcome.event[order], np.arange(len(order), 0, -1)
    jumps = is_censored * np.cumsum(as_case[order][::-1])[::-1] / at_risk
    influence = np.empty(len(order))
    influence[order] = jumps - np.cumsum(jumps / at_risk)
    return influence
