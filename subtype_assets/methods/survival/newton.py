"""A fast Cox fit on a numeric matrix, with Efron's ties, that knows what it cannot estimate."""

from dataclasses import dataclass, replace

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats
from subtype_assets.methods.survival.inference import chi_square_p
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.risk_sets import RiskSets

MAX_STEPS = 60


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
    log_likelihood: float
    df: int
    risk: Floats

    @property
    def is_determined(self) -> bool:
        """Whether every coefficient has one finite estimate."""
        return bool(self.is_free.all())

    def contrast(self, weights: Floats) -> tuple[float, float]:
        """A weighted sum of coefficients and its standard error; missing if not estimable."""
        scaled = weights / self.scale
        if np.abs(scaled @ self.undetermined).max(initial=0) > 1e-6 * np.abs(scaled).max():
            return np.nan, np.nan
        variance = weights @ self.covariance @ weights
        return float(weights @ self.coefficients), float(np.sqrt(variance))


def fit_newton(x: Floats, outcome: Outcome) -> CoxFit:
    """Fit all columns of a complete patients-by-columns matrix.

    If the likelihood rises for ever along some direction, as for a level without events, each
    event is in the limit compared only with patients who lie equally far along it. That is a
    stratified model, and it gives the exact limit of everything that stays finite.
    """
    sets = RiskSets.of(outcome)
    standard, scale = _standardise(np.asarray(x, dtype=np.float64))
    ordered = standard[sets.order]
    is_free, undetermined = _free_columns(sets.derivatives(ordered, np.zeros(len(x)))[1])
    beta, last_step, log_likelihood = _climb(ordered[:, is_free], sets)
    risk, drift = standard[:, is_free] @ beta, standard[:, is_free] @ last_step
    df = int(is_free.sum())
    if df and np.ptp(drift) > 0.05:
        return replace(fit_newton(x, _limit(outcome, drift)), df=df, risk=risk)
    coefficients, covariance = np.zeros(len(scale)), np.zeros((len(scale),) * 2)
    coefficients[is_free] = beta / scale[is_free]
    information = sets.derivatives(ordered[:, is_free], risk[sets.order])[1]
    covariance[np.ix_(is_free, is_free)] = np.linalg.pinv(information, hermitian=True)
    covariance /= np.outer(scale, scale)
    return CoxFit(
        coefficients, covariance, is_free, undetermined, scale, outcome, log_likelihood, df, risk
    )


def likelihood_ratio(full: CoxFit, nested: CoxFit) -> tuple[float, int, float]:
    """The statistic, degrees of freedom and p-value for what `full` adds to `nested`."""
    df = full.df - nested.df
    statistic = max(2 * (full.log_likelihood - nested.log_likelihood), 0.0) if df > 0 else np.nan
    return statistic, df, chi_square_p(statistic, df)


def _standardise(x: Floats) -> tuple[Floats, Floats]:
    if not len(x):
        return x, np.ones(x.shape[1])
    varies = np.ptp(x, axis=0) > 0
    scale = np.where(varies, x.std(axis=0), 1)
    return (x - x.mean(axis=0)) / scale * varies, scale


def _free_columns(information: Floats) -> tuple[Bools, Floats]:
    """The columns that add information to those before them, and the directions with none."""
    left = information.copy()
    directions = np.eye(len(left))
    is_free = np.zeros(len(left), dtype=bool)
    for column in range(len(left)):
        if left[column, column] > 1e-9 * max(information[column, column], 10):
            is_free[column] = True
            slopes = left[column] / left[column, column]
            left -= np.outer(left[column], slopes)
            directions -= np.outer(directions[:, column], slopes)
    return is_free, directions[:, ~is_free]


def _climb(x: Floats, sets: RiskSets) -> tuple[Floats, Floats, float]:
    """Newton's method with step halving. The last full step stays long if there is no top."""
    beta: Floats = np.zeros(x.shape[1])
    step = beta
    height = sets.log_likelihood(x @ beta)
    for _ in range(MAX_STEPS):
        score, information = sets.derivatives(x, x @ beta)
        step = np.linalg.solve(information + 1e-12 * np.eye(len(beta)), score)
        # A long first step would overshoot to where rounding hides the curvature.
        length = 1.0 if beta.any() else 5 / max(np.abs(x @ step).max(initial=0), 5)
        while (reached := sets.log_likelihood(x @ (beta + length * step))) < height - 1e-9:
            length /= 2
            if length < 1e-9:
                return beta, step, height
        beta, height = beta + length * step, reached
        if score @ step < 1e-8:
            break
    return beta, step, height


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
