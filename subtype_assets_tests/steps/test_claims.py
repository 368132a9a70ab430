"""Studies in which a sentence would be easy to print, and false."""

import numpy as np
import pandas as pd
import pytest
import yaml

from benchmarks.validity.claims import follow
from subtype_assets import Lake
from subtype_assets.store.run import StepFailure
from subtype_assets_tests.lakes import build, edit, write

QUICK = {"learners": ["kmeans"], "seeds": 1, "k": 2}
OS = {"os": {"time": "time", "event": "event", "unit": "months"}}


def add_cohort(lake, name, rng, groups, outcome, variables=None, shift=1.5, **keys):
    """Each group is raised in its own ten of 40 features."""
    ids = pd.Series([f"{name}-{i:04}" for i in range(len(groups))], name="patient")
    values = (
        8 + rng.normal(size=(len(groups), 40)) + shift * (groups[:, None] == np.arange(40) // 10)
    )
    write(lake, f"{name}.tsv", pd.DataFrame(values, ids).add_prefix("G").round(3).reset_index())
    clinical = {"patient": ids, "time": outcome.time.round(3), "event": outcome.event.astype(int)}
    write(lake, f"{name}.clinical.tsv", pd.DataFrame(clinical | (variables or {})))
    view = {"path": f"../{name}.tsv", "scale": "log2", "orientation": "samples_in_rows"}
    spec = {"views": {"mrna": view}, "clinical": f"../{name}.clinical.tsv", "endpoints": OS}
    write(lake, f"cohorts/{name}.yaml", spec | {"batch": "lab"} | keys)


def claims(lake, study="s", **settings):
    """The study's findings by claim; of several, the first."""
    write(lake, f"studies/{study}.yaml", QUICK | settings)
    build(lake, study, draws=False)
    found = lake.sql(f"from findings where study = '{study}' order by position")
    return found.drop_duplicates("claim").set_index("claim")


@pytest.fixture
def lake(tmp_path):
    return Lake(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_a_confounder_measured_twice_is_adjusted_for_and_missing_values_cost_nobody(lake, rng):
    groups = np.arange(400) % 2
    burden = rng.normal(size=400) + 1.5 * groups
    variables = {name: burden + rng.normal(0, 0.05, 400) for name in ("by_ct", "by_pathology")}
    variables["ldh"] = np.where(np.arange(400) < 180, np.nan, rng.normal(size=400))
    add_cohort(lake, "one", rng, groups, follow(rng, 0.02 * np.exp(0.4 * burden)), variables)
    found = claims(lake, discovery=["one"], covariates=list(variables))
    assert found.loc["survival", "answer"] == "yes"
    assert "p < 0.0001" in found.loc["survival", "text"]
    adjusted = found.loc["adjusted_survival"]
    assert (adjusted["answer"], adjusted["patients"]) == ("not_shown", 400)
    assert "by_ct, by_pathology and ldh" in adjusted["text"] and "180 of ldh" in adjusted["text"]
    held = lake.sql("from hazard_ratios").groupby("model")["variable"].agg(set)
    assert held["adjusted"] == {"subtype", *variables} > held["screened"]


def test_outcomes_are_compared_within_cohorts_unless_the_study_pools(lake, rng):
    """The group that is commoner in early disease does worse in both cohorts."""
    for name, share, hazard in (("early", 0.8, 0.006), ("late", 0.3, 0.06)):
        groups = (rng.random(300) < share).astype(int)
        add_cohort(lake, name, rng, groups, follow(rng, hazard * 1.8**groups, end=120))
    within = claims(lake, discovery=["early", "late"])
    assert "A fares worst" in within.loc["survival", "text"]
    medians = lake.sql("from survival_summary order by subtype")["median_days"]
    assert medians[0] < medians[1]
    pooled = claims(lake, "pooled", discovery=["early", "late"], pool_cohorts=True)
    assert "B fares worst" in pooled.loc["survival", "text"]
    beside = pooled.loc["survival_within_cohorts"]
    assert beside["p_value"] == within.loc["survival", "p_value"]
    assert "the other way round" in beside["text"]


def test_no_gap_is_no_continuum_and_the_width_that_was_needed_is_given(lake, rng):
    groups = np.arange(90) % 3
    add_cohort(lake, "one", rng, groups, follow(rng, np.full(90, 0.03)), shift=0.7)
    found = claims(lake, discovery=["one"], k=3)
    assert found.loc["gap", "answer"] == "not_shown"
    assert 4 < found.loc["detectable_gap", "estimate"] < 6
    assert not found["text"].str.contains("continuum").any()


def test_two_groups_cut_into_four_are_two_subtypes(lake, rng):
    groups = np.arange(200) % 2
    add_cohort(lake, "one", rng, groups, follow(rng, 0.02 * 3.0**groups), shift=3)
    found = claims(lake, discovery=["one"], k=4)
    assert found.loc["gap", "estimate"] == 2 and found.loc["gap", "text"].startswith("Yes, 2: ")
    assert found.loc["gap", "text"].count("(100)") >= 2
    assert "between the groups" in found.loc["survival", "text"]


def test_replication_needs_a_finding(lake, rng):
    groups = np.arange(200) % 2
    alike = follow(rng, np.full(100, 0.03)).take(np.arange(200) // 2)
    add_cohort(lake, "found", rng, groups, alike)
    add_cohort(lake, "other", rng, groups, follow(rng, 0.03 * 2.5**groups))
    found = claims(lake, discovery=["found"], validation=["other"]).loc["replication"]
    assert found["p_value"] < 0.001 and found["answer"] == "not_testable"
    assert (
        found["text"].startswith("Nothing to replicate") and "as in discovery" not in found["text"]
    )


def test_a_difference_that_no_pair_shows_is_not_denied_and_a_name_is_no_risk(lake, rng):
    groups = np.arange(160) % 4
    weak = follow(np.random.default_rng(56), 0.03 * 1.5 ** (groups % 2))
    add_cohort(lake, "found", rng, groups, weak, shift=3)
    add_cohort(lake, "other", rng, groups, follow(rng, 0.03 * 3.0 ** (groups % 2)), shift=3)
    names = {"A": "low", "B": "high", "C": "mixed", "D": "other"}
    found = claims(lake, discovery=["found"], validation=["other"], k=4, names=names)
    assert found.loc["survival", "answer"] == "yes"
    assert "could not tell any two of the subtypes apart" in found.loc["replication", "text"]
    assert not found["text"].str.contains("-risk").any()


def test_replication_names_the_groups_that_it_tested(lake, rng):
    groups, fewer = np.repeat([0, 1, 2], [90, 80, 70]), np.repeat([0, 1, 2], [90, 80, 3])
    for name, own in (("found", groups), ("other", fewer)):
        add_cohort(lake, name, rng, own, follow(rng, 0.03 * 3.0 ** (own == 1)), shift=2.5)
    found = claims(lake, discovery=["found"], validation=["other"], k=3).loc["replication"]
    assert (found["answer"], found["groups"], found["patients"]) == ("partly", "A, B", 170)
    assert (
        "B fares worse than A" in found["text"]
        and "too few patients were called C" in found["text"]
    )


def test_what_was_clustered_does_not_replicate(lake, rng):
    view = {"scale": "mixed", "columns": ["hb", "ldh", "crp"]}
    for name in ("found", "other"):
        groups = np.arange(200) % 2
        variables = {column: 4 * groups + rng.normal(size=200) for column in view["columns"]}
        variables |= {"anaemia": np.where(variables["hb"] < 0, "yes", "no")}
        variables |= {"age": 60 + 8 * groups + rng.normal(0, 10, 200)}
        views = {"labs": view | {"path": f"../{name}.clinical.tsv"}}
        add_cohort(lake, name, rng, groups, follow(rng, np.full(200, 0.03)), variables, views=views)
    claims(lake, discovery=["found"], validation=["other"])
    assert set(lake.sql("from clustered_variables")["variable"]) == {"hb", "ldh", "crp", "anaemia"}
    assert set(lake.sql("from clinical_recurrence")["variable"]) == {"age"}


def add_symptoms(lake, rng, visits, **view):
    """A drug that does nothing, and whose side effects look like frailty after baseline."""
    arms, is_frail = np.arange(400) % 2, rng.random(400) < 0.3
    is_harmed = (arms == 1) & (rng.random(400) < 0.5)
    rows = [
        (
            f"trial-{i:04}",
            week,
            f"S{j}",
            20 + 30 * (is_frail[i] | is_harmed[i] & (week > 0)) + rng.normal(0, 8),
        )
        for i in range(400)
        for week in visits(i)
        for j in range(6)
    ]
    write(lake, "symptoms.tsv", pd.DataFrame(rows, columns=["patient", "week", "PARAMCD", "AVAL"]))
    add_cohort(
        lake,
        "trial",
        rng,
        arms,
        follow(rng, 0.04 * 3.0**is_frail),
        {"arm": np.where(arms, "drug", "placebo")},
        views={"symptoms": {"path": "../symptoms.tsv", "scale": "numeric", "visit": "week"} | view},
        treatment={"arm": "arm", "control": "placebo"},
    )


@pytest.mark.parametrize(
    ("view", "design", "said"),
    [
        ({}, "after_baseline", "(week 8)"),
        ({"baseline_visit": 8}, "shaped_by_arm", "between the arms"),
    ],
)
def test_symptoms_on_treatment_predict_nothing(lake, rng, view, design, said):
    add_symptoms(lake, rng, lambda _: (8, 16), **view)
    found = claims(lake, discovery=["trial"]).loc["interaction"]
    assert found["answer"] == "not_testable" and said in found["text"]
    assert lake.sql("from trials")["design"].tolist() == [design]


def test_groups_from_a_later_visit_are_prognostic_only_from_a_landmark(lake, rng):
    add_symptoms(lake, rng, lambda _: (8, 16))
    found = claims(lake, discovery=["trial"]).loc["prognosis"]
    assert found["p_value"] < 0.05 and found["answer"] == "not_testable"
    assert lake.sql("from treatment_verdict")["verdict"].tolist() == ["no_evidence"]
    edit(lake, "cohorts/trial.yaml", endpoints={"os": OS["os"] | {"landmark": 1}})
    found = claims(lake, discovery=["trial"])
    assert found.loc["prognosis", "answer"] == "not_testable"
    assert "before the visit that formed the groups (week 8)" in found.loc["endpoint", "text"]
    edit(lake, "cohorts/trial.yaml", endpoints={"os": OS["os"] | {"landmark": 2}})
    found = claims(lake, discovery=["trial"]).loc["prognosis"]
    assert found["answer"] == "yes" and found["text"].startswith("From the landmark on")


def test_no_secondary_endpoint_stands_in_for_a_primary_with_few_events(lake, rng):
    groups, arms = (np.arange(200) % 4 < 2).astype(int), np.arange(200) % 2
    variables = {"arm": arms, "stroke": (np.arange(200) < 15).astype(int)}
    keys = {"endpoints": {"stroke": OS["os"] | {"event": "stroke"}} | OS}
    keys["treatment"] = {"arm": "arm", "control": "0"}
    add_cohort(
        lake, "trial", rng, groups, follow(rng, 0.1 / 8 ** (arms * groups)), variables, **keys
    )
    found = claims(lake, discovery=["trial"]).loc["interaction"]
    assert found["answer"] == "not_testable" and 'the endpoint "stroke"' in found["text"]
    tests = lake.sql("from survival_tests where test = 'interaction' and endpoint = 'os'")
    assert tests["p_value"][0] < 0.05 and not tests["is_primary"][0]


def test_a_later_visit_never_stands_in_for_baseline(lake, rng):
    add_symptoms(lake, rng, lambda patient: (8,) if patient < 100 else (0, 8))
    found = claims(lake, discovery=["trial"]).loc["interaction"]
    assert (found["answer"], found["patients"]) == ("not_shown", 300)
    add_symptoms(lake, rng, lambda patient: (8,) if patient < 300 else (0, 8))
    with pytest.raises(StepFailure, match="300 of 400 patients have no row at baseline"):
        build(lake)


def test_weak_side_effects_in_a_view_of_unknown_timing_predict_nothing(lake):
    rng = np.random.default_rng(0)
    arms, is_frail = np.arange(500) % 2, rng.random(500) < 0.3
    groups = (is_frail | (arms == 1) & (rng.random(500) < 0.12)).astype(int)
    outcome, treatment = follow(rng, 0.04 * 5.0**is_frail), {"arm": "arm", "control": "0"}
    add_cohort(lake, "trial", rng, groups, outcome, {"arm": arms}, treatment=treatment)
    found = claims(lake, discovery=["trial"]).loc["interaction"]
    assert found["p_value"] < 0.05 and found["answer"] == "not_shown"
    assert "`before_treatment: true`" in found["text"]
    views = yaml.safe_load((lake.layout.cohorts / "trial.yaml").read_text())["views"]
    for is_before, answer in ((True, "yes"), (False, "not_testable")):
        declared = {name: view | {"before_treatment": is_before} for name, view in views.items()}
        edit(lake, "cohorts/trial.yaml", views=declared)
        assert claims(lake, discovery=["trial"]).loc["interaction", "answer"] == answer


def test_a_delayed_effect_is_named_and_is_not_predictive(lake, rng):
    groups, arms = (rng.random(1400) < 0.4).astype(int), np.arange(1400) % 2
    hazard = 0.05 * 2.5**groups
    outcome = follow(rng, hazard * 1.8**arms, end=36, later=hazard * 0.35**arms)
    variables, treatment = (
        {"arm": np.where(arms, "drug", "placebo")},
        {"arm": "arm", "control": "placebo"},
    )
    add_cohort(lake, "trial", rng, groups, outcome, variables, treatment=treatment)
    found = claims(lake, discovery=["trial"])
    assert found.loc["interaction", "answer"] == "not_shown"
    assert found.loc["proportional_hazards", "p_value"] < 1e-6


def test_patients_outside_the_population_are_in_no_analysis(lake, rng):
    groups, flags = np.arange(130) % 2, {"ITTFL": np.repeat(["Y", "N"], [100, 30])}
    clinical = {"path": "../trial.clinical.tsv", "rows": "ITTFL = 'Y'"}
    endpoints = {"os": OS["os"] | {"path": "../trial.clinical.tsv"}}
    outcome = follow(rng, np.full(130, 0.03))
    add_cohort(lake, "trial", rng, groups, outcome, flags, clinical=clinical, endpoints=endpoints)
    found = claims(lake, discovery=["trial"])
    assert found.loc[["gap", "survival"], "patients"].tolist() == [100, 100]
    reasons = lake.sql("from exclusions")["reason"].value_counts().to_dict()
    assert reasons == {"does not meet the clinical table's `rows`": 30}
