"""A gene-pair risk signature, and the one procedure that learns it."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, Texts
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.signatures.lasso import select_by_lasso
from subtype_assets.methods.signatures.pairs import indicators, screen_pairs
from subtype_assets.methods.signatures.stepwise import select_backward, select_stepwise
from subtype_assets.methods.space import deal_folds
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.prediction import BaselineHazard
from subtype_assets.methods.survival.roc import youden_cut_off

GROUP_NAMES = ("low", "high")
MAX_CANDIDATES = 200
LASSO_FOLDS = 10
BACKWARD_START = 20


@dataclass(frozen=True)
class Procedure:
    """How a signature is learned.

    The cut-off is Youden's at `youden_horizon`, or the median score without a horizon or an ROC
    there. There are never more pairs than `max_pairs`, nor than half the events.
    """

    selection: Literal["lasso", "stepwise", "backward"] = "lasso"
    min_prevalence: float = 0.2
    max_p: float = 0.05
    max_pairs: int = 20
    youden_horizon: float | None = None


@dataclass(frozen=True)
class PairSignature(Fitted):
    """The score sums the coefficients of the pairs whose first feature exceeds the second.

    With no pairs, every score is 0 and every patient is `low`.

    Attributes
    ----------
    first, second, coefficients
        The genes of each pair, and its log hazard ratio.
    cut_off
        A patient with a higher score is `high`.
    baseline
        The baseline hazard, which turns a score into predicted survival.

    Examples
    --------
    >>> from subtype_assets.methods.signatures.signature import Procedure
    >>> signature = PairSignature.fit(values, genes, outcome, Procedure(max_pairs=3), seed=1)
    >>> is_high = signature.score(values, genes) > signature.cut_off
    >>> np.array_equal(signature.predict(values, genes), is_high)
    True
    """

    first: Texts
    second: Texts
    coefficients: Floats
    cut_off: float
    baseline: BaselineHazard

    @classmethod
    def fit(
        cls, x: Floats, features: Texts, outcome: Outcome, procedure: Procedure, seed: int
    ) -> Self:
        """Filter, screen, select, fit and cut. Features with missing values are not used.

        Parameters
        ----------
        x
            Patients by genes, on any scale that keeps their order within a patient.
        features
            The name of each column of `x`.
        outcome
            The patients' follow-up, as an `Outcome`.
        procedure
            The settings of the search for pairs.
        seed
            Fixes the random draws.

        Returns
        -------
        PairSignature
            It may have no pairs.
        """
        if not len(outcome):
            raise InputError("No patient has follow-up, so no signature can be fitted.")
        names = np.asarray(features, dtype=np.str_)
        usable = np.flatnonzero(np.isfinite(x).all(axis=0))
        usable = usable[np.argsort(names[usable])]  # ties make A > B differ from not B > A
        x, names = x[:, usable], names[usable]
        first, second = _candidates(x, outcome, procedure)
        pairs = indicators(x, first, second)
        coefficients = _select(pairs, outcome, procedure, seed)
        kept = np.argsort(-np.abs(coefficients), kind="stable")[: np.count_nonzero(coefficients)]
        baseline = BaselineHazard.fit(outcome, pairs @ coefficients)
        uncut = cls(names[first[kept]], names[second[kept]], coefficients[kept], np.nan, baseline)
        return replace(uncut, cut_off=_cut_off(uncut.score(x, names), outcome, procedure))

    @property
    def features(self) -> Texts:
        """What must be measured."""
        return np.union1d(self.first, self.second)

    def score(self, x: Floats, features: Texts) -> Floats:
        """Score patients, each by their own values alone.

        Parameters
        ----------
        x
            Patients by genes, on any scale that keeps their order within a patient.
        features
            The name of each column of `x`.

        Returns
        -------
        array
            The log relative hazard; missing for a patient who lacks any of the features.
        """
        index = pd.Index(features)
        first, second = index.get_indexer(self.first), index.get_indexer(self.second)
        if (first < 0).any() or (second < 0).any():
            return np.full(len(x), np.nan)
        scores = np.zeros(len(x))
        # Pair by pair, so that rounding at the cut-off cannot depend on the other patients.
        for pair, weight in zip(indicators(x, first, second).T, self.coefficients, strict=True):
            scores += weight * pair
        return scores

    def predict(self, x: Floats, features: Texts) -> Ints:
        """Assign patients to the groups of low and high risk.

        Parameters
        ----------
        x
            Patients by genes, on any scale that keeps their order within a patient.
        features
            The name of each column of `x`.

        Returns
        -------
        array of int
            0 for `low`, 1 for `high`, which is above the cut-off, and -1 without a score.
        """
        scores = self.score(x, features)
        return np.where(np.isnan(scores), NO_LABEL, scores > self.cut_off)


def _candidates(x: Floats, outcome: Outcome, procedure: Procedure) -> tuple[Ints, Ints]:
    """The screen's best pairs, without those that repeat or mirror a better one."""
    passed = screen_pairs(x, outcome, procedure.min_prevalence, procedure.max_p)
    best = np.argsort(passed["score_p"].to_numpy(), kind="stable")[: 5 * MAX_CANDIDATES]
    first, second = passed["first"].to_numpy()[best], passed["second"].to_numpy()[best]
    pairs = indicators(x, first, second)
    patterns = pd.Index([column.tobytes() for column in (pairs != pairs[0]).T])
    distinct = np.flatnonzero(~patterns.duplicated())[:MAX_CANDIDATES]
    return first[distinct], second[distinct]


def _select(pairs: Floats, outcome: Outcome, procedure: Procedure, seed: int) -> Floats:
    most = min(procedure.max_pairs, outcome.events // 2)
    if not pairs.size or most < 1:
        return np.zeros(pairs.shape[1])
    if procedure.selection == "stepwise":
        return select_stepwise(pairs, outcome, most)
    if procedure.selection == "backward":
        start = min(max(most, BACKWARD_START), outcome.events // 2)
        return select_backward(pairs, outcome, start, most, procedure.max_p)
    folds = deal_folds(outcome.event.astype(int), LASSO_FOLDS, generator(seed, "lasso"))
    return select_by_lasso(pairs, outcome, folds, most)


def _cut_off(scores: Floats, outcome: Outcome, procedure: Procedure) -> float:
    if procedure.youden_horizon is not None:
        best = youden_cut_off(outcome, scores, procedure.youden_horizon)
        if best < scores.max():
            return best
    # If most patients share the top score, the median itself would leave nobody above it.
    lower = scores[scores < scores.max()]
    return float(min(np.median(scores), lower.max() if len(lower) else np.inf))
