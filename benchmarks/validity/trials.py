"""What simulated trials are called: `python -m benchmarks.validity.trials [--runs N]`.

Each run discovers in one trial's treated arm and validates in a second trial. It follows the
quality_of_life preset, but with two quick learners at k = 2 in place of the ten.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.validity.suite import markdown
from subtype_assets.methods.follow_up import FollowUp
from subtype_assets.methods.prepare.questionnaire import score
from subtype_assets.methods.procedure import FeatureRule, NoFeatureSelected, Procedure
from subtype_assets.methods.registry import make
from subtype_assets.methods.selection.verdict import judge
from subtype_assets.methods.simulate.trials import CONTROL, Truth, simulate_trial
from subtype_assets.methods.survival.logrank import permutation_logrank
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.treatment import treatment_effects, treatment_verdict
from subtype_assets.methods.transfer.locked import LockedClassifier
from subtype_assets.methods.transfer.rules import RULES
from subtype_assets.methods.views import View, Views

TRUTHS = {
    "Two subtypes, of which one benefits": Truth(),
    "Two subtypes, one effect in both": Truth(treatment_hr=(0.7, 0.7)),
    "A continuum of severity, one effect": Truth(gap=0, treatment_hr=(0.7, 0.7)),
}


def scored_trial(name, arms, truth, seed):
    """The clinical table, the scores with those of C30 first, and overall survival."""
    trial = simulate_trial(name, arms, truth, seed, incomplete=0)
    subjects = trial.subjects
    scores = score(trial.items.to_numpy(float), trial.items.columns).values
    return subjects, scores, Outcome(subjects["os_days"], subjects["os_event"], subjects["pd_l1"])


def analyse(truth, seed, patients=700):
    """The two verdicts of one study, whose arms each have this many patients."""
    _, scores, outcome = scored_trial("discovery", {"drug": patients}, truth, seed)
    procedure = Procedure(
        {"scales": FeatureRule(cox_p=0.05, standardise=True)},
        {name: make(name, {}) for name in ("kmeans", "hierarchical")},
        make("coassociation", {}),
        ks=[2],
        seeds=1,
        seed=seed,
    )
    follow_up = FollowUp(outcome.time, outcome.event, np.zeros(patients, int))
    try:
        found = procedure.fit(Views([View("scales", scores)]), None, follow_up)
    except NoFeatureSelected:
        return {"structure": "no_evidence", "treatment": "no_evidence"}
    [view] = found.views
    structure = judge(view.scores, found.labels, None, seed, values=view.values)
    classifier = LockedClassifier.fit(scores[:, :15], found.labels, seed, RULES["pearson"])

    arms = {"drug": patients, CONTROL: patients}
    subjects, scores, outcome = scored_trial("validation", arms, truth, seed)
    calls = classifier.predict(scores[:, :15]).labels
    interaction = treatment_effects(outcome, subjects["arm"], calls, CONTROL).interaction_p
    prognosis = permutation_logrank(outcome, calls, seed, 1000).p_value
    return {"structure": structure.verdict, "treatment": treatment_verdict(interaction, prognosis)}


def trials_table(runs):
    rows = []
    for name, truth in TRUTHS.items():
        found = pd.DataFrame(analyse(truth, run) for run in range(runs))
        counts = [
            (found["structure"] == "subtypes").sum(),
            *((found["treatment"] == verdict).sum() for verdict in ("predictive", "prognostic")),
        ]
        rows.append([name, *(f"{count} of {runs}" for count in counts)])
    return markdown(["Truth", "Called subtypes", "Predictive", "Only prognostic"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.validity.trials")
    parser.add_argument("--runs", type=int, default=200, help="simulated studies for each truth")
    print(trials_table(parser.parse_args().runs))
