"""Lasso Cox regression as glmnet defines it: standardised columns and Breslow's ties.

lifelines only approximates the penalty, so none of its coefficients becomes zero.
"""

import numpy as np
from numba import njit

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.survival.likelihood import Likelihood
from subtype_assets.methods.survival.newton import standardise
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.risk_sets import RiskSets

TOLERANCE = 1e-5


def penalty_grid(x: Floats, outcome: Outcome) -> Floats:
    """glmnet's 100 penalties, falling from the smallest that keeps no column."""
    sets = RiskSets.of(outcome).without_tie_correction()
    slopes = standardise(x, sets)[0] @ Likelihood(sets, np.zeros(len(x))).residuals() / len(x)
    return np.abs(slopes).max() * np.geomspace(1, 1e-2 if len(x) < x.shape[1] else 1e-4, 100)


def lasso_path(x: Floats, outcome: Outcome, penalties: Floats, max_terms: int) -> Floats:
    """Penalties by coefficients, minimising -ℓ/n + penalty·Σ|β| on standardised columns.

    The path ends before the first penalty that keeps more than `max_terms` columns.
    """
    sets = RiskSets.of(outcome)
    columns, scale = standardise(x, sets)
    return _path(columns, sets.layout, penalties, max_terms) / scale


def fold_likelihoods(x: Floats, outcome: Outcome, penalties: Floats, folds: Ints) -> Floats:
    """For each penalty, the sum over folds of ℓ(all) - ℓ(training) at the training coefficients."""
    everyone = RiskSets.of(outcome).without_tie_correction()
    totals = np.zeros(len(penalties))
    for fold in np.unique(folds):
        rows = folds != fold
        part = outcome.take(rows)
        training = RiskSets.of(part).without_tie_correction()
        risks = lasso_path(x[rows], part, penalties, x.shape[1]) @ x.T
        totals += Likelihood(everyone, risks.take(everyone.order, axis=1)).log()
        totals -= Likelihood(training, risks[:, rows].take(training.order, axis=1)).log()
    return totals


def select_by_lasso(x: Floats, outcome: Outcome, folds: Ints, max_terms: int) -> Floats:
    """The coefficients at the penalty that cross-validates best; most are zero."""
    penalties = penalty_grid(x, outcome)
    path = lasso_path(x, outcome, penalties, max_terms)
    return path[np.nanargmax(fold_likelihoods(x, outcome, penalties[: len(path)], folds))]


@njit(cache=True, nogil=True, error_model="numpy")
def _path(columns: Floats, layout: tuple, penalties: Floats, max_terms: int) -> Floats:
    """Coordinate descent on a quadratic that is renewed every few sweeps, with warm starts."""
    width, patients = columns.shape
    path, beta, risk = np.zeros((len(penalties), width)), np.zeros(width), np.zeros(patients)
    expected, residual = np.empty(patients), np.empty(patients)
    for position in range(len(penalties)):
        threshold, change = penalties[position] * patients * (1 + 1e-12), 0.0
        if position > 1:
            _extrapolate(columns, beta, risk, path[position - 2], penalties[position - 2 :])
        for turn in range(2000):
            _expected_events(risk, layout, expected, residual)
            is_check = change < TOLERANCE or turn % 10 == 0
            change = _sweep(columns, beta, risk, expected, residual, threshold, is_check)
            if is_check and change < TOLERANCE:
                break
            _sweep(columns, beta, risk, expected, residual, threshold, False)
        if np.count_nonzero(beta) > max_terms:
            return path[:position]
        for column in range(width):
            path[position, column] = beta[column]
    return path


@njit(cache=True, nogil=True, error_model="numpy")
def _extrapolate(
    columns: Floats, beta: Floats, risk: Floats, earlier: Floats, penalties: Floats
) -> None:
    """Start from the line through the last two solutions, since the path is nearly straight."""
    ratio = (penalties[2] - penalties[1]) / (penalties[1] - penalties[0])
    for column in range(len(beta)):
        step = ratio * (beta[column] - earlier[column])
        if 0 < ratio <= 1 and beta[column] * (beta[column] + step) > 0:
            beta[column] += step
            for row in range(len(risk)):
                risk[row] += step * columns[column, row]


@njit(cache=True, nogil=True, error_model="numpy")
def _expected_events(risk: Floats, layout: tuple, expected: Floats, residual: Floats) -> None:
    """Each patient's expected events, which bound the curvature, and observed minus expected."""
    events, start, _, stop, arrivals, entered = layout
    hazard, missed, weight = np.zeros(len(risk)), np.zeros(len(risk)), np.exp(risk)
    patient, waiting, total = 0, 0, 0.0
    for row in range(len(risk)):
        expected[row] = 0.0
    for event in range(len(events)):
        if event == 0 or start[event] != start[event - 1]:
            patient, waiting, total = start[event], start[event], 0.0
        for row in range(patient, stop[event]):
            total += weight[row]
        for place in range(waiting, entered[event]):
            total -= weight[arrivals[place]]
        patient, waiting = stop[event], entered[event]
        hazard[patient - 1] += 1 / total
        if waiting > start[event]:
            missed[waiting - 1] += 1 / total
    for event in range(len(events)):
        if event == len(events) - 1 or start[event] != start[event + 1]:
            total = 0.0
            for row in range(stop[event] - 1, start[event] - 1, -1):
                total += hazard[row]
                expected[row] = weight[row] * total
            total = 0.0
            for place in range(entered[event] - 1, start[event] - 1, -1):
                total += missed[place]
                expected[arrivals[place]] -= weight[arrivals[place]] * total
    for row in range(len(risk)):
        residual[row] = -expected[row]
    for row in events:
        residual[row] += 1


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _sweep(
    columns: Floats,
    beta: Floats,
    risk: Floats,
    expected: Floats,
    residual: Floats,
    threshold: float,
    with_zeros: bool,
) -> float:
    largest, total = 0.0, expected.sum()
    for column in range(len(beta)):
        if not (with_zeros or beta[column]):
            continue
        slope = first = second = 0.0
        for row in range(len(risk)):
            slope += columns[column, row] * residual[row]
        if not beta[column] and abs(slope) <= threshold:
            continue
        for row in range(len(risk)):
            value = columns[column, row]
            first += value * expected[row]
            second += value * value * expected[row]
        # A shift of every risk leaves the likelihood alone, so centre on the current weights.
        centre = first / total
        curvature = second - first * centre
        if not curvature > 1e-10:
            continue
        target = slope + curvature * beta[column]
        step = np.sign(target) * max(abs(target) - threshold, 0.0) / curvature - beta[column]
        if step:
            step = min(max(step, -0.5), 0.5)
            beta[column] += step
            largest = max(largest, abs(step))
            for row in range(len(risk)):
                shift = step * (columns[column, row] - centre)
                risk[row] += shift
                residual[row] -= expected[row] * shift
    return largest
