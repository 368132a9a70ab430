"""Response and clinical benefit by RECIST 1.1, and how they depend on subtype and arm."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv, expit, log_expit

from subtype_assets.methods.arrays import Bools, Floats, Ints, one_hot
from subtype_assets.methods.survival.inference import chi_square_p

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


def exact_limits(successes: Ints, patients: Ints) -> tuple[Floats, Floats]:
    """Clopper and Pearson's 95% limits of a share."""
    failures = patients - successes
    return (
        np.where(successes > 0, betaincinv(successes, failures + 1, 0.025), 0),
        np.where(failures > 0, betaincinv(successes + 1, failures, 0.975), 1),
    )


def benefit_tests(
    success: Bools, subtypes: ArrayLike, arms: ArrayLike, trials: ArrayLike
) -> pd.DataFrame:
    """Likelihood-ratio tests from logistic models, all within trials.

    The rows (test, statistic, df, p_value) are `interaction`, and `subtype` and `treatment`, each
    adjusted for the other.
    """
    patients = pd.DataFrame({"subtype": subtypes, "arm": arms, "trial": trials, "y": success})
    cells = patients.groupby(["trial", "subtype", "arm"])["y"].agg(["sum", "size"]).reset_index()

    def fit(*factors: list[str]) -> tuple[float, int]:
        x = np.hstack([one_hot(cells.groupby(names).ngroup().to_numpy()) for names in factors])
        return _logistic(x, cells["sum"].to_numpy(float), cells["size"].to_numpy(float))

    by_arm, by_subtype = ["trial", "arm"], ["trial", "subtype"]
    models = {
        "interaction": (fit(by_arm, by_subtype, ["subtype", "arm"]), fit(by_arm, by_subtype)),
        "subtype": (fit(by_arm, ["subtype"]), fit(by_arm)),
        "treatment": (fit(by_subtype, ["arm"]), fit(by_subtype)),
    }
    rows = []
    for name, (full, nested) in models.items():
        df = full[1] - nested[1] if 0 < success.sum() < len(success) else 0
        statistic = max(2 * (full[0] - nested[0]), 0) if df else np.nan
        rows.append((name, statistic, df, chi_square_p(statistic, df)))
    return pd.DataFrame(rows, columns=["test", "statistic", "df", "p_value"])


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
