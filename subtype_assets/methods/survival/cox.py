"""The Cox models that are reported, described in tidy tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Bools
from subtype_assets.methods.survival.inference import RATIO_COLUMNS, hazard_ratio
from subtype_assets.methods.survival.newton import CoxFit, fit_newton, likelihood_ratio
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.proportional_hazards import proportional_hazards
from subtype_assets.methods.survival.terms import (
    Term,
    complete_cases,
    design,
    encode_table,
    interact,
)


@dataclass(frozen=True, eq=False)
class CoxModel:
    """One fitted model.

    Attributes
    ----------
    hazard_ratios
        One row per coefficient: term, level, reference, hr, lower, upper, p_value, log_hr, se
        (missing where not estimable), the model's patients and events, and for a factor's level
        its own level_patients and level_events. A number's ratio is per unit.
    term_tests
        One likelihood-ratio test per term: term, statistic, df, p_value.
    proportional_hazards
        The same columns; the last row, with no term, is the global test.
    is_used
        Which of the given patients were complete cases. `fit.risk` is in their order.
    """

    hazard_ratios: pd.DataFrame
    term_tests: pd.DataFrame
    proportional_hazards: pd.DataFrame
    patients: int
    events: int
    is_used: Bools
    fit: CoxFit

    @property
    def events_per_coefficient(self) -> float:
        """Below about 10, the estimates are unstable."""
        return self.events / self.fit.df if self.fit.df else np.nan


def fit_cox(
    outcome: Outcome,
    table: pd.DataFrame,
    references: Mapping[str, object] | None = None,
    interactions: Sequence[tuple[str, str]] = (),
) -> CoxModel:
    """Fit every column of `table` on the complete cases, within the outcome's strata.

    Rows match the outcome by position. Numeric columns are continuous, so give subtypes as text
    or categories. A factor's reference is its commonest level, unless `references` names one.
    """
    is_used = complete_cases(table)
    outcome = outcome.take(is_used)
    main = encode_table(table[is_used], outcome.event, references)
    terms = [*main.values(), *(interact(main[a], main[b]) for a, b in interactions)]
    fit = fit_newton(design(terms, len(outcome)), outcome)
    return CoxModel(
        _hazard_ratios(terms, fit),
        term_tests(terms, outcome, fit),
        proportional_hazards(terms, fit),
        len(outcome),
        outcome.events,
        is_used,
        fit,
    )


def term_tests(terms: Sequence[Term], outcome: Outcome, fit: CoxFit) -> pd.DataFrame:
    """Drop each term in turn, together with the interactions that hold it."""
    rows = []
    for term in terms:
        others = [other for other in terms if not set(term.variables) <= set(other.variables)]
        nested = fit_newton(design(others, len(outcome)), outcome)
        rows.append((term.name, *likelihood_ratio(fit, nested)))
    return pd.DataFrame(rows, columns=["term", "statistic", "df", "p_value"])


def _hazard_ratios(terms: Sequence[Term], fit: CoxFit) -> pd.DataFrame:
    outcome, units = fit.outcome, iter(np.eye(len(fit.coefficients)))
    rows = []
    for term in terms:
        for level, column in zip(term.levels, term.columns.T, strict=True):
            ratio = hazard_ratio(*fit.contrast(next(units))).values()
            is_level = level is not None and np.isin(column, (0, 1)).all()
            own = (column.sum(), column[outcome.event].sum()) if is_level else (None, None)
            totals = len(outcome), outcome.events
            rows.append((term.name, level, term.reference, *ratio, *totals, *own))
    counts = ["patients", "events", "level_patients", "level_events"]
    table = pd.DataFrame(rows, columns=["term", "level", "reference", *RATIO_COLUMNS, *counts])
    return table.astype({"level_patients": "Int64", "level_events": "Int64"})
