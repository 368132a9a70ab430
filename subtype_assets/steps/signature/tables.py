"""The tables that say what a signature is worth, in discovery and elsewhere."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.signatures.validation import (
    FALSE_POSITIVE_RATES,
    performance,
    true_positive_rates,
)
from subtype_assets.methods.survival.covariates import unusable_covariates
from subtype_assets.methods.survival.kaplan_meier import Curve
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.prediction import (
    added_value,
    brier_score,
    calibration,
    calibration_slope,
)
from subtype_assets.steps.outcomes.performance import PERFORMANCE
from subtype_assets.steps.tables import ANALYSIS, PATIENT_KEY, RISK_SCORES
from subtype_assets.store.tables import AMOUNT, COUNT, NUMBER, SHARE, TEXT, Table, one_of

METRIC = {"metric": one_of("c_index", "auc"), "horizon": AMOUNT.optional}

RATIO = (
    {"model": one_of("univariable", "multivariable")}
    | dict.fromkeys(("hr", "lower", "upper"), AMOUNT.optional)
    | {"p_value": SHARE.optional}
)

HELD_OUT_SCORES = Table(
    "held_out_scores",
    "A patient of the held-out third, scored by the signature that was learned without it.",
    RISK_SCORES.columns,
    key=PATIENT_KEY,
    is_view=False,
)
ROC_CURVES = Table(
    "roc_curves",
    "A point on the signature's time-dependent ROC curve. The horizon is in days.",
    ANALYSIS | {"horizon": AMOUNT, "false_positive_rate": SHARE, "true_positive_rate": SHARE},
)
CALIBRATION_CURVES = Table(
    "calibration_curves",
    "Patients with a like predicted chance of no event by a horizon in days, and the Kaplan-Meier "
    "estimate of it.",
    ANALYSIS
    | {"model": TEXT, "horizon": AMOUNT, "patients": COUNT, "predicted": SHARE}
    | dict.fromkeys(("observed", "lower", "upper"), SHARE.optional),
)
CALIBRATION_FITS = Table(
    "calibration_fits",
    "How well predicted chances hold at a horizon in days. A slope below 1 means that they are too "
    "extreme; `brier_constant` is the Brier score of giving everyone the Kaplan-Meier estimate.",
    ANALYSIS
    | {"model": TEXT, "horizon": AMOUNT, "slope": NUMBER.optional}
    | dict.fromkeys(("brier", "brier_constant"), AMOUNT.optional),
)
ADDED_VALUE = Table(
    "added_value",
    "How well clinical columns rank outcomes, alone and with the signature, in the same patients.",
    ANALYSIS
    | {"clinical": TEXT}
    | METRIC
    | {"alone": SHARE.optional, "combined": SHARE.optional, "patients": COUNT, "events": COUNT},
)


def performance_rows(found: pd.DataFrame, outcome: Outcome, **analysis: Any) -> pd.DataFrame:
    """Rows of PERFORMANCE for the signature's score."""
    rows = found.assign(model="signature", patients=len(outcome), events=outcome.events, **analysis)
    return rows.reindex(columns=list(PERFORMANCE.columns))


def roc_rows(curves: Floats, horizons: Sequence[float], **analysis: Any) -> pd.DataFrame:
    """Rows of ROC_CURVES from horizons by rates."""
    points = {
        "horizon": np.repeat(horizons, len(FALSE_POSITIVE_RATES)),
        "false_positive_rate": np.tile(FALSE_POSITIVE_RATES, len(horizons)),
        "true_positive_rate": np.ravel(curves),
    }
    return pd.DataFrame(points).dropna().assign(**analysis)


def judge_calibration(
    outcome: Outcome, predicted: Floats, horizons: Sequence[float], **analysis: Any
) -> dict[Table, list[dict[str, Any]]]:
    """The two tables of calibration, from patients by horizons.

    They are empty with competing events, where one hazard does not give the chance of the event.
    """
    if outcome.has_competing:
        return {CALIBRATION_CURVES: [], CALIBRATION_FITS: []}
    curves, fits = [], []
    for chances, horizon in zip(predicted.T, horizons, strict=True):
        curves += calibration(outcome, chances, horizon).assign(**analysis).to_dict("records")
        risk = np.log(-np.log(np.clip(chances, 1e-300, 1 - 1e-15)))
        constant = np.where(np.isnan(chances), np.nan, Curve.of(outcome).at(horizon))
        fit = {
            "horizon": horizon,
            "slope": calibration_slope(outcome, risk)[0],
            "brier": brier_score(outcome, chances, horizon),
            "brier_constant": brier_score(outcome, constant, horizon),
        }
        fits.append(fit | analysis)
    return {CALIBRATION_CURVES: curves, CALIBRATION_FITS: fits}


def added_value_rows(
    alone: pd.DataFrame, both: pd.DataFrame, outcome: Outcome, **analysis: Any
) -> pd.DataFrame:
    """Rows of ADDED_VALUE from two models' performance."""
    rows = alone.assign(alone=alone["estimate"], combined=both["estimate"])
    return rows.assign(patients=len(outcome), events=outcome.events, **analysis)


def added_value_test(outcome: Outcome, scores: Floats, clinical: pd.DataFrame) -> dict[str, Any]:
    """A row of SURVIVAL_TESTS: does a score that was learned elsewhere add to complete columns?"""
    row = {"test": "score_added_value", "patients": len(outcome), "events": outcome.events}
    if not outcome.events or len(unusable_covariates(outcome, clinical, [])) == clinical.shape[1]:
        return row
    return row | {"p_value": added_value(outcome, scores, clinical)}


def judge_scores(
    outcome: Outcome, scores: Floats, horizons: Sequence[float], **analysis: Any
) -> dict[Table, pd.DataFrame]:
    """The performance and ROC curves of one signature's scores."""
    curves = np.array([true_positive_rates(outcome, scores, horizon) for horizon in horizons])
    return {
        PERFORMANCE: performance_rows(performance(outcome, scores, horizons), outcome, **analysis),
        ROC_CURVES: roc_rows(curves, horizons, **analysis),
    }
