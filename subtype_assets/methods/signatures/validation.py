"""What a signature is worth: its whole procedure, judged on patients that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Bools, Floats, Texts
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.seeds import derive_seed, generator
from subtype_assets.methods.signatures.signature import PairSignature, Procedure
from subtype_assets.methods.space import deal_folds
from subtype_assets.methods.survival.concordance import harrell_c
from subtype_assets.methods.survival.logrank import permutation_trend
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.prediction import BaselineHazard
from subtype_assets.methods.survival.roc import LEAST_REPORTED, roc_curve, time_dependent_auc

FOLDS = 5
MIN_PATIENTS = 2 * FOLDS
PERFORMANCE_COLUMNS = ["metric", "horizon", "estimate", "lower", "upper", "pairs"]
FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """One model, judged in folds.

    Attributes
    ----------
    performance
        metric (`c_index`, `auc`), horizon, estimate, and the folds in which it was defined.
        Folds share patients, so their spread gives no confidence interval.
    predicted
        Patients by horizons: survival from the first repeat, for calibration.
    roc
        Horizons by `FALSE_POSITIVE_RATES`: the folds' true positive rates, averaged as the AUC is.
    """

    performance: pd.DataFrame
    predicted: Floats
    roc: Floats


@dataclass(frozen=True, eq=False)
class CrossValidation(OutOfFold):
    """The signature's estimates from folds, and a p-value from one split.

    Attributes
    ----------
    p_value
        The one-sided permutation test of the score in a held-out third; missing if the other
        two thirds give an empty signature.
    is_held_out, split_model
        That third, and the signature that was learned without it.
    empty_share
        The share of folds whose signature had no pairs. Such a fold scores 0.5.
    fold_scores
        For each fold: who is tested, and everyone's score by the signature learned without them.
    """

    p_value: float
    is_held_out: Bools
    split_model: PairSignature
    empty_share: float
    fold_scores: list[tuple[Bools, Floats]]


def performance(
    outcome: Outcome, scores: Floats, horizons: Sequence[float], least: int = LEAST_REPORTED
) -> pd.DataFrame:
    """Harrell's C of a score, and its AUC at each horizon.

    Parameters
    ----------
    outcome
        The patients' follow-up, as an `Outcome`.
    scores
        One for each patient; higher means more risk.
    horizons
        Times at which to judge, in the outcome's unit.
    least
        A horizon with fewer cases or controls than this has no AUC.

    Returns
    -------
    DataFrame
        A row for each `metric` and `horizon`: the `estimate`, its 95% limits and the pairs of
        patients compared.

    Examples
    --------
    >>> performance(outcome, values[:, 0], horizons=[365])[["metric", "estimate"]].round(2)
        metric  estimate
    0  c_index      0.70
    1      auc      0.76
    """
    c = harrell_c(outcome, scores)
    rows = [("c_index", np.nan, c.estimate, c.lower, c.upper, c.pairs)]
    rows += [
        ("auc", at.horizon, at.auc, at.lower, at.upper, at.cases * at.controls)
        for at in time_dependent_auc(outcome, scores, horizons, least).itertuples()
    ]
    return pd.DataFrame(rows, columns=PERFORMANCE_COLUMNS)


def true_positive_rates(outcome: Outcome, scores: Floats, horizon: float) -> Floats:
    """The ROC curve at `FALSE_POSITIVE_RATES`; missing without cases or controls."""
    curve = roc_curve(outcome, scores, horizon)
    if not len(curve):
        return np.full(len(FALSE_POSITIVE_RATES), np.nan)
    return np.interp(
        FALSE_POSITIVE_RATES, curve["false_positive_rate"], curve["true_positive_rate"]
    )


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

    Parameters
    ----------
    x
        Patients by genes, on any scale that keeps their order within a patient.
    features
        The name of each column of `x`.
    outcome
        The patients' follow-up, as an `Outcome`.
    procedure
        The settings of the search for pairs.
    horizons
        Times at which to judge, in the outcome's unit.
    seed
        Fixes the random draws.
    repeats
        How often the folds are dealt.

    Returns
    -------
    CrossValidation
        The `performance` in the folds, and the `p_value` in a held-out third.

    Examples
    --------
    >>> from subtype_assets.methods.signatures.signature import Procedure
    >>> judged = cross_validate(values, genes, outcome, Procedure(), [365], seed=1, repeats=1)
    >>> judged.performance["metric"].tolist(), len(judged.fold_scores)
    (['c_index', 'auc'], 5)
    """
    if len(outcome) < MIN_PATIENTS:
        raise InputError(f"Judging a signature needs {MIN_PATIENTS} patients with follow-up.")
    events = outcome.event.astype(int)
    deals = [deal_folds(events, FOLDS, generator(seed, "folds", turn)) for turn in range(repeats)]
    tests = [deal == fold for deal in deals for fold in range(FOLDS)]
    is_held_out = deal_folds(events, 3, generator(seed, "held out")) == 0
    tasks = [(test, derive_seed(seed, "fit", at)) for at, test in enumerate([*tests, is_held_out])]
    *models, split_model = fan_out(_fit_without, tasks, x, features, outcome, procedure)
    scores = [(test, model.score(x, features)) for test, model in zip(tests, models, strict=True)]
    held_out = split_model.score(x[is_held_out], features)
    is_scored = np.isfinite(held_out)
    trend = permutation_trend(outcome.take(is_held_out).take(is_scored), held_out[is_scored], seed)
    return CrossValidation(
        **vars(_judge(outcome, scores, horizons)),
        p_value=trend.p_value,
        is_held_out=is_held_out,
        split_model=split_model,
        empty_share=float(np.mean([not len(model.coefficients) for model in models])),
        fold_scores=scores,
    )


