"""The risk score beside clinical variables: in Cox models, in ROC curves, and by their levels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.profiles.association import clinical_associations
from subtype_assets.methods.signatures.validation import cox_risk, performance, true_positive_rates
from subtype_assets.methods.survival.covariates import adjust
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.univariable import univariable_ratios
from subtype_assets.steps import tables
from subtype_assets.steps.groups import codes_of
from subtype_assets.steps.loading import aligned, load_columns, load_follow_up
from subtype_assets.steps.profiles.clinical import QUARTILES
from subtype_assets.steps.signature.tables import (
    HELD_OUT_SCORES,
    METRIC,
    RATIO,
    ROC_CURVES,
    roc_rows,
)
from subtype_assets.steps.signature.training import model_columns, usable_clinical
from subtype_assets.steps.tables import ANALYSIS, RISK_SCORES
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import AMOUNT, COUNT, FLAG, NUMBER, SHARE, TEXT, Table

SCORE_RATIOS = Table(
    "score_ratios",
    "A hazard ratio of the risk score, for one standard deviation, or of a clinical column: alone, "
    "or in the model of all.",
    ANALYSIS
    | {"variable": TEXT, "level": TEXT.optional, "reference": TEXT.optional}
    | RATIO
    | {"patients": COUNT, "events": COUNT},
)
CLINICAL_PERFORMANCE = Table(
    "clinical_performance",
    "How well a Cox model of one clinical column ranks the outcomes that it was fitted to.",
    ANALYSIS
    | {"variable": TEXT}
    | METRIC
    | dict.fromkeys(("estimate", "lower", "upper"), SHARE.optional)
    | {"patients": COUNT},
)
CLINICAL_ROC_CURVES = Table(
    "clinical_roc_curves",
    "A point on the time-dependent ROC curve of one clinical column. The horizon is in days.",
    ROC_CURVES.columns | {"variable": TEXT},
)
SCORE_BY_LEVEL = Table(
    "score_by_level",
    "The risk score in one level of a clinical variable, with the Kruskal-Wallis test of all its "
    "levels. A number is cut at its median.",
    {"variable": TEXT, "level": TEXT, "patients": COUNT} | QUARTILES | {"p_value": SHARE.optional},
)
SCORE_FOLLOW_UP = Table(
    "score_follow_up",
    "A patient's risk score beside the endpoint that shaped it.",
    tables.PATIENT | {"score": NUMBER, "time_days": AMOUNT, "is_event": FLAG},
    is_view=False,
)

SCORE = "risk score (per SD)"

_MOST_GRADES = 5


def build(inputs: Inputs, endpoint: str, horizons: list[float], seed: int) -> Result:
    """In discovery: in everyone, which is apparent, and in the third that a refit never saw."""
    parts: list[dict[Table, pd.DataFrame]] = []
    everyone = inputs.frame("labels", RISK_SCORES).dropna().reset_index(drop=True)
    sources = {"apparent": everyone, "cross_validated": inputs.frame("held_out", HELD_OUT_SCORES)}
    for evidence, scored in sources.items():
        follow_up = load_follow_up(inputs, scored, endpoint)
        scored, outcome = scored[follow_up.known].reset_index(drop=True), follow_up.outcome
        columns = (load_columns(inputs, a, scored) for a in ("signature_clinical", "covariates"))
        table = pd.concat(columns, axis=1)
        table = table.loc[:, ~table.columns.str.lower().duplicated()] if table.size else table
        analysis = {"cohort": "discovery", "endpoint": endpoint, "evidence": evidence}
        parts.append(score_ratios(outcome, scored["score"].to_numpy(), table, seed, **analysis))
        if evidence == "apparent":
            parts.append(judge_columns(outcome, table, horizons, **analysis))
            followed = scored.assign(time_days=outcome.time, is_event=outcome.event)
    written = joined_tables(parts) | {SCORE_FOLLOW_UP: followed}
    variables = aligned(everyone, inputs.frame("variables", tables.COLUMNS))
    return Result(written | {SCORE_BY_LEVEL: _by_level(everyone[["score"]], variables)})


def joined_tables(parts: Sequence[dict[Table, pd.DataFrame]]) -> dict[Table, pd.DataFrame]:
    """Each table's rows from all the parts that have it."""
    found = dict.fromkeys(table for part in parts for table in part)
    return {table: pd.concat(part[table] for part in parts if table in part) for table in found}


def score_ratios(
    outcome: Outcome, scores: Floats, clinical: pd.DataFrame, seed: int, **analysis: Any
) -> dict[Table, pd.DataFrame]:
    if not outcome.events or not np.ptp(scores):
        return {}
    table = pd.concat([pd.Series(scores / scores.std(ddof=1), name=SCORE), clinical], axis=1)
    model: Any = adjust(outcome, table, [SCORE], seed=seed).adjusted
    joint = model.hazard_ratios
    models = {"univariable": univariable_ratios(outcome, table, joint)}
    models |= {"multivariable": joint} if joint["term"].nunique() > 1 else {}
    rows = [row | {"model": m} for m, ratios in models.items() for row in ratios.to_dict("records")]
    return {
        SCORE_RATIOS: pd.DataFrame(rows).rename(columns={"term": "variable"}).assign(**analysis)
    }


def judge_columns(
    outcome: Outcome, clinical: pd.DataFrame, horizons: Sequence[float], **analysis: Any
) -> dict[Table, pd.DataFrame]:
    """Each column in the patients who have it. Its own Cox model orders its levels."""
    parts = []
    for name in clinical if outcome.events else ():
        if (known := usable_clinical(outcome, clinical[[name]])).size:
            own = outcome.take(known.index.to_numpy())
            risk = cox_risk(model_columns(known, own), own, np.ones(len(own), dtype=bool))
            curves = np.array([true_positive_rates(own, risk, horizon) for horizon in horizons])
            fixed = analysis | {"variable": name, "evidence": "apparent"}
            judged = performance(own, risk, horizons).assign(patients=len(own), **fixed)
            parts.append(
                {
                    CLINICAL_PERFORMANCE: judged,
                    CLINICAL_ROC_CURVES: roc_rows(curves, horizons, **fixed),
                }
            )
    return joined_tables(parts)


def _by_level(scores: pd.DataFrame, variables: pd.DataFrame) -> list[dict[str, Any]]:
    rows = []
    for name, column in variables.items():
        if column.dtype.kind in "iuf" and column.nunique() > _MOST_GRADES:
            middle = float(f"{column.median():.3g}")
            codes = np.where(column.isna(), -1, column.astype(float) > middle)
            levels = [f"≤ {middle:g}", f"> {middle:g}"]
        else:
            codes, levels = codes_of(column)
        found = clinical_associations(scores, codes)
        test = {"variable": name, "p_value": found.variables["p_value"][0]}
        rows += [
            {"level": levels[row.group], "patients": row.patients, "median": row.median}
            | {"lower_quartile": row.lower, "upper_quartile": row.upper}
            | test
            for row in found.quartiles.itertuples()
        ]
    return rows
