"""How often each test of a trial's analysis rejects in simulated trials where it should not.

Each case takes a random generator, and gives a p-value. Cox models are fitted by the kernel.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.validity.claims import follow, is_predictive
from benchmarks.validity.suite import markdown
from subtype_assets.ingest.visits import AT_BASELINE
from subtype_assets.methods.quality_of_life import (
    from_baseline,
    mean_changes,
    time_to_deterioration,
)
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.survival import treatment
from subtype_assets.methods.survival.adjustment import marker_by_arm, with_missing_indicators
from subtype_assets.methods.survival.benefit import response_interaction
from subtype_assets.methods.survival.logrank import logrank
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.restricted import restricted_interaction

interaction_test = partial(treatment.interaction_test, fit=fit_newton)


def randomised(rng, n, k=3):
    return rng.integers(2, size=n), rng.integers(k, size=n)


def adjusted(rng, n=600):
    arms, groups = randomised(rng, n)
    burden = rng.normal(size=n) + groups
    outcome = follow(rng, 0.03 * np.exp(0.4 * burden) * 0.7**arms)
    known = pd.DataFrame({"burden": pd.Series(burden).mask(rng.random(n) < 0.2)})
    return interaction_test(outcome, arms, groups, None, with_missing_indicators(known))[2]


def beyond_marker(rng, is_numeric, n=800):
    """The drug helps only above a marker's 60th centile, and the subtypes follow the marker."""
    arms, level = rng.integers(2, size=n), rng.normal(size=n)
    groups, is_high = (level + rng.normal(size=n) > 0).astype(int), level > 0.253
    outcome = follow(rng, 0.04 * 1.5**groups * 0.4 ** (arms * is_high))
    strata, slopes = marker_by_arm(pd.Series(np.exp(level) if is_numeric else is_high), arms)
    return interaction_test(outcome.stratified_by(strata), arms, groups, None, slopes)[2]


def restricted(rng, effect, prognosis, k, n=600):
    arms, groups = randomised(rng, n, k)
    hazard = 0.05 * prognosis**groups
    early, late = (hazard * ratio**arms for ratio in effect)
    return restricted_interaction(follow(rng, early, end=36, later=late), arms, groups, 18)[2]


def evaluable(rng, is_interaction, n=600):
    arms, is_evaluable = rng.integers(2, size=n), rng.random(n) < 0.75
    outcome = follow(rng, 0.04 * 0.7**arms * (2 if is_interaction else 1) ** is_evaluable)
    if is_interaction:
        return interaction_test(outcome, arms, is_evaluable)[2]
    return logrank(outcome.stratified_by(arms), is_evaluable).p_value


def response(rng, has_marker=False, n=600):
    (arms, groups), strata = randomised(rng, n), rng.integers(4, size=n)
    is_high = rng.random(n) < 0.2 + 0.3 * groups
    odds = -1.8 + 0.4 * groups + 0.2 * strata + (1.5 * is_high if has_marker else 0.8) * arms
    cells = pd.DataFrame({"marker": marker_by_arm(pd.Series(is_high), arms)[0].astype(str)})
    responded = rng.random(n) < expit(odds)
    covariates = cells if has_marker else None
    return response_interaction(responded, arms, groups, 0 * arms, strata, covariates)[2]


def competing(rng, n=800):
    """Only the competing event has an interaction."""
    arms, groups = randomised(rng, n, 2)
    own, rival = (
        follow(rng, 0.03 * 2**groups * 0.7**arms),
        rng.exponential(40 / 3 ** (arms * groups)),
    )
    is_rival = rival < own.time
    outcome = Outcome(np.minimum(own.time, rival), own.event & ~is_rival, competing=is_rival)
    return interaction_test(outcome, arms, groups)[2]