def cross_validate_with(
    clinical: Floats,
    outcome: Outcome,
    fold_scores: list[tuple[Bools, Floats]],
    horizons: Sequence[float],
) -> tuple[OutOfFold, OutOfFold]:
    """Cox models of complete clinical columns, alone and with each fold's own score.

    Both are fitted without the fold, just as the nomogram is fitted to everyone.

    Parameters
    ----------
    clinical
        Patients by complete numeric columns.
    outcome
        The patients' follow-up, as an `Outcome`.
    fold_scores
        Those of `cross_validate`: for each fold, who is tested and everyone's score.
    horizons
        Times at which to judge, in the outcome's unit.

    Returns
    -------
    tuple of OutOfFold
        The `performance` of the clinical columns alone, and that with the score.

    Examples
    --------
    >>> folds = [(np.arange(60) % 3 == fold, values[:, 0]) for fold in range(3)]
    >>> age = clinical[["age"]].to_numpy(float)
    >>> alone, both = cross_validate_with(age, outcome, folds, [365])
    >>> bool(both.performance["estimate"][0] > alone.performance["estimate"][0])
    True
    """
    alone = [(test, cox_risk(clinical, outcome, ~test)) for test, _ in fold_scores]
    both = [(test, cox_risk(np.c_[clinical, own], outcome, ~test)) for test, own in fold_scores]
    return _judge(outcome, alone, horizons), _judge(outcome, both, horizons)


def cox_risk(x: Floats, outcome: Outcome, train: Bools) -> Floats:
    """Everyone's log relative hazard, by an unstratified Cox model of the training patients."""
    fit = fit_newton(x[train], outcome.take(train).unstratified())
    # Read off the fitted risks, which also rank a level whose coefficient is infinite.
    centred = x - x[train].mean(axis=0)
    return (centred * np.linalg.lstsq(centred[train], fit.risk, rcond=None)[0]).sum(axis=1)


