"""Which covariates a subtype's ratios are adjusted for, and the models with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Bools, one_hot
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.survival.cox import CoxModel, fit_cox
from subtype_assets.methods.survival.imputation import PooledModel, impute
from subtype_assets.methods.survival.logistic import LogisticModel, fit_logistic
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.reported import fit_reported
from subtype_assets.methods.survival.terms import (
    Term,
    complete_cases,
    design,
    encode_table,
    is_factor,
    is_known,
)

MAX_LEVELS = 30
MOST_INCOMPLETE = 0.05  # of the patients; with more, missing values are imputed
_LEAST_KNOWN = 10


Model = CoxModel | LogisticModel | PooledModel


@dataclass(frozen=True, eq=False)
class Adjustment:
    """The model with every covariate, and the one with those that are significant in it.

    Both are fitted to the same patients. Only `adjusted` supports a claim: two measures of one
    confounder are each insignificant beside the other, so that `screened` holds neither.

    Attributes
    ----------
    decisions
        One row per covariate: is_kept in `adjusted` or else the reason, its p_value there,
        passes_screen, its missing values, and is_imputed.
    """

    adjusted: Model
    screened: Model
    decisions: pd.DataFrame


def adjust(
    outcome: Outcome,
    table: pd.DataFrame,
    keep: Sequence[str],
    references: Mapping[str, object] | None = None,
    seed: int = 1,
    is_response: bool = False,
) -> Adjustment:
    """Fit the columns in `keep`, which are complete, with all others that a model can hold.

    The model is Cox's, or logistic if the events are responses.
    """
    known, covariates = is_known(table), [name for name in table if name not in keep]
    faults = {name: _fault(table[name][known[name]], _LEAST_KNOWN) for name in covariates}
    reasons = {name: why for name, why in faults.items() if why}
    usable = table.drop(columns=list(reasons))
    is_complete = complete_cases(usable)
    is_imputed = np.count_nonzero(~is_complete) > MOST_INCOMPLETE * len(usable)
    if is_imputed:
        copies = impute(outcome, usable, seed)
    else:
        outcome, copies = outcome.take(is_complete), [usable[is_complete]]
    terms = encode_table(copies[0], outcome.event, references)
    reasons |= _redundant({n: term for n, term in terms.items() if n not in keep}, [], outcome)
    shared = {name: term.reference for name, term in terms.items()}

    fitter = fit_newton if is_imputed else fit_reported

    def fit(names: list[str]) -> Model:
        fits = [
            fit_logistic(outcome.event, copy[names], outcome.strata, shared)
            if is_response
            else fit_cox(outcome, copy[names], shared, fitter=fitter)
            for copy in copies
        ]
        return PooledModel(fits) if is_imputed else fits[0]

    held = [name for name in usable if name not in reasons]
    adjusted = fit(held)
    p_values = dict(zip(held, adjusted.term_tests["p_value"], strict=True))
    passed = [name for name in held if name in keep or p_values[name] < ALPHA]
    decisions = pd.DataFrame(
        {
            "covariate": covariates,
            "is_kept": [name in held for name in covariates],
            "reason": [reasons.get(name) for name in covariates],
            "p_value": [p_values.get(name, np.nan) for name in covariates],
            "passes_screen": [name in passed for name in covariates],
            "missing": (~known[covariates]).sum().to_numpy(),
            "is_imputed": [is_imputed and n in held and not known[n].all() for n in covariates],
        }
    )
    return Adjustment(adjusted, adjusted if passed == held else fit(passed), decisions)


def unusable_covariates(
    outcome: Outcome, table: pd.DataFrame, keep: Sequence[str]
) -> dict[str, str]:
    """The reason for each column outside `keep` that cannot enter a model of complete cases."""
    eligible = complete_cases(table[list(keep)])
    outcome, table = outcome.take(eligible), table[eligible]
    candidates = [name for name in table if name not in keep]
    reasons = {name: why for name in candidates if (why := _fault(table[name], len(table) / 2))}
    known = is_known(table.drop(columns=list(reasons)))
    while known.all(axis=1).sum() < len(known) / 2:
        sparsest = known.sum().idxmin()
        reasons[sparsest] = "leaves most patients incomplete"
        known = known.drop(columns=sparsest)
    complete: Bools = known.all(axis=1).to_numpy()
    outcome = outcome.take(complete)
    terms = encode_table(table.loc[complete, known.columns], outcome.event)
    return reasons | _redundant(terms, keep, outcome)


def _fault(values: pd.Series, least: float) -> str | None:
    if values.count() < least:
        return "known for too few patients"
    if values.nunique() < 2:
        return "constant"
    if is_factor(values) and values.nunique() > MAX_LEVELS:
        return f"more than {MAX_LEVELS} levels"
    return None


def _redundant(terms: dict[str, Term], keep: Sequence[str], outcome: Outcome) -> dict[str, str]:
    """Terms that add nothing to those before them, or that would hide a kept term's effect."""
    strata = one_hot(outcome.strata, int(outcome.strata.max(initial=0)) + 1)

    def rank(*chosen: Term) -> int:
        x = design(chosen, len(outcome))
        x = x / np.maximum(np.abs(x).max(axis=0, initial=0), 1e-300)
        x -= strata @ (strata.T @ x / np.maximum(strata.sum(axis=0), 1)[:, None])
        return int(np.count_nonzero(np.linalg.svd(x, compute_uv=False) > 1e-8))

    fixed = [terms[name] for name in keep]
    accepted: list[Term] = []
    reasons = {}
    for name, term in terms.items():
        if name in keep:
            continue
        together = rank(*accepted, term)
        if not rank(term):
            reasons[name] = "constant within strata" if strata.shape[1] > 1 else "constant"
        elif together == rank(*accepted):
            reasons[name] = "collinear with other covariates"
        elif rank(*fixed, *accepted, term) < rank(*fixed) + together:
            reasons[name] = f"collinear with {', '.join(keep)}"
        else:
            accepted.append(term)
    return reasons
