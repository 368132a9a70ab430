"""What simulated trials are called: `python -m benchmarks.validity.trials`.

Each discovery, in one trial's treated arm, is validated in ten new trials, one at a time. It
follows the quality_of_life preset, but with two quick learners at k = 2 in place of the ten.
"""

import numpy as np

from benchmarks.validity.suite import markdown
from subtype_assets.methods.follow_up import FollowUp
from subtype_assets.methods.prepare.questionnaire import score
from subtype_assets.methods.procedure import ConsensusProcedure, FeatureRule
from subtype_assets.methods.registry import make
from subtype_assets.methods.selection.verdict import judge
from subtype_assets.methods.simulate.trials import CONTROL, Truth, simulate_trial
from subtype_assets.methods.survival.logrank import permutation_logrank
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.treatment import interaction_test, treatment_verdict
from subtype_assets.methods.transfer.locked import LockedClassifier
from subtype_assets.methods.transfer.rules import RULES
from subtype_assets.methods.views import View, Views

# Each truth, and how many discoveries are simulated under it.
TRUTHS = {
    "Two subtypes, one effect in both": (Truth(treatment_hr=(0.7, 0.7)), 20),
    "A continuum of severity, one effect": (Truth(gap=0, treatment_hr=(0.7, 0.7)), 60),
    "Two subtypes, of which one benefits": (Truth(), 5),
}


def scored_trial(name, arms, truth, seed):
    """The clinical table, the scores with those of C30 first, and overall survival."""
    trial = simulate_trial(name, arms, truth, seed, incomplete=0)
    subjects = trial.subjects
    scores = score(trial.items.to_numpy(float), trial.items.columns).values
    return subjects, scores, Outcome(subjects["os_days"], subjects["os_event"], subjects["pd_l1"])


def analyse(truth, seed, trials=10, patients=700):
    """The verdict on a discovery, and that of each validation trial. Every arm has `patients`."""
    _, scores, outcome = scored_trial("discovery", {"drug": patients}, truth, seed)
    procedure = ConsensusProcedure(
        {"scales": FeatureRule(cox_p=0.05, standardise=True)},
        {name: make(name, {}) for name in ("kmeans", "hierarchical")},
        make("coassociation", {}),
        ks=[2],
        seeds=1,
        seed=seed,
    )
    follow_up = FollowUp(outcome.time, outcome.event, np.zeros(patients, int))
    found = procedure.fit(Views([View("scales", scores)]), None, follow_up)
    [view] = found.views
    structure = judge(view.scores, found.labels, None, seed, values=view.values)
    classifier = LockedClassifier.fit(scores[:, :15], found.labels, seed, RULES["pearson"])
    verdicts = [validate(classifier, f"trial {n}", truth, seed, patients) for n in range(trials)]
    return structure.verdict, verdicts


def validate(classifier, name, truth, seed, patients):
    arms = {"drug": patients, CONTROL: patients}
    subjects, scores, outcome = scored_trial(name, arms, truth, seed)
    calls = classifier.predict(scores[:, :15]).labels
    called, arms = outcome.take(calls >= 0), subjects["arm"][calls >= 0]
    interaction = interaction_test(called, arms, calls[calls >= 0], fit=fit_newton)[2]
    return treatment_verdict(interaction, permutation_logrank(outcome, calls, seed, 1000).p_value)


def trials_table():
    rows = []
    for name, (truth, runs) in TRUTHS.items():
        structures, trials = zip(*(analyse(truth, run) for run in range(runs)), strict=True)
        verdicts = [verdict for own in trials for verdict in own]
        counts = [f"{verdicts.count(v)} of {len(verdicts)}" for v in ("predictive", "prognostic")]
        rows.append([name, f"{structures.count('subtypes')} of {runs}", *counts])
    headings = ["Truth", "Discoveries called subtypes", "Trials: predictive", "Only prognostic"]
    return markdown(headings, rows)


if __name__ == "__main__":
    print(trials_table())