def on_shuffled_outcomes(
    x: Floats,
    features: Texts,
    outcome: Outcome,
    procedure: Procedure,
    horizons: Sequence[float],
    seed: int,
    shuffles: int,
) -> pd.DataFrame:
    """The apparent `performance` of the procedure when outcomes are shuffled within strata.

    Parameters
    ----------
    x
        Patients by genes, on any scale that keeps their order within a patient.
    features
        The name of each column of `x`.
    outcome
        The patients' follow-up, as an `Outcome`.
    procedure
        The settings of the search for pairs.
    horizons
        Times at which to judge, in the outcome's unit.
    seed
        Fixes the random draws.
    shuffles
        How many signatures to learn from noise.

    Returns
    -------
    DataFrame
        Each `shuffle` has its rows, with the `size` of its signature.

    Examples
    --------
    >>> from subtype_assets.methods.signatures.signature import Procedure
    >>> noise = on_shuffled_outcomes(values, genes, outcome, Procedure(), [365], 1, shuffles=2)
    >>> noise["shuffle"].unique().tolist()
    [1, 2]
    """
    seeds = [derive_seed(seed, "shuffle", turn) for turn in range(shuffles)]
    found = fan_out(_fit_shuffled, seeds, x, features, outcome, procedure, horizons)
    return pd.concat([rows.assign(shuffle=turn) for turn, rows in enumerate(found, 1)])


def _fit_shuffled(
    seed: int,
    x: Floats,
    features: Texts,
    outcome: Outcome,
    procedure: Procedure,
    horizons: Sequence[float],
) -> pd.DataFrame:
    donors = np.empty(len(outcome), dtype=np.int64)
    chance = generator(seed, "order").random(len(outcome))
    donors[np.argsort(outcome.strata, kind="stable")] = np.lexsort((chance, outcome.strata))
    shuffled = outcome.take(donors)
    model = PairSignature.fit(x, features, shuffled, procedure, seed)
    found = performance(shuffled, model.score(x, features), horizons)
    return found.assign(size=len(model.coefficients))


def _fit_without(
    task: tuple[Bools, int], x: Floats, features: Texts, outcome: Outcome, procedure: Procedure
) -> PairSignature:
    test, seed = task
    return PairSignature.fit(x[~test], features, outcome.take(~test), procedure, seed)


def _judge(
    outcome: Outcome, fold_scores: list[tuple[Bools, Floats]], horizons: Sequence[float]
) -> OutOfFold:
    predicted = np.empty((len(outcome), len(horizons)))
    for test, scores in fold_scores[:FOLDS]:
        baseline = BaselineHazard.fit(outcome.take(~test), scores[~test])
        for column, horizon in enumerate(horizons):
            predicted[test, column] = baseline.predict(scores[test], horizon)
    tested = [(outcome.take(test), scores[test]) for test, scores in fold_scores]
    folds = [performance(*fold, horizons, least=1) for fold in tested]
    estimates, pairs = (np.array([fold[name] for fold in folds]) for name in ("estimate", "pairs"))
    whole = time_dependent_auc(outcome, np.zeros(len(outcome)), horizons, LEAST_REPORTED)
    pairs = pairs * np.append(True, whole["auc"].notna())
    weights = pairs / np.where(pairs.any(axis=0), pairs.sum(axis=0), np.nan)
    curves = np.reshape(
        [true_positive_rates(*fold, horizon) for fold in tested for horizon in horizons],
        (len(folds), len(horizons), len(FALSE_POSITIVE_RATES)),
    )
    # Averaged around one half, so that folds without a signature give exactly that.
    estimate = 0.5 + (np.nan_to_num(estimates - 0.5) * weights).sum(axis=0)
    averaged = folds[0][["metric", "horizon"]].assign(
        estimate=np.clip(estimate, 0, 1), folds=(pairs > 0).sum(axis=0)
    )
    return OutOfFold(averaged, predicted, (np.nan_to_num(curves) * weights[:, 1:, None]).sum(0))
