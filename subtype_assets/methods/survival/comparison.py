"""Which test answers whether groups differ. The kind of endpoint settles it, never a p-value."""

from dataclasses import dataclass
from typing import Self

import pandas as pd
from numpy.typing import ArrayLike

from subtype_assets.methods.survival.gray import gray_test
from subtype_assets.methods.survival.logrank import LogRank, logrank, permutation_logrank
from subtype_assets.methods.survival.outcome import Outcome

# Of those that an analysis has, the first gives its answer.
DECIDING = ("cmh_permutation", "cmh", "gray", "logrank_permutation", "logrank")
# A covariate that is left out for one of these reasons would add nothing to the model.
IMPLIED = ("constant", "constant within strata", "collinear with other covariates")


@dataclass(frozen=True)
class GroupTest:
    """`family` is cmh, gray or logrank. One that `is_permuted` takes its p-value from shuffles."""

    family: str
    is_permuted: bool

    @classmethod
    def suiting(cls, outcome: Outcome, is_response: bool = False) -> Self:
        """Under delayed entry patients are not exchangeable, and Gray's test is not defined."""
        if is_response:
            return cls("cmh", True)
        if outcome.has_competing and not outcome.is_delayed:
            return cls("gray", False)
        return cls("logrank", not outcome.is_delayed)

    @property
    def name(self) -> str:
        return self.family + "_permutation" * self.is_permuted

    def chi_square(self, outcome: Outcome, groups: ArrayLike) -> LogRank:
        return (gray_test if self.family == "gray" else logrank)(outcome, groups)

    def p_value(self, outcome: Outcome, groups: ArrayLike, seed: int) -> float:
        if self.is_permuted:
            return permutation_logrank(outcome, groups, seed).p_value
        return self.chi_square(outcome, groups).p_value


def deciding(tests: pd.DataFrame) -> pd.DataFrame:
    """Of rows of `survival_tests`, the one that gives each analysis its answer, in their order."""
    if not len(tests):
        return tests
    ranks = tests["test"].map({name: rank for rank, name in enumerate(DECIDING)}).astype(float)
    analyses = [tests[name] for name in ("cohort", "endpoint", "evidence")]
    return tests[ranks == ranks.groupby(analyses).transform("min")]
