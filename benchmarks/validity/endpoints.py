"""Tests of responses, competing events and delayed entry, where the groups do not differ."""

import numpy as np
import pandas as pd

from benchmarks.validity.suite import markdown
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.survival.comparison import GroupTest
from subtype_assets.methods.survival.covariates import adjust
from subtype_assets.methods.survival.cox import fit_cox
from subtype_assets.methods.survival.logrank import permutation_trend
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.response import at_one_time

PATIENTS = 200


def _groups(rng):
    return rng.choice(3, PATIENTS, p=[0.55, 0.3, 0.15])


def _headline(outcome, groups, is_response=False):
    return GroupTest.suiting(outcome, is_response).p_value(outcome, groups, 1)


def response(rng):
    groups = _groups(rng)
    cohort = rng.random(PATIENTS) < np.array([0.2, 0.5, 0.8])[groups]
    responded = rng.random(PATIENTS) < np.where(cohort, 0.4, 0.1)
    return _headline(at_one_time(responded, cohort), groups, is_response=True)


def _confounded(rng, missing):
    groups = _groups(rng)
    stage = groups + rng.normal(size=PATIENTS)
    responded = rng.random(PATIENTS) < 1 / (1 + np.exp(0.8 * stage))
    stage[rng.random(PATIENTS) < missing] = np.nan
    table = pd.DataFrame({"subtype": groups.astype(str), "stage": stage})
    model = adjust(at_one_time(responded), table, ["subtype"], is_response=True).adjusted
    return model.term_tests["p_value"][0]


def _censored(rng, groups, time, is_event):
    loss = rng.exponential(np.array([60, 25, 40])[groups])
    is_seen = time <= loss
    return Outcome(np.minimum(time, loss), is_event & is_seen, competing=~is_event & is_seen)


def incidence(rng):
    """Four in ten have the event, at the same times in each group. The others die at own rates."""
    groups, is_event = _groups(rng), rng.random(PATIENTS) < 0.4
    time = rng.exponential(np.where(is_event, 20, np.array([60, 5, 20])[groups]))
    return _headline(_censored(rng, groups, time, is_event), groups)


def cause_specific(rng):
    groups = _groups(rng)
    event, death = rng.exponential(30, PATIENTS), rng.exponential(np.array([90, 20, 40])[groups])
    outcome = _censored(rng, groups, np.minimum(event, death), event < death)
    return fit_cox(outcome, pd.DataFrame({"subtype": groups.astype(str)})).term_tests["p_value"][0]


def _sampled_late(rng, is_known=True):
    groups = np.r_[_groups(rng), _groups(rng)[: PATIENTS // 4]]
    time = rng.exponential(30, len(groups))
    entry = rng.uniform(0, np.array([0, 36, 12])[groups])
    groups, time, entry = (values[time > entry] for values in (groups, time, entry))
    end = entry + rng.uniform(24, 72, len(time))
    return Outcome(np.minimum(time, end), time <= end, entry=entry * is_known), groups


def trend(rng):
    outcome, groups = _sampled_late(rng)
    return permutation_trend(outcome, rng.normal(size=len(groups)) - groups, 1).p_value


def _marker_of_month_six(rng, landmark):
    """Only those who live to month 6 can show the marker."""
    time = rng.exponential(20, PATIENTS)
    groups = ((time > 6) & (rng.random(PATIENTS) < 0.4)).astype(int)
    outcome = Outcome(time.clip(landmark, 48) - landmark, time < 48).take(time > landmark)
    return _headline(outcome, groups[time > landmark])


NULLS = {
    "Response: only the cohorts differ": response,
    "Response, adjusted: only a covariate matters": lambda rng: _confounded(rng, 0),
    "Response, adjusted: that covariate is 30% missing": lambda rng: _confounded(rng, 0.3),
    "Gray's test: only competing events and censoring differ": incidence,
    "Cause-specific Cox model: only they differ": cause_specific,
    "Delayed entry: only the time of sampling differs": lambda rng: _headline(*_sampled_late(rng)),
    "Delayed entry: a score follows only the time of sampling": trend,
    "Landmark: a marker of month 6 is noise": lambda rng: _marker_of_month_six(rng, 6),
}
UNDECLARED = {
    "The same entry, undeclared": lambda rng: _headline(*_sampled_late(rng, is_known=False)),
    "The same marker, with no landmark": lambda rng: _marker_of_month_six(rng, 0),
}


def rejections(name, runs):
    simulate = (NULLS | UNDECLARED)[name]
    return sum(simulate(generator(run, name)) < ALPHA for run in range(runs))


def endpoints_table(runs):
    rows = [[name, f"{rejections(name, runs)} of {runs}"] for name in NULLS | UNDECLARED]
    return markdown(["Test, and what differs", "p < 0.05"], rows)
