"""How often a sentence is printed in simulated studies where it is false.

Each case takes a random generator, and says whether the claim was made.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.validity.suite import markdown
from subtype_assets.ingest.cohort import read_samples
from subtype_assets.ingest.samples import choose_samples
from subtype_assets.ingest.sources import Rows
from subtype_assets.ingest.visits import AT_BASELINE, LATER_VISIT, settle_visit
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.selection.power import detectable_by_dip, detectable_by_trough
from subtype_assets.methods.selection.verdict import judge
from subtype_assets.methods.signatures.validation import performance
from subtype_assets.methods.survival.covariates import adjust
from subtype_assets.methods.survival.kaplan_meier import survival_summary
from subtype_assets.methods.survival.logrank import logrank, pairwise_logrank, permutation_logrank
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.randomisation import judge_design, p_after_migration
from subtype_assets.methods.survival.standardised import standardised_curves
from subtype_assets.methods.survival.treatment import interaction_test
from subtype_assets.methods.transfer.order import OutcomeDifferences, replicate
from subtype_assets.methods.tree.growth import grow
from subtype_assets.methods.views import View, Views
from subtype_assets.report.findings.structure import gaps_between, mutually_apart
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.cohort_blocks import ViewSpec
from subtype_assets.steps.profiles.clustered import clustered


def follow(rng, hazard, strata=None, end=60, later=None):
    """Exponential times, whose hazard becomes `later` after four months."""
    due, censored = rng.exponential(size=len(hazard)), rng.uniform(end / 3, end, len(hazard))
    later = hazard if later is None else later
    time = np.where(due < 4 * hazard, due / hazard, 4 + (due - 4 * hazard) / later)
    return Outcome(np.minimum(time, censored), time <= censored, strata)


def differs(outcome, groups):
    return permutation_logrank(outcome, groups, 1, 1000).p_value < ALPHA


def remains(outcome, groups, covariates):
    table = pd.DataFrame({"subtype": groups.astype(str)} | covariates)
    return adjust(outcome, table, ["subtype"]).adjusted.term_tests["p_value"][0] < ALPHA


def confounder_measured_twice(rng, n=400):
    groups = rng.integers(2, size=n)
    burden = rng.normal(size=n) + groups
    sizes = {name: burden + rng.normal(0, 0.12, n) for name in ("by_ct", "by_pathology")}
    return remains(follow(rng, 0.02 * np.exp(0.4 * burden)), groups, sizes)


def confounder_often_missing(rng, is_staged, n=400):
    """It is missing for 30% of one group and 60% of the other."""
    groups = rng.integers(2, size=n)
    burden = rng.normal(size=n) + groups
    burden = np.digitize(burden, [0, 1]) if is_staged else burden
    recorded = pd.Series(burden.astype(str) if is_staged else burden)
    recorded = recorded.mask(rng.random(n) < 0.3 + 0.3 * groups)
    return remains(follow(rng, 0.02 * np.exp(0.6 * burden)), groups, {"burden": recorded})


def two_groups(rng, n, features, distance):
    direction = rng.normal(size=features)
    shift = distance * direction / np.linalg.norm(direction)
    return rng.normal(size=(n, features)) + np.outer(np.arange(n) % 2, shift)


def gap_is_missed(rng, is_tree, beyond=1.0, n=120, features=50):
    """Two equal groups lie `beyond` the width that the finding says could be shown."""
    width = detectable_by_trough(n, features, 5) if is_tree else detectable_by_dip(n, features)
    values = two_groups(rng, n, features, width + beyond)
    if is_tree:
        tree = grow(Views.of({"view": values}), [2], 1, least=5, nodes=0)
        return tree.verdict != "subtypes"
    scores = View("view", values).scores
    return judge(scores, np.zeros(n, int), None, 1, values=values).verdict != "subtypes"


def too_many_subtypes(rng, n=160):
    """Two true groups, each stretched along a continuum, are cut into four."""
    values = two_groups(rng, n, 20, 8) + np.outer(rng.uniform(-4, 4, n), rng.normal(size=20) / 4)
    scores = View("view", values).scores
    verdict = judge(scores, kmeans(scores[:, :3], 4, 1, 4), None, 1, values=values)
    borders = pd.DataFrame(verdict.borders).rename(columns={"first": "subtype", "second": "other"})
    return len(mutually_apart(gaps_between(borders, [0, 1, 2, 3]))) > 2


def is_predictive(outcome, arms, groups, notes=(AT_BASELINE,)):
    """`notes` tell when the view was measured."""

    def test(labels):
        return interaction_test(outcome, arms, labels, fit=fit_newton)[2]

    is_later = LATER_VISIT in notes
    design, _ = judge_design(pd.Series(arms), pd.Series(groups), is_after_baseline=is_later)
    if design != "randomised" or not test(groups) < ALPHA:
        return False
    return AT_BASELINE in notes or p_after_migration(test, groups, arms == 0, 0 * arms, 1) < ALPHA


def side_effects_as_subtype(rng, share, visit=None, n=800):
    """The drug does nothing for survival, but gives a `share` of the robust the frail's symptoms.

    If the table of symptoms names no visit, only the groups' shares in the arms can tell.
    """
    arms, is_frail = rng.integers(2, size=n), rng.random(n) < 0.3
    groups = (is_frail | (arms == 1) & (rng.random(n) < share)).astype(int)
    cells = pd.DataFrame({"id": range(n), "ill": groups} | ({"AVISITN": visit} if visit else {}))
    rows = Rows("symptoms", cells.astype(str), "id", ".", False)
    _, notes = settle_visit(rows, ViewSpec(path="symptoms", scale="numeric"))
    outcome = follow(rng, 0.04 * 3.0**is_frail, end=48)
    return is_predictive(outcome, arms, groups, notes)


def one_changing_effect(rng, treatment, prognosis, n=1400):
    """Each of the two gives a hazard ratio for the first four months, and one for the rest."""
    groups, arms = (rng.random(n) < 0.4).astype(int), rng.integers(2, size=n)
    early, late = (0.05 * a**arms * b**groups for a, b in zip(treatment, prognosis, strict=True))
    return is_predictive(follow(rng, early, end=36, later=late), arms, groups)


def unlike_cohorts(rng, ratio, n=600):
    """Group 1 is the commoner in the cohort of early disease."""
    cohorts = np.arange(n) % 2
    groups = (rng.random(n) < 0.8 - 0.6 * cohorts).astype(int)
    return follow(rng, 0.006 * 10.0**cohorts * ratio**groups, cohorts, 120), groups


def cohort_passes_for_subtype(rng):
    return differs(*unlike_cohorts(rng, 1))


def medians_contradict_the_test(rng):
    outcome, groups = unlike_cohorts(rng, 1.7)
    better, worse = survival_summary(outcome, groups, standardised_curves)["median"].fillna(np.inf)
    return differs(outcome, groups) and worse > better


def differences(rng, log_ratios, n=200):
    groups = np.arange(n) % len(log_ratios)
    outcome = follow(rng, 0.03 * np.exp(log_ratios[groups]))
    test, pairs = logrank(outcome, groups), pairwise_logrank(outcome, groups)
    return OutcomeDifferences(
        permutation_logrank(outcome, groups, 1, 1000).p_value,
        pd.Series(test.observed / test.expected),
        {frozenset((row.group, row.other)): row.p_value for row in pairs.itertuples()},
    )


def false_replication(rng, k, spread):
    """Validation's risks are unrelated to discovery's, whose standard deviation is `spread`."""
    truths = rng.normal(0, spread, k), rng.normal(0, 0.7, k)
    held = replicate(*(differences(rng, truth) for truth in truths)).query("outcome == 'held'")
    return any(t[row.worse] <= t[row.better] for row in held.itertuples() for t in truths)


def clustered_variable_counts(rng, n=200):
    """Clustered features come back under other names: rescaled, and cut into two levels."""
    features = pd.DataFrame(rng.lognormal(size=(n, 7))).add_prefix("feature_")
    is_high = features["feature_1"] > features["feature_1"].quantile(rng.uniform(0.15, 0.85))
    variables = pd.DataFrame({"log": np.log(features["feature_0"]).round(1), "level": is_high})
    return len(clustered(variables, features)) < 2


def excluded_patients_count(rng, n=260):
    """The groups differ only among the 60 patients outside the intention-to-treat population."""
    ids, is_itt, groups = (
        [f"P{i:03}" for i in range(n)],
        np.arange(n) < 200,
        rng.integers(2, size=n),
    )
    view = {"path": "x.csv", "scale": "log2"}
    spec = CohortSpec(views={"x": view}, clinical={"path": "adsl.csv", "rows": "ITTFL = 'Y'"})
    with tempfile.TemporaryDirectory() as folder:
        subjects = pd.DataFrame({"USUBJID": ids, "ITTFL": np.where(is_itt, "Y", "N")})
        subjects.to_csv(Path(folder, "adsl.csv"), index=False)
        used = (
            choose_samples(read_samples(spec, Path(folder).joinpath, {"x": ids})).isna().to_numpy()
        )
    outcome = follow(rng, 0.03 * 20.0 ** (groups * ~is_itt))
    return differs(outcome.take(used), groups[used])


def late_auc(rng, n=150):
    """A score of noise, at a time that between 1 and 15 patients are followed beyond."""
    outcome = follow(rng, np.full(n, 0.04))
    horizon = np.sort(outcome.time)[-rng.integers(1, 16)] - 1e-9
    auc = performance(outcome, rng.normal(size=n), [horizon]).iloc[1]
    return auc["lower"] > 0.5 or auc["upper"] < 0.5


CASES = {
    "Remains after adjusting: a confounder is measured twice": confounder_measured_twice,
    "Remains after adjusting: a numeric confounder is 45% missing": partial(
        confounder_often_missing, is_staged=False
    ),
    "Remains after adjusting: a confounder with three levels is 45% missing": partial(
        confounder_often_missing, is_staged=True
    ),
    "No gap, by a tree: it is 1 wider than the stated width": partial(gap_is_missed, is_tree=True),
    "No gap, by a consensus: it is 1 wider than the stated width": partial(
        gap_is_missed, is_tree=False
    ),
    "Over two subtypes: two groups are cut into four": too_many_subtypes,
    "Predictive: side effects in 10%, recorded at week 8": partial(
        side_effects_as_subtype, share=0.1, visit=8
    ),
    **{
        f"Predictive: side effects in {share:.0%}, with no visit recorded": partial(
            side_effects_as_subtype, share=share
        )
        for share in (0.5, 0.2, 0.1)
    },
    "Predictive: one effect, of 1.5 and then 0.45": partial(
        one_changing_effect, treatment=(1.5, 0.45), prognosis=(2.5, 2.5)
    ),
    "Predictive: one effect of 0.5, and a prognosis that fades": partial(
        one_changing_effect, treatment=(0.5, 0.5), prognosis=(4, 1)
    ),
    "Outcome differs: only the cohorts do": cohort_passes_for_subtype,
    "The worse group has the longer median, in unlike cohorts": medians_contradict_the_test,
    "Held as in discovery: discovery has no difference": partial(false_replication, k=2, spread=0),
    "Held as in discovery: four groups in an unrelated order": partial(
        false_replication, k=4, spread=0.7
    ),
    "A trait recurs: it was clustered under another name": clustered_variable_counts,
    "Outcome differs: only outside the ITT population": excluded_patients_count,
    "An AUC's interval excludes 0.5: the score is noise": late_auc,
}


def false_claims(name, runs):
    return sum(bool(CASES[name](generator(run, name))) for run in range(runs))


def claims_table(runs):
    rows = [[name, f"{false_claims(name, runs)} of {runs}"] for name in CASES]
    return markdown(["Claim, and why it is false", "Made in"], rows)


def gap_width_table(runs):
    """Whether the stated width is where the gap is shown 4 times in 5."""
    rows = []
    for n, features in ((60, 20), (120, 50), (120, 1000), (400, 200)):
        widths = detectable_by_trough(n, features, 5), detectable_by_dip(n, features)
        rows.append([n, features])
        for is_tree, width in zip((True, False), widths, strict=True):
            draws = (generator(run, "gap width") for run in range(runs))
            missed = sum(gap_is_missed(rng, is_tree, 0, n, features) for rng in draws)
            rows[-1] += [width, f"{runs - missed} of {runs}"]
    return markdown(
        ["Patients", "Features", "Tree's width", "Shown", "Consensus's width", "Shown"], rows
    )
