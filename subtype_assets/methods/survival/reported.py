"""The Cox fit behind a printed hazard ratio, by lifelines."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.survival.newton import CoxFit, fit_newton
from subtype_assets.methods.survival.outcome import Outcome


def fit_reported(x: Floats, outcome: Outcome) -> CoxFit:
    """As `fit_newton`, with lifelines' coefficients, covariance and likelihood.

    lifelines stops at a collinear column, and gives a level without events a finite ratio. So the
    kernel first says which columns can be estimated, and in which strata. Its estimate is where
    lifelines starts, which then steps until its own score vanishes.
    """
    fit = fit_newton(x, outcome)
    if not (free := fit.is_free).any():
        return fit
    own, scale = fit.outcome, fit.scale[free]
    # Each stratum costs lifelines milliseconds, and these add nothing to the likelihood.
    is_used = ((np.bincount(own.strata, own.event) > 0) & (np.bincount(own.strata) > 1))[own.strata]
    own, columns = own.take(is_used), x[is_used][:, free] / scale
    # Shifted, since lifelines wants every entry before its time, and a time can be 0.
    entry = {"entry": np.where(own.entry > 0, own.entry + 1, 0)} if own.is_delayed else {}
    strata = {"stratum": own.strata} if own.strata.any() else {}
    frame = pd.DataFrame(columns).add_prefix("x")
    frame = frame.assign(time=own.time + own.is_delayed, event=own.event, **entry, **strata)
    with warnings.catch_warnings(action="ignore"):  # its guesses at what the kernel has ruled out
        model = CoxPHFitter(strata=list(strata) or None).fit(
            frame,
            "time",
            "event",
            entry_col="entry" if entry else None,
            initial_point=fit.coefficients[free] * scale * columns.std(axis=0, ddof=1),
            fit_options={"precision": 1e-12, "r_precision": 0, "max_steps": 50},
        )
    coefficients, covariance = np.zeros(len(free)), np.zeros((len(free), len(free)))
    coefficients[free] = model.params_.to_numpy() / scale
    covariance[np.ix_(free, free)] = model.variance_matrix_.to_numpy() / np.outer(scale, scale)
    height = float(model.log_likelihood_)
    return replace(fit, coefficients=coefficients, covariance=covariance, log_likelihood=height)
