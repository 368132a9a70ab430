"""Which covariates a subtype's hazard ratios are adjusted for, and why the others are not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Bools, one_hot
from subtype_assets.methods.survival.cox import CoxModel, fit_cox, term_tests
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.terms import (
    Term,
    complete_cases,
    design,
    encode_table,
    is_factor,
    is_known,
)

Rule = Literal["joint", "univariable", "prespecified"]

MAX_LEVELS = 30
ALPHA = 0.05


@dataclass(frozen=True, eq=False)
class ScreenedModel:
    """The model with every usable covariate, and the one with those that the rule kept.

    Both are fitted to the same patients. `decisions` has one row per candidate: covariate,
    is_kept, p_value (the rule's likelihood-ratio test) and reason (missing if kept).
    """

    full: CoxModel
    final: CoxModel
    decisions: pd.DataFrame


def screen_covariates(
    outcome: Outcome,
    table: pd.DataFrame,
    keep: Sequence[str],
    rule: Rule = "joint",
    references: Mapping[str, object] | None = None,
) -> ScreenedModel:
    """Fit the columns in `keep` with those of the others that pass the rule.

    `joint` keeps a covariate with p < 0.05 in the full model, `univariable` one with p < 0.05 on
    its own, and `prespecified` every usable one.
    """
    reasons = unusable_covariates(outcome, table, keep)
    usable = table.drop(columns=list(reasons))
    full = fit_cox(outcome, usable, references)
    outcome, usable = outcome.take(full.is_used), usable[full.is_used]
    tests = _tests_alone(outcome, usable) if rule == "univariable" else full.term_tests["p_value"]
    p_values = dict(zip(usable, tests, strict=True))
    if rule != "prespecified":
        weak = [name for name in usable if name not in keep and not p_values[name] < ALPHA]
        reasons |= dict.fromkeys(weak, "not significant")
    kept = [name for name in usable if name not in reasons]
    final = full
    if len(kept) < usable.shape[1]:
        final = replace(fit_cox(outcome, usable[kept], references), is_used=full.is_used)
    rows = [
        (name, name in kept, p_values.get(name, np.nan), reasons.get(name))
        for name in table
        if name not in keep
    ]
    decisions = pd.DataFrame(rows, columns=["covariate", "is_kept", "p_value", "reason"])
    return ScreenedModel(full, final, decisions)


def unusable_covariates(
    outcome: Outcome, table: pd.DataFrame, keep: Sequence[str]
) -> dict[str, str]:
    """The reason for each column outside `keep` that cannot enter the model."""
    eligible = complete_cases(table[list(keep)])
    outcome, table = outcome.take(eligible), table[eligible]
    candidates = [name for name in table if name not in keep]
    reasons = {name: why for name in candidates if (why := _fault(table[name]))}
    known = is_known(table.drop(columns=list(reasons)))
    while known.all(axis=1).sum() < len(known) / 2:
        sparsest = known.sum().idxmin()
        reasons[sparsest] = "leaves most patients incomplete"
        known = known.drop(columns=sparsest)
    complete: Bools = known.all(axis=1).to_numpy()
    outcome = outcome.take(complete)
    terms = encode_table(table.loc[complete, known.columns], outcome.event)
    return reasons | _redundant(terms, keep, outcome)


def _fault(values: pd.Series) -> str | None:
    if values.count() < len(values) / 2:
        return "missing for most patients"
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


def _tests_alone(outcome: Outcome, table: pd.DataFrame) -> list[float]:
    return [
        term_tests([term], outcome, fit_newton(term.columns, outcome))["p_value"].iloc[0]
        for term in encode_table(table, outcome.event).values()
    ]
