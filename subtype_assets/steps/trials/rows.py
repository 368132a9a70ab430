"""What the analyses of times to events and of responses share: the plan, and their tests' rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.significance import benjamini_hochberg
from subtype_assets.methods.survival.randomisation import p_after_migration
from subtype_assets.methods.survival.treatment import has_enough_events
from subtype_assets.steps.trials.data import TrialData
from subtype_assets.steps.trials.tables import TRIAL_TESTS
from subtype_assets.store.tables import Table

_FEWEST_COMPARED, _FEWEST_EXPECTED = 10, 5


@dataclass(frozen=True)
class TrialPlan:
    """The study's `trial` block with `subgroups` filled in, its covariates and its seed."""

    subgroups: list[str]
    covariates: list[str]
    markers: list[str]
    landmark_months: list[float]
    period_months: list[float]
    rmst_months: float | None
    auc_months: list[float]
    seed: int


def row_of_test(
    data: TrialData, name: str, statistic: float, df: int, p_value: float, **others: object
) -> tuple[Table, pd.DataFrame]:
    row = {"test": name, "statistic": statistic, "df": df, "p_value": p_value}
    row |= {"patients": len(data), "events": data.column("event").sum()}
    row |= {"trials": ", ".join(data.trials), "is_randomised": data.is_randomised}
    return TRIAL_TESTS, pd.DataFrame([row | others])


def rarer_outcome(data: TrialData) -> int:
    """What limits a model: the events or, for a response, the fewer of those with and without."""
    events = int(data.column("event").sum())
    return events if "time" in data.patients else min(events, len(data) - events)


def adjusted_row(
    data: TrialData, name: str, test: tuple, term: str | None = None
) -> tuple[Table, pd.DataFrame]:
    """A secondary interaction test. With too few events to keep its size, it has no p-value."""
    is_sound = has_enough_events(rarer_outcome(data), data.column("arm"), data.column("subtype"))
    statistic, df, p_value = test if is_sound else (np.nan, test[1], np.nan)
    return row_of_test(data, name, statistic, df, p_value, term=term)


def can_compare_evaluable(data: TrialData) -> bool:
    """Whether both those with a subtype and those without are enough for a chi-square test.

    The events are those that the fewer would have at the trial's rate, not those that they had.
    """
    evaluable = data.patients["subtype"].count()
    fewer = min(evaluable, len(data) - evaluable)
    return fewer >= _FEWEST_COMPARED and fewer * rarer_outcome(data) >= _FEWEST_EXPECTED * len(data)


def interaction_row(
    data: TrialData, test: tuple, resampled: Callable[[np.ndarray], float], seed: int
) -> tuple[Table, pd.DataFrame]:
    """The test that can give the verdict. `resampled` gives its p-value for other subtypes."""
    arms, subtypes, trials = map(data.column, ("arm", "subtype", "cohort"))
    table, row = row_of_test(data, "interaction", *test)
    row["has_enough_events"] = has_enough_events(rarer_outcome(data), arms, subtypes)
    if row["p_value"][0] < ALPHA and not data.is_before_treatment:
        is_control = arms == data.control
        row["migration_p_value"] = p_after_migration(resampled, subtypes, is_control, trials, seed)
    return table, row


def subgroup_rows(forest: pd.DataFrame) -> pd.DataFrame:
    """Each row's p-value becomes that of its variable's interaction, with an FDR over those."""
    tests = forest.groupby("variable")["interaction_p"].first()
    rates = pd.Series(benjamini_hochberg(tests.to_numpy()), tests.index)
    return forest.assign(p_value=forest["interaction_p"], fdr=forest["variable"].map(rates))
