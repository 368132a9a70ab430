"""The exact score test of proportional hazards, as `cox.zph` in R's survival 3.

lifelines has only the approximate test of earlier versions.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from subtype_assets.methods.survival.inference import score_test
from subtype_assets.methods.survival.kaplan_meier import Curve
from subtype_assets.methods.survival.likelihood import Likelihood
from subtype_assets.methods.survival.newton import CoxFit
from subtype_assets.methods.survival.terms import Term, owners


def proportional_hazards(terms: Sequence[Term], fit: CoxFit) -> list[tuple[float, int, float]]:
    """Test whether each term's effect changes with 1 - S(t), S being the pooled Kaplan-Meier.

    The statistic, degrees of freedom and p-value of each term, then of all terms together.
    """
    outcome, sets, x, free = fit.outcome, fit.sets, fit.columns, fit.is_free
    likelihood = Likelihood(sets, (fit.coefficients * fit.scale)[free] @ x)
    clock = 1 - Curve.of(outcome.cause_specific()).before(outcome.time[sets.order[sets.events]])
    score, cross = likelihood.derivatives(x, clock)
    covariance = (fit.covariance * (fit.scale[:, None] * fit.scale))[free][:, free]
    variance = likelihood.derivatives(x, clock**2)[1] - cross @ covariance @ cross
    bounds = owners(terms)[free].searchsorted(np.arange(len(terms) + 1)).tolist()
    parts = [*(slice(*ends) for ends in pairwise(bounds)), slice(None)]
    return [score_test(score[own], variance[own, own]) for own in parts]
