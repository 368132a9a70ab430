"""What a signature is worth: its whole procedure, judged on patients that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Bools, Floats, Texts
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.seeds import derive_seed, generator
from subtype_assets.methods.selection.space import deal_folds
from subtype_assets.methods.signatures.signature import PairSignature, Procedure
from subtype_assets.methods.survival.concordance import harrell_c
from subtype_assets.methods.survival.logrank import permutation_trend
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.roc import time_dependent_auc

FOLDS = 5
PERFORMANCE_COLUMNS = ["metric", "horizon", "estimate", "lower", "upper", "pairs"]


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Estimates from folds, and a p-value from one split.

    Attributes
    ----------
    performance
        metric (`c_index`, `auc`), horizon, estimate, and the folds in which it was defined.
        Folds share patients, so their spread gives no confidence interval.
    p_value
        The one-sided permutation test of the score in a held-out third; missing if the other
        two thirds give an empty signature.
    is_held_out, held_out_scores
        That third, and its scores.
    predicted
        Patients by horizons: out-of-fold survival from the first repeat, for calibration.
    empty_share
        The share of folds whose signature had no pairs. Such a fold scores 0.5.
    """

    performance: pd.DataFrame
    p_value: float
    is_held_out: Bools
    held_out_scores: Floats
    predicted: Floats
    empty_share: float


def performance(outcome: Outcome, scores: Floats, horizons: Sequence[float]) -> pd.DataFrame:
    """Harrell's C and each horizon's AUC, with 95% limits and the pairs of patients compared."""
    c = harrell_c(outcome, scores)
    rows = [("c_index", np.nan, c.estimate, c.lower, c.upper, c.pairs)]
    rows += [
        ("auc", at.horizon, at.auc, at.lower, at.upper, at.cases * at.controls)
        for at in time_dependent_auc(outcome, scores, horizons).itertuples()
    ]
    return pd.DataFrame(rows, columns=PERFORMANCE_COLUMNS)


def cross_validate(
    x: Floats,
    features: Texts,
    outcome: Outcome,
    procedure: Procedure,
    horizons: Sequence[float],
    seed: int,
    repeats: int = 5,
) -> CrossValidation:
    """Repeat five-fold cross-validation of `PairSignature.fit`, with events spread evenly.

    Scores from different folds come from different models and are never compared: each metric is
    computed within a fold, and folds are averaged by the pairs of patients that they compare.
    """
    if len(outcome) < 2 * FOLDS:
        raise InputError(f"Judging a signature needs at least {2 * FOLDS} patients with follow-up.")
    events = outcome.event.astype(int)
    deals = [deal_folds(events, FOLDS, generator(seed, "folds", turn)) for turn in range(repeats)]
    tests = [deal == fold for deal in deals for fold in range(FOLDS)]
    is_held_out = deal_folds(events, 3, generator(seed, "held out")) == 0
    tasks = [(test, derive_seed(seed, "fit", at)) for at, test in enumerate([*tests, is_held_out])]
    *models, split_model = fan_out(_fit_without, tasks, x, features, outcome, procedure)
    scores = [model.score(x[test], features) for model, test in zip(models, tests, strict=True)]
    predicted = np.empty((len(x), len(horizons)))
    for model, test, own in zip(models[:FOLDS], tests, scores, strict=False):
        for column, horizon in enumerate(horizons):
            predicted[test, column] = model.baseline.predict(own, horizon)
    folds = zip(tests, scores, strict=True)
    held_out = split_model.score(x[is_held_out], features)
    is_scored = np.isfinite(held_out)
    trend = permutation_trend(outcome.take(is_held_out).take(is_scored), held_out[is_scored], seed)
    return CrossValidation(
        _average([performance(outcome.take(test), own, horizons) for test, own in folds]),
        trend.p_value,
        is_held_out,
        held_out,
        predicted,
        float(np.mean([not len(model.coefficients) for model in models])),
    )


def _fit_without(
    task: tuple[Bools, int], x: Floats, features: Texts, outcome: Outcome, procedure: Procedure
) -> PairSignature:
    test, seed = task
    return PairSignature.fit(x[~test], features, outcome.take(~test), procedure, seed)


def _average(folds: list[pd.DataFrame]) -> pd.DataFrame:
    estimates, pairs = (np.array([fold[name] for fold in folds]) for name in ("estimate", "pairs"))
    total = np.where(pairs.any(axis=0), pairs.sum(axis=0), np.nan)
    estimate = np.nansum(estimates * pairs, axis=0) / total
    return folds[0][["metric", "horizon"]].assign(estimate=estimate, folds=(pairs > 0).sum(axis=0))
