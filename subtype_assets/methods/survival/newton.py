"""A fast Cox fit on a numeric matrix, with Efron's ties, that knows what it cannot estimate.

lifelines stops at a collinear column, and gives a level without events a finite ratio. This fit
also checks lifelines' in the dossier.
"""

from dataclasses import dataclass, replace
from math import isnan

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats
from subtype_assets.methods.survival.inference import chi_square_p
from subtype_assets.methods.survival.likelihood import Likelihood
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.risk_sets import RiskSets

MAX_STEPS = 60
_NESTED_STEPS = 12


@dataclass(frozen=True, eq=False)
class CoxFit:
    """The maximum of the partial likelihood, or its limit where a coefficient is infinite.

    Read coefficients through `contrast`, which knows whether the data determine them.

    Attributes
    ----------
    is_free
        The columns that were fitted. The others have coefficient and variance 0.
    undetermined
        Columns by directions: coefficients can move along these without lowering the likelihood.
    outcome
        What the free columns were fitted to: the given outcome, with finer strata in a limit.
    sets, columns
        Its risk sets, and the free columns, standardised, by patients in the order of those.
    df
        The number of independent columns, those with infinite coefficients included.
    risk
        Each patient's centred linear predictor. In a limit only its order has meaning.
    """

    coefficients: Floats
    covariance: Floats
    is_free: Bools
    undetermined: Floats
    scale: Floats
    outcome: Outcome
    sets: RiskSets
    columns: Floats
    log_likelihood: float
    df: int
    risk: Floats

    @property
    def is_determined(self) -> bool:
        """Whether every coefficient has one finite estimate."""
        return bool(self.is_free.all())

    def contrast(self, weights: Floats) -> tuple[float, float]:
        """A weighted sum of coefficients and its standard error; missing if not estimable."""
        estimates, errors = self.contrasts(weights[None])
        return float(estimates[0]), float(errors[0])

    def contrasts(self, weights: Floats) -> tuple[Floats, Floats]:
        """`contrast` for each row of weights."""
        estimates = weights @ self.coefficients
        variances = ((weights @ self.covariance) * weights).sum(axis=1)
        if self.undetermined.size:
            scaled = weights / self.scale
            is_open = np.abs(scaled @ self.undetermined).max(axis=1) > 1e-6 * np.abs(scaled).max(1)
            estimates[is_open] = variances[is_open] = np.nan
        return estimates, np.sqrt(variances)


def fit_newton(x: Floats, outcome: Outcome) -> CoxFit:
    """Fit all columns of a complete patients-by-columns matrix.

    If the likelihood rises for ever along some direction, as for a level without events, each
    event is in the limit compared only with patients who lie equally far along it. That is a
    stratified model, and it gives the exact limit of everything that stays finite.
    """
    sets = RiskSets.of(outcome)
    columns, scale = standardise(x, sets)
    null = Likelihood(sets, np.zeros(len(x)))
    score, information = null.derivatives(columns)
    is_free, undetermined = _free_columns(information)
    columns, block = columns[is_free], is_free[:, None] & is_free
    df, risk = len(columns), np.empty(len(x))
    start = float(null.log()), score[is_free], information[block].reshape(df, df)
    beta, last_step, height, inverse = _climb(columns, sets, *start)
    risk[sets.order], drift = beta @ columns, last_step @ columns
    if df and drift.max() - drift.min() > 0.05:
        return replace(
            fit_newton(x, _limit(outcome, drift[sets.order.argsort()])), df=df, risk=risk
        )
    coefficients, covariance = np.zeros(len(scale)), np.zeros(block.shape)
    coefficients[is_free], covariance[block] = beta, inverse.ravel()
    estimates = coefficients / scale, covariance / (scale[:, None] * scale)
    return CoxFit(
        *estimates, is_free, undetermined, scale, outcome, sets, columns, height, df, risk
    )


def likelihood_ratio(full: CoxFit, nested: CoxFit) -> tuple[float, int, float]:
    """The statistic, degrees of freedom and p-value for what `full` adds to `nested`."""
    return _ratio_test(full.log_likelihood - nested.log_likelihood, full.df - nested.df)