def delayed(rng, n=1000):
    """The treated of one subtype enter late."""
    arms, groups = randomised(rng, n, 2)
    own, entry = follow(rng, 0.04 * 2**groups * 0.7**arms), rng.uniform(0, 2 + 12 * arms * groups)
    seen = entry < own.time
    outcome = Outcome(own.time[seen], own.event[seen], entry=entry[seen])
    return interaction_test(outcome, arms[seen], groups[seen])[2]


def questionnaires(rng, n=400):
    """Global health in its steps of 8.3 points, at six visits, with the worse off leaving early.

    The subtypes differ in level and in decline. The drug does nothing.
    """
    arms, groups = randomised(rng, n, 2)
    level, visits = rng.normal(70 - 20 * groups, 12), np.arange(6)
    felt = level[:, None] - np.outer(1 + groups, visits) + rng.normal(0, 8, (n, 6))
    stays = np.cumprod(np.roll(rng.random((n, 6)) < 0.75 + felt / 500, 1, 1) | (visits == 0), 1)
    patient, visit = np.nonzero(stays)
    scores = pd.DataFrame({"patient": patient, "visit": visit, "time_days": 42.0 * visit})
    score = (felt[patient, visit] * 0.12).round().clip(0, 12) / 0.12
    return scores.assign(is_baseline=visit == 0, score=score, arm=arms[patient]), arms, groups


def change(rng):
    return mean_changes(from_baseline(questionnaires(rng)[0]).query("visit == 3"), 0)[1][-1]


def deterioration(rng):
    scores, arms, groups = questionnaires(rng)
    times = time_to_deterioration(scores, "QL2", 10)
    return interaction_test(Outcome(times["time"], times["event"]), arms, groups)[2]


CASES = {
    "Interaction, adjusted: one effect, and a covariate that is 20% missing": adjusted,
    "Interaction beyond a marker: only its two levels predict": partial(
        beyond_marker, is_numeric=False
    ),
    "Interaction beyond a marker: only a threshold in its values predicts": partial(
        beyond_marker, is_numeric=True
    ),
    "Interaction in restricted means: one delayed effect, three like subtypes": partial(
        restricted, effect=(1.5, 0.45), prognosis=1, k=3
    ),
    "Interaction in restricted means: no effect, eight unlike subtypes": partial(
        restricted, effect=(1, 1), prognosis=1.2, k=8
    ),
    "Interaction for a response: one odds ratio, four strata": response,
    "Interaction for a response, beyond a marker: only that predicts": partial(
        response, has_marker=True
    ),
    "Interaction, cause-specific: only the competing event has one": competing,
    "Interaction under delayed entry: one arm of one subtype enters late": delayed,
    "Evaluable against not: they are drawn at random": partial(evaluable, is_interaction=False),
    "Treatment by being evaluable: only prognosis differs": partial(evaluable, is_interaction=True),
    "Change from baseline between arms: no effect, and the worse off leave": change,
    "Interaction for time to deterioration: the same trials": deterioration,
}


def rejections(name, runs):
    return sum(CASES[name](generator(run, name)) < 0.05 for run in range(runs))


def true_interaction(rng, notes, n=800):
    """The drug has a hazard ratio of 0.6 in the frail 30%, and none in the others."""
    arms, groups = rng.integers(2, size=n), (rng.random(n) < 0.3).astype(int)
    outcome = follow(rng, 0.04 * 3.0**groups * 0.6 ** (arms * groups), end=48)
    return is_predictive(outcome, arms, groups, notes)


def arms_table(runs):
    rows = [[name, f"{rejections(name, runs)} of {runs}"] for name in CASES]
    return markdown(["Test, and why it should not reject", "Rejected in"], rows)


def timing_table(runs):
    """What it costs not to say that a view was measured before treatment."""
    rows = []
    for name, notes in (("Known or declared", (AT_BASELINE,)), ("Unknown", ())):
        found = sum(true_interaction(generator(run, "timing"), notes) for run in range(runs))
        rows.append([name, f"{found} of {runs}"])
    return markdown(["Timing of the view", "Called predictive"], rows)
