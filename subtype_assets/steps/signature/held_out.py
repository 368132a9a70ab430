"""The whole procedure, refitted without the patients on whom it is judged."""

from typing import Any

import pandas as pd

from subtype_assets.methods.signatures.validation import (
    CrossValidation,
    cross_validate,
    cross_validate_with,
)
from subtype_assets.steps import tables
from subtype_assets.steps.outcomes.held_out import HELD_OUT_OTHER_ARMS
from subtype_assets.steps.outcomes.performance import PERFORMANCE
from subtype_assets.steps.outcomes.survival_tables import SURVIVAL_TESTS, SurvivalTables
from subtype_assets.steps.signature.fit import risk_groups
from subtype_assets.steps.signature.tables import (
    ADDED_VALUE,
    HELD_OUT_SCORES,
    ROC_CURVES,
    added_value_rows,
    added_value_test,
    judge_calibration,
    performance_rows,
    roc_rows,
)
from subtype_assets.steps.signature.training import SignatureTraining, model_columns
from subtype_assets.steps.transfer.calls import call_role
from subtype_assets.steps.transfer.model import lock_signature
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import Table


def build(
    inputs: Inputs,
    view: str,
    endpoint: str,
    procedure: dict[str, Any],
    horizons: list[float],
    repeats: int,
    seed: int,
) -> Result:
    training = SignatureTraining.load(inputs, view, endpoint, procedure)
    outcome, clinical = training.outcome, training.clinical(inputs)
    found = cross_validate(*training.arguments, horizons, seed, repeats)
    analysis = {"cohort": "discovery", "endpoint": endpoint, "evidence": "cross_validated"}
    third = found.is_held_out
    labels = found.split_model.predict(training.x[third], training.genes)
    written: dict[Table, Any] = {
        tables.HELD_OUT: training.patients[third].assign(subtype=risk_groups(labels)),
        HELD_OUT_SCORES: training.patients[third].assign(
            score=found.split_model.score(training.x[third], training.genes)
        ),
        PERFORMANCE: performance_rows(found.performance, outcome, **analysis),
        ROC_CURVES: roc_rows(found.roc, horizons, **analysis),
    }
    if inputs.under("view"):
        locked = lock_signature(inputs, view, found.split_model)
        written[HELD_OUT_OTHER_ARMS] = call_role(inputs, locked, "other_arm")
    tests = SurvivalTables(seed)
    counted = {"patients": third.sum(), "events": outcome.take(third).events}
    tests.add_tests([{"test": "score_trend", "p_value": found.p_value}], **counted, **analysis)
    model, predicted = "signature", found.predicted
    if clinical.shape[1]:
        tests.add_tests([_added_value_test(training, clinical, found)], **analysis)
        rows, names = clinical.index.to_numpy(), ", ".join(clinical)
        outcome = outcome.take(rows)
        columns = model_columns(clinical, outcome)
        folds = [(test[rows], scores[rows]) for test, scores in found.fold_scores]
        alone, both = cross_validate_with(columns, outcome, folds, horizons)
        written[ADDED_VALUE] = added_value_rows(
            alone.performance, both.performance, outcome, clinical=names, **analysis
        )
        model, predicted = f"signature, {names}", both.predicted
    written |= judge_calibration(outcome, predicted, horizons, model=model, **analysis)
    written[SURVIVAL_TESTS] = tests.tables()[SURVIVAL_TESTS]
    summary = {
        "c_index": found.performance["estimate"][0],
        "p_value": found.p_value,
        "empty_share": found.empty_share,
    }
    return Result(written, summary)


def _added_value_test(
    training: SignatureTraining, clinical: pd.DataFrame, found: CrossValidation
) -> dict[str, Any]:
    """Whether the score adds to the clinical columns in the held-out third."""
    clinical = clinical[found.is_held_out[clinical.index]]
    rows = clinical.index.to_numpy()
    outcome = training.outcome.take(rows)
    scores = found.split_model.score(training.x[rows], training.genes)
    return added_value_test(outcome, scores, clinical.reset_index(drop=True))
