"""The Cox models that are reported, described in tidy tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from subtype_assets.methods.arrays import Bools, Floats
from subtype_assets.methods.survival.inference import RATIO_COLUMNS, hazard_ratios
from subtype_assets.methods.survival.newton import CoxFit, drop_tests
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.proportional_hazards import proportional_hazards
from subtype_assets.methods.survival.reported import fit_reported
from subtype_assets.methods.survival.terms import (
    Term,
    complete_cases,
    design,
    encode_table,
    interact,
    owners,
)

_TEST_COLUMNS = pd.Index(["term", "statistic", "df", "p_value"])
_COUNTS = ["patients", "events", "level_patients", "level_events"]
_RATIO_COLUMNS = pd.Index(["term", "level", "reference", *RATIO_COLUMNS, *_COUNTS])


@dataclass(frozen=True, eq=False)
class CoxModel:
    """One fitted model.

    Attributes
    ----------
    hazard_ratios
        One row per coefficient: term, level, reference, hr, lower, upper, p_value, log_hr, se
        (missing where not estimable), the model's patients and events, and for a factor's level
        its own level_patients and level_events. A number's ratio is per unit.
    is_used
        Which of the given patients were complete cases. `fit.risk` is in their order.
    """

    hazard_ratios: pd.DataFrame
    terms: list[Term]
    outcome: Outcome
    patients: int
    events: int
    is_used: Bools
    fit: CoxFit

    @cached_property
    def term_tests(self) -> pd.DataFrame:
        """One likelihood-ratio test per term: term, statistic, df, p_value."""
        return term_tests(self.terms, self.outcome, self.fit)

    @cached_property
    def proportional_hazards(self) -> pd.DataFrame:
        """The same columns; the last row, with no term, is the global test."""
        names = [*(term.name for term in self.terms), None]
        return _tests(names, proportional_hazards(self.terms, self.fit))


def fit_cox(
    outcome: Outcome,
    table: pd.DataFrame,
    references: Mapping[str, object] | None = None,
    interactions: Sequence[tuple[str, str]] = (),
    fitter: Callable[[Floats, Outcome], CoxFit] = fit_reported,
) -> CoxModel:
    """Fit a Cox model of every column of `table`, on the complete cases and within strata.

    Parameters
    ----------
    outcome
        The patients' follow-up, as an `Outcome`.
    table
        Rows match the outcome by position. Numeric columns are continuous, so give subtypes as text
        or categories.
    references
        The reference level of a factor, by column. Default: its commonest.
    interactions
        Pairs of columns.
    fitter
        By default lifelines fits it; resamples give `fit_newton`.

    Returns
    -------
    CoxModel
        With the tables `hazard_ratios`, `term_tests` and `proportional_hazards`.

    Examples
    --------
    >>> model = fit_cox(outcome, pd.DataFrame({"subtype": np.where(labels, "B", "A")}))
    >>> model.hazard_ratios[["level", "reference", "hr", "lower", "upper"]].round(1)
      level reference   hr  lower  upper
    0     B         A  3.1    1.6    5.7
    """
    is_used = complete_cases(table)
    if not is_used.all():
        outcome, table = outcome.take(is_used), table[is_used]
    main = encode_table(table, outcome.event, references)
    terms = [*main.values(), *(interact(main[a], main[b]) for a, b in interactions)]
    fit = fitter(design(terms, len(outcome)), outcome)
    return CoxModel(
        _hazard_ratios(terms, fit),
        terms,
        outcome,
        len(outcome),
        outcome.events,
        is_used,
        fit,
    )


def term_tests(terms: Sequence[Term], outcome: Outcome, fit: CoxFit) -> pd.DataFrame:
    """Drop each term in turn, together with the interactions that hold it."""
    held = [set(term.variables) for term in terms]
    stays = np.array([[not dropped <= other for other in held] for dropped in held], dtype=bool)
    kept = stays.reshape(len(terms), len(terms))[:, owners(terms)]
    tests = drop_tests(design(terms, len(outcome)), outcome, fit, kept)
    return _tests([term.name for term in terms], tests)


def _tests(names: Sequence[str | None], tests: list[tuple[float, int, float]]) -> pd.DataFrame:
    statistics, df, p_values = np.array(tests).reshape(-1, 3).T
    return _frame(_TEST_COLUMNS, [_texts(names), statistics, df.astype(np.int64), p_values])


def _hazard_ratios(terms: Sequence[Term], fit: CoxFit) -> pd.DataFrame:
    outcome, x = fit.outcome, design(terms, len(fit.outcome))
    labels = [(term.name, level, term.reference) for term in terms for level in term.levels]
    names, levels, references = _texts(labels).reshape(-1, 3).T
    ratios = hazard_ratios(*fit.contrasts(np.eye(len(labels))))
    is_level = np.array(
        [at is not None and ((c == 0) | (c == 1)).all() for at, c in zip(levels, x.T, strict=True)],
        dtype=bool,
    )
    totals = [np.full(len(labels), total) for total in (len(outcome), outcome.events)]
    counts = np.zeros((2, len(labels)), dtype=np.int64)
    members = x[:, is_level]
    counts[:, is_level] = members.sum(axis=0), outcome.event @ members
    own = [pd.arrays.IntegerArray(count, ~is_level) for count in counts]
    return _frame(_RATIO_COLUMNS, [names, levels, references, *ratios.values(), *totals, *own])


def _texts(values: Sequence[object]) -> NDArray[np.object_]:
    return np.array(values, dtype=object)


def _frame(names: pd.Index, columns: Sequence[object]) -> pd.DataFrame:
    """Typed columns and ready-made names spare pandas its inference, which outlasts a small fit."""
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = names.view()
    return frame