def drop_tests(
    x: Floats, outcome: Outcome, full: CoxFit, kept: Bools
) -> list[tuple[float, int, float]]:
    """`likelihood_ratio` against each model whose columns of `x` are a row of `kept`."""
    has_top = full.is_determined and full.outcome is outcome
    heights = _nested_heights(full, kept) if has_top else np.full(len(kept), np.nan)
    return [
        likelihood_ratio(full, fit_newton(x[:, own], outcome))
        if isnan(height)
        else _ratio_test(full.log_likelihood - height, full.df - int(own.sum()))
        for own, height in zip(kept, heights.tolist(), strict=True)
    ]


def standardise(x: Floats, sets: RiskSets) -> tuple[Floats, Floats]:
    """Columns by sorted patients, with mean 0 and variance 1 or else all 0; and their scales."""
    columns = np.ascontiguousarray(x.take(sets.order, axis=0).T, dtype=np.float64)
    size = max(len(x), 1)
    columns -= columns[:, :1].copy()  # so that a constant becomes exactly 0
    columns -= columns.sum(axis=1, keepdims=True) / size
    scale = np.sqrt(np.vecdot(columns, columns) / size)
    scale[scale == 0] = 1
    columns /= scale[:, None]
    return columns, scale


def _ratio_test(gain: float, df: int) -> tuple[float, int, float]:
    statistic = max(2 * gain, 0.0) if df > 0 else np.nan
    return statistic, df, chi_square_p(statistic, df)


def _nested_heights(full: CoxFit, kept: Bools) -> Floats:
    """The nested models' log-likelihoods; missing where this shortcut does not converge.

    All climb together from the top of the full model's quadratic, and keep its curvature.
    """
    x, scale = full.columns, full.scale
    information = np.linalg.inv(full.covariance * (scale[:, None] * scale))
    block = kept[:, :, None] & kept[:, None, :]
    inverses = np.linalg.inv(np.where(block, information, np.eye(len(x)))) * block
    betas = inverses @ (information @ (full.coefficients * scale))
    with np.errstate(all="ignore"):
        for _ in range(_NESTED_STEPS):
            likelihood = Likelihood(full.sets, betas @ x)
            scores = likelihood.residuals() @ x.T
            steps = (inverses @ scores[:, :, None])[:, :, 0]
            gains = np.vecdot(scores, steps) / 2
            if not (gains > 1e-9).any():
                break
            betas += steps
        return np.where(gains <= 1e-9, likelihood.log() + gains, np.nan)


def _free_columns(information: Floats) -> tuple[Bools, Floats]:
    """The columns that add information to those before them, and the directions with none."""
    left = information.copy()
    directions = np.eye(len(left))
    is_free = np.zeros(len(left), dtype=bool)
    for column in range(len(left)):
        if left[column, column] > 1e-9 * max(information[column, column], 10):
            is_free[column] = True
            slopes = left[column] / left[column, column]
            left -= left[column, :, None] * slopes
            directions -= directions[:, column, None] * slopes
    return is_free, directions[:, ~is_free]


def _climb(
    x: Floats, sets: RiskSets, height: float, score: Floats, information: Floats
) -> tuple[Floats, Floats, float, Floats]:
    """Newton's method with step halving, from the height and derivatives at 0.

    Gives the coefficients, the last full step, which stays long if there is no top, the height
    and the inverse information.
    """
    beta: Floats = np.zeros(len(x))
    step, ridge = beta, 1e-12 * np.eye(len(x))
    inverse = np.linalg.inv(information + ridge)
    for turn in range(MAX_STEPS):
        step = inverse @ score
        # A long first step would overshoot to where rounding hides the curvature.
        length = 1.0 if turn else 5 / max(np.abs(step @ x).max(initial=0), 5)
        while True:
            moved = beta + length * step
            likelihood = Likelihood(sets, moved @ x)
            if not (reached := float(likelihood.log())) < height - 1e-9:
                break
            length /= 2
            if length < 1e-9:
                return beta, step, height, inverse
        beta, height, is_last = moved, reached, score @ step < 1e-8
        score, information = likelihood.derivatives(x)
        inverse = np.linalg.inv(information + ridge)
        if is_last:
            break
    return beta, step, height, inverse


def _limit(outcome: Outcome, drift: Floats) -> Outcome:
    """Strata of patients whose risks drift together."""
    order = np.argsort(drift)
    gaps = np.diff(drift[order], prepend=drift.min())
    levels = np.empty(len(drift), dtype=np.int64)
    levels[order] = np.cumsum(gaps > 1e-4 * gaps.max())
    finer = outcome.stratified_by(levels)
    if finer.strata.max() > outcome.strata.max():
        return finer
    return outcome.stratified_by(np.arange(len(drift)))
