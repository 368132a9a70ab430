"""The headline p-value when outcomes are pure noise, through the procedure that studies use."""

import numpy as np

from benchmarks.validity.suite import markdown
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.follow_up import FollowUp
from subtype_assets.methods.procedure import ConsensusProcedure, FeatureRule
from subtype_assets.methods.registry import make
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.survival.logrank import permutation_logrank
from subtype_assets.methods.transfer.held_out import Refit, split_patients
from subtype_assets.methods.transfer.rules import EuclideanCentroid
from subtype_assets.methods.views import Views

ANALYSES = {
    "blind": "100 most variable features",
    "cross_validated": "100 best by Cox score, tested in the held-out half",
    "apparent": "100 best by Cox score, tested in the same patients (the papers' way)",
}


def noise_p_values(run, patients=200, features=2000):
    """Each analysis's p-value for one simulated cohort, in which 60% have an event."""
    rng = generator(run, "noise outcomes")
    views = Views.of({"noise": rng.normal(size=(patients, features)).astype(np.float32)})
    event, censoring = rng.exponential(1, patients), rng.exponential(1.5, patients)
    follow_up = FollowUp(np.minimum(event, censoring), event < censoring, np.zeros(patients, int))

    def procedure(rule):
        learners = {name: make(name, {}) for name in ("kmeans", "hierarchical")}
        return ConsensusProcedure(
            {"noise": rule}, learners, make("vote", {}), [2, 3, 4], seeds=1, seed=run
        )

    guided = procedure(FeatureRule(cox_top=100))
    is_held_out = split_patients(patients, run)
    training = np.flatnonzero(~is_held_out)
    refit = Refit.fit(
        guided, views, None, follow_up, training, lambda _, learned: learned, EuclideanCentroid
    )
    labels = {
        "blind": procedure(FeatureRule(most_variable=100)).fit(views).labels,
        "cross_validated": np.where(is_held_out, refit.predict(views), -1),
        "apparent": guided.fit(views, None, follow_up).labels,
    }
    return {
        name: permutation_logrank(follow_up.take(own >= 0).outcome, own[own >= 0], run).p_value
        for name, own in labels.items()
    }


def rejections(runs, **size):
    found = [noise_p_values(run, **size) for run in range(runs)]
    return {name: sum(p_values[name] < ALPHA for p_values in found) for name in ANALYSES}


def outcomes_table(runs):
    rows = [[ANALYSES[name], f"`{name}`", f"{n} of {runs}"] for name, n in rejections(runs).items()]
    return markdown(["Features", "Evidence", "p < 0.05"], rows)
