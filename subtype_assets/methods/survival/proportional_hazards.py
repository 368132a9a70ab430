"""The exact score test of proportional hazards, as `cox.zph` in R's survival 3."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from subtype_assets.methods.survival.inference import score_test
from subtype_assets.methods.survival.kaplan_meier import Curve
from subtype_assets.methods.survival.newton import CoxFit
from subtype_assets.methods.survival.risk_sets import RiskSets
from subtype_assets.methods.survival.terms import Term, design


def proportional_hazards(terms: Sequence[Term], fit: CoxFit) -> pd.DataFrame:
    """Test whether each term's effect changes with 1 - S(t), S being the pooled Kaplan-Meier.

    One row per term, then the test of all terms together, whose `term` is missing.
    """
    outcome = fit.outcome
    sets = RiskSets.of(outcome)
    x = design(terms, len(outcome))[sets.order][:, fit.is_free]
    x = x - x.sum(axis=0) / max(len(x), 1)
    risk = x @ fit.coefficients[fit.is_free]
    x /= fit.scale[fit.is_free]
    clock = 1 - Curve.of(outcome).before(outcome.time[sets.order][sets.events])
    information = sets.derivatives(x, risk)[1]
    score, cross = sets.derivatives(x, risk, clock)
    variance = sets.derivatives(x, risk, clock**2)[1] - cross @ np.linalg.pinv(information) @ cross
    owner = np.repeat(np.arange(len(terms)), [len(term.levels) for term in terms])[fit.is_free]
    rows: list[tuple] = []
    for position, term in enumerate(terms):
        own = owner == position
        rows.append((term.name, *score_test(score[own], variance[np.ix_(own, own)])))
    rows.append((None, *score_test(score, variance)))
    return pd.DataFrame(rows, columns=["term", "statistic", "df", "p_value"])
