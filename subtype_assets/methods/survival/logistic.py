"""Logistic models of a binary response, by statsmodels, described in tidy tables."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM

from subtype_assets.methods.arrays import Bools, Floats, one_hot
from subtype_assets.methods.survival.inference import chi_square_p, hazard_ratios
from subtype_assets.methods.survival.response import at_one_time
from subtype_assets.methods.survival.terms import (
    Term,
    complete_cases,
    design,
    encode_table,
    interact,
)

_CERTAIN = 16  # a log odds that a fit reaches only on its way to infinity


class _Fit(NamedTuple):
    """Of the terms' columns. What the data do not determine is missing."""

    coefficients: Floats
    errors: Floats
    deviance: float
    rank: int


@dataclass(frozen=True, eq=False)
class LogisticModel:
    """One model of the complete cases. `strata` has a column for each, which is its intercept."""

    terms: list[Term]
    responded: Bools
    strata: Floats

    @property
    def patients(self) -> int:
        return len(self.responded)

    @property
    def responders(self) -> int:
        return int(self.responded.sum())

    events = responders  # as a Cox model calls them

    @cached_property
    def odds_ratios(self) -> pd.DataFrame:
        """One row per coefficient, with Wald limits. A number's ratio is per unit.

        Columns: term, level, reference, odds_ratio, lower, upper, p_value, log_or, se, and the
        model's patients and responders. A ratio of 0 or infinity is missing.
        """
        labels = [(t.name, level, t.reference) for t in self.terms for level in t.levels]
        rows = pd.DataFrame(labels, columns=["term", "level", "reference"], dtype=object)
        rows = rows.assign(**hazard_ratios(self._full.coefficients, self._full.errors))
        rows = rows.rename(columns={"hr": "odds_ratio", "log_hr": "log_or"})
        return rows.assign(patients=self.patients, responders=self.responders)

    @cached_property
    def term_tests(self) -> pd.DataFrame:
        """Likelihood-ratio tests of each term with its interactions: statistic, df, p_value."""
        rows = [(term.name, *self.test_of(term)) for term in self.terms]
        return pd.DataFrame(rows, columns=["term", "statistic", "df", "p_value"])

    def test_of(self, term: Term) -> tuple[float, int, float]:
        """One row of `term_tests`."""
        nested = self._fit([t for t in self.terms if not {*term.variables} <= {*t.variables}])
        df = self._full.rank - nested.rank if 0 < self.responders < self.patients else 0
        statistic = max(nested.deviance - self._full.deviance, 0.0) if df else np.nan
        return statistic, df, chi_square_p(statistic, df)

    @cached_property
    def _full(self) -> _Fit:
        return self._fit(self.terms)

    def _fit(self, terms: Sequence[Term]) -> _Fit:
        """Patients whom the model predicts with certainty add nothing in the limit, and leave."""
        x = design(terms, self.patients)
        x, width = x - x[:1], x.shape[1]
        scale = np.abs(x).max(axis=0, initial=0)
        scale[scale == 0] = 1
        x, y = np.hstack([x / scale, self.strata]), self.responded.astype(np.float64)
        ranks = []
        while len(y):
            _, sizes, axes = np.linalg.svd(x, full_matrices=False)
            axes = axes[sizes > 1e-9 * sizes[0]]
            ranks.append(len(axes))
            if np.ptp(y) == 0:
                break
            with warnings.catch_warnings(action="ignore"):  # of separation
                fit = GLM(y, x @ axes.T, Binomial()).fit(tol=1e-10)
            is_open = (2 * y - 1) * (x @ axes.T @ fit.params) < _CERTAIN
            if is_open.all():
                own = axes.T[:width]
                units = np.where((own**2).sum(axis=1) > 1 - 1e-9, scale, np.nan)
                errors = np.sqrt(((own @ fit.cov_params()) * own).sum(axis=1))
                return _Fit(own @ fit.params / units, errors / units, fit.deviance, ranks[0])
            x, y = x[is_open], y[is_open]
        unknown = np.full(width, np.nan)
        return _Fit(unknown, unknown, 0.0, max(ranks, default=0))


def fit_logistic(
    responded: Bools,
    table: pd.DataFrame,
    strata: ArrayLike | None = None,
    references: Mapping[str, object] | None = None,
    interactions: Sequence[tuple[str, str]] = (),
) -> LogisticModel:
    """Fit every column of `table` on the complete cases. The arguments are as `fit_cox`'s."""
    is_used = complete_cases(table)
    outcome = at_one_time(responded, strata).take(is_used)
    main = encode_table(table[is_used], outcome.event, references)
    terms = [*main.values(), *(interact(main[a], main[b]) for a, b in interactions)]
    return LogisticModel(terms, outcome.event, one_hot(outcome.strata, len(set(outcome.strata))))
