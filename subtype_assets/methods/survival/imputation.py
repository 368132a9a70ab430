"""Models of incomplete covariates: multiple imputation, and the pooling of its fits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import fdtrc

from subtype_assets.methods.arrays import Bools, Floats, Ints, one_hot
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.survival.cox import CoxModel
from subtype_assets.methods.survival.inference import hazard_ratios
from subtype_assets.methods.survival.likelihood import Likelihood
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.risk_sets import RiskSets
from subtype_assets.methods.survival.terms import encode, is_known

IMPUTATIONS = 20
_SWEEPS = 5
_DONORS = 5


def impute(outcome: Outcome, table: pd.DataFrame, seed: int) -> list[pd.DataFrame]:
    """Completed copies of the table, by chained equations with predictive mean matching.

    A column is predicted from the others, the strata, the event and the cumulative hazard. Without
    the outcome, an imputed confounder would be unrelated to it, and would adjust for nothing.
    """
    table, known = table.reset_index(drop=True), is_known(table).to_numpy()
    blocks = [_standardised(table[n], own, outcome) for n, own in zip(table, known.T, strict=True)]
    sets, hazard = RiskSets.of(outcome), np.empty(len(outcome))
    hazard[sets.order] = sets.is_event - Likelihood(sets, np.zeros(len(outcome))).residuals()
    fixed = np.column_stack([one_hot(outcome.strata), outcome.event, hazard])
    incomplete, copies = np.flatnonzero(~known.all(axis=0)), []
    for number in range(IMPUTATIONS):
        rng = generator(seed, "imputation", number)
        everyone = np.arange(len(table))
        donors = [np.where(k, everyone, rng.choice(everyone[k], len(k))) for k in known.T]
        for column in np.tile(incomplete, _SWEEPS if len(incomplete) > 1 else 1):
            others = [block[donors[at]] for at, block in enumerate(blocks) if at != column]
            x, own = np.hstack([fixed, *others]), known[:, column]
            donors[column][~own] = _match(x, blocks[column], own, rng)
        filled = (table[name].iloc[rows] for name, rows in zip(table, donors, strict=True))
        copies.append(pd.concat([values.reset_index(drop=True) for values in filled], axis=1))
    return copies


def _standardised(values: pd.Series, known: Bools, outcome: Outcome) -> Floats:
    columns = encode(values[known], outcome.event[known]).columns
    block = np.zeros((len(values), columns.shape[1]))
    block[known] = (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-300)
    return block


def _match(x: Floats, y: Floats, known: Bools, rng: np.random.Generator) -> Ints:
    """For each patient without a value, one of the five with a value whose prediction is nearest.

    Those without are predicted from a Bayesian bootstrap, which carries the model's uncertainty.
    """
    rows = np.flatnonzero(known)

    def slopes(weights: Floats) -> Floats:
        weighted = x[rows].T * weights
        return np.linalg.solve(weighted @ x[rows] + 1e-3 * np.eye(x.shape[1]), weighted @ y[rows])

    theirs = x[rows] @ slopes(np.ones(len(rows)))
    wanted = x[~known] @ slopes(rng.exponential(size=len(rows)))
    nearest = KDTree(theirs).query(wanted, [*range(1, min(_DONORS, len(rows)) + 1)])[1]
    return rows[nearest[np.arange(len(wanted)), rng.integers(nearest.shape[1], size=len(wanted))]]


@dataclass(frozen=True, eq=False)
class PooledModel:
    """One model fitted to each completed table, with the tables of its kind, Cox or logistic."""

    fits: Sequence[Any]

    @property
    def patients(self) -> int:
        return self.fits[0].patients

    @property
    def events(self) -> int:
        return self.fits[0].events

    @cached_property
    def hazard_ratios(self) -> pd.DataFrame:
        return _by_rubin([fit.hazard_ratios for fit in self.fits], "hr", "log_hr")

    @cached_property
    def odds_ratios(self) -> pd.DataFrame:
        return _by_rubin([fit.odds_ratios for fit in self.fits], "odds_ratio", "log_or")

    @cached_property
    def term_tests(self) -> pd.DataFrame:
        return self._pooled(lambda fit: fit.term_tests)

    @cached_property
    def proportional_hazards(self) -> pd.DataFrame:
        return self._pooled(lambda fit: fit.proportional_hazards)

    def _pooled(self, tests_of: Callable[[CoxModel], pd.DataFrame]) -> pd.DataFrame:
        """Chi-square statistics by the rule D2 of Li, Meng, Raghunathan and Rubin."""
        tests = [tests_of(fit) for fit in self.fits]
        statistics, m = np.array([each["statistic"] for each in tests]), len(tests)
        df = np.maximum(tests[0]["df"].to_numpy(), 1)
        gain = np.maximum((1 + 1 / m) * np.sqrt(statistics).var(axis=0, ddof=1), 1e-4)
        f = np.maximum(statistics.mean(axis=0) / df - (m + 1) / (m - 1) * gain, 0) / (1 + gain)
        p_values = fdtrc(df, df ** (-3 / m) * (m - 1) * (1 + 1 / gain) ** 2, f)
        return tests[0].assign(statistic=f * df, p_value=p_values)


def _by_rubin(tables: list[pd.DataFrame], ratio: str, log: str) -> pd.DataFrame:
    logs, errors = (np.array([table[column] for table in tables]) for column in (log, "se"))
    between = (1 + 1 / len(logs)) * logs.var(axis=0, ddof=1)
    pooled = hazard_ratios(logs.mean(axis=0), np.sqrt((errors**2).mean(axis=0) + between))
    pooled[ratio], pooled[log] = pooled.pop("hr"), pooled.pop("log_hr")
    return tables[0].assign(**pooled)
