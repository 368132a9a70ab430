"""Cox selection one term at a time: both ways by AIC, or backwards by Wald tests."""

import numpy as np

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.survival.inference import normal_p
from subtype_assets.methods.survival.likelihood import Likelihood
from subtype_assets.methods.survival.newton import CoxFit, fit_newton
from subtype_assets.methods.survival.outcome import Outcome

SHORTLIST = 3


def select_stepwise(x: Floats, outcome: Outcome, max_terms: int) -> Floats:
    """Add or drop one column at a time while AIC falls. Columns left out get coefficient 0.

    Score and Wald tests shortlist each step's refits. A column that would make a coefficient
    infinite is not added.
    """
    chosen: list[int] = []
    fit = fit_newton(x[:, chosen], outcome)
    while True:
        moves = _additions(x, chosen, fit) if len(chosen) < max_terms else []
        if chosen:
            weakest = chosen[np.argmin(fit.coefficients**2 / np.diag(fit.covariance))]
            fewer = [column for column in chosen if column != weakest]
            moves.append((fewer, fit_newton(x[:, fewer], outcome)))
        moves = [move for move in moves if _aic(move[1]) < _aic(fit) - 1e-9]
        if not moves:
            coefficients = np.zeros(x.shape[1])
            coefficients[chosen] = fit.coefficients
            return coefficients
        chosen, fit = min(moves, key=lambda move: _aic(move[1]))


def select_backward(
    x: Floats, outcome: Outcome, start: int, max_terms: int, max_p: float
) -> Floats:
    """Drop the weakest term until at most `max_terms` remain, each with a Wald p below `max_p`.

    The first model holds the first `start` columns that leave every coefficient finite.
    """
    chosen: list[int] = []
    for column in range(x.shape[1]):
        if len(chosen) < start and fit_newton(x[:, [*chosen, column]], outcome).is_determined:
            chosen.append(column)
    coefficients = np.zeros(x.shape[1])
    while chosen:
        fit = fit_newton(x[:, chosen], outcome)
        p_values = normal_p(fit.coefficients / np.sqrt(np.diag(fit.covariance)))
        if len(chosen) <= max_terms and p_values.max() < max_p:
            coefficients[chosen] = fit.coefficients
            break
        del chosen[np.argmax(p_values)]
    return coefficients


def _aic(fit: CoxFit) -> float:
    return 2 * fit.df - 2 * fit.log_likelihood


def _additions(x: Floats, chosen: list[int], fit: CoxFit) -> list[tuple[list[int], CoxFit]]:
    sets = fit.sets
    score, information = Likelihood(sets, fit.risk[sets.order]).derivatives(x[sets.order].T)
    cross = information[:, chosen]
    variance = np.diag(information) - ((cross @ fit.covariance) * cross).sum(axis=1)
    open_columns = np.setdiff1d(np.flatnonzero(variance > 1e-6), chosen)
    promise = score[open_columns] ** 2 / variance[open_columns]
    moves = []
    for column in open_columns[np.argsort(-promise, kind="stable")][: 4 * SHORTLIST]:
        more = [*chosen, int(column)]
        if (larger := fit_newton(x[:, more], fit.outcome)).is_determined:
            moves.append((more, larger))
        if len(moves) == SHORTLIST:
            break
    return moves
