"""Response and clinical benefit by RECIST 1.1, and how they depend on subtype and arm."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit

from subtype_assets.methods.arrays import Bools, Floats, one_hot
from subtype_assets.methods.survival.inference import chi_square_p
from subtype_assets.methods.survival.logistic import fit_logistic

DURABLE_MONTHS = 6

_SPELLINGS = {
    "response": ("cr", "pr", "complete response", "partial response"),
    "stable": ("sd", "stable disease", "non-cr/non-pd"),
    "none": ("pd", "progressive disease", "ne", "not evaluable", "nd", "not done", "missing"),
}
_CATEGORIES = {word: category for category, words in _SPELLINGS.items() for word in words}


def response_categories(best: pd.Series) -> pd.Series:
    """`response`, `stable` or `none` for each best response; missing for an unknown spelling.

    A patient who was not assessed has not responded: RECIST keeps everyone in the denominator.
    """
    return best.astype("string").fillna("missing").str.lower().map(_CATEGORIES)


def clinical_benefit(categories: pd.Series, months: Floats) -> Bools:
    """A response, or stable disease that is known to have lasted six months."""
    names = categories.to_numpy()
    return (names == "response") | ((names == "stable") & (months >= DURABLE_MONTHS))


def benefit_tests(
    success: Bools, subtypes: ArrayLike, arms: ArrayLike, trials: ArrayLike
) -> pd.DataFrame:
    """Likelihood-ratio tests from logistic models, all within trials.

    The rows (test, statistic, df, p_value) are `interaction`, and `subtype` and `treatment`, each
    adjusted for the other.
    """
    rows = [("interaction", *response_interaction(success, arms, subtypes, trials, trials))]
    for name, own, other in (("subtype", subtypes, arms), ("treatment", arms, subtypes)):
        table = pd.DataFrame({name: _cells(own).astype(str)})
        rows.append(tuple(fit_logistic(success, table, _cells(trials, other)).term_tests.iloc[0]))
    return pd.DataFrame(rows, columns=["test", "statistic", "df", "p_value"])


def response_interaction(
    responded: Bools,
    arms: ArrayLike,
    subtypes: ArrayLike,
    trials: ArrayLike,
    strata: ArrayLike,
    covariates: pd.DataFrame | None = None,
) -> tuple[float, int, float]:
    """The likelihood-ratio test that an arm's odds ratio differs between subtypes, by statsmodels.

    Each stratum has its own intercept, and each trial its own effects of arm and of subtype.
    """
    factors = {"by arm": (trials, arms), "by subtype": (trials, subtypes), "both": (arms, subtypes)}
    table = pd.DataFrame({name: _cells(*own).astype(str) for name, own in factors.items()})
    table = table if covariates is None else table.join(covariates)
    model = fit_logistic(responded, table, strata)
    return model.test_of(model.terms[2])


def counted_interaction(
    responded: Bools, arms: ArrayLike, subtypes: ArrayLike, trials: ArrayLike, strata: ArrayLike
) -> tuple[float, int, float]:
    """`response_interaction` by our kernel on counts, for resamples and a second opinion.

    The dossier checks statsmodels' figure against this one, so it must not be statsmodels'.
    """
    cells = _cells(trials, strata, arms, subtypes)
    first = np.unique(cells, return_index=True)[1]
    factors = (strata,), (trials, arms), (trials, subtypes), (arms, subtypes)
    columns = [one_hot(_cells(*own)[first]) for own in factors]
    counts = np.bincount(cells, responded).astype(float), np.bincount(cells).astype(float)
    full, nested = (_logistic(np.hstack(own), *counts) for own in (columns, columns[:-1]))
    df = full[1] - nested[1] if 0 < responded.sum() < len(responded) else 0
    statistic = max(2 * (full[0] - nested[0]), 0) if df else np.nan
    return statistic, df, chi_square_p(statistic, df)


def _cells(*factors: ArrayLike) -> np.ndarray:
    """A number for each combination of the factors' levels."""
    table = pd.DataFrame(dict(enumerate(map(np.asarray, factors))))
    return table.groupby(list(table)).ngroup().to_numpy()


def _logistic(x: Floats, successes: Floats, sizes: Floats) -> tuple[float, int]:
    """The highest log likelihood of binomial counts, and the design's rank.

    The design may be redundant and cells may be empty of successes, so only the height is given.
    """

    def height(odds: Floats) -> float:
        return float(successes @ log_expit(odds) + (sizes - successes) @ log_expit(-odds))

    odds = np.zeros(len(x))
    for _ in range(100):
        chance = expit(odds)
        spread = np.sqrt(np.maximum(sizes * chance * (1 - chance), 1e-12))
        step = x @ np.linalg.lstsq(x * spread[:, None], (successes - sizes * chance) / spread)[0]
        while (gain := height(odds + step) - height(odds)) < -1e-10:
            step /= 2
        odds = odds + step
        if gain < 1e-10:
            break
    return height(odds), int(np.linalg.matrix_rank(x))
