"""Trial analysis, from a lake's files to its tables and report."""

import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from subtype_assets import Lake
from subtype_assets.audit.bundles.recomputed_trials import recompute_trials
from subtype_assets.audit.lineage import Lineage
from subtype_assets.audit.people.withdrawal import withdraw
from subtype_assets.ingest.demo.gene_pairs import cohort_files
from subtype_assets.ingest.demo.quality_of_life import wide_files
from subtype_assets.methods.simulate.gene_pairs import PairDisease
from subtype_assets.methods.simulate.trials import CONTROL, Truth, simulate_trial
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.run import StepFailure
from subtype_assets_tests.browser import check_report
from subtype_assets_tests.lakes import build, edit, write

PLANTED = Truth(treatment_hr=(0.35, 1.0))
QUICK = {"learners": ["kmeans"], "k": 2, "endpoints": ["os"], "variables": ["age", "arm"]}
TREATMENT = {"arm": "arm", "control": CONTROL}


def add_trial(lake, name, size=150, truth=PLANTED, change=lambda subjects: subjects):
    trial = simulate_trial(name, {"drug": size, CONTROL: size}, truth)
    for path, text in wide_files(name, replace(trial, subjects=change(trial.subjects))).items():
        write(lake, path, text)


def trial_lake(root, truth=PLANTED, size=150, **study):
    """The study "qol" of the treated arm of the trial "first", not yet built."""
    lake = Lake(root)
    add_trial(lake, "first", size, truth)
    settings = {"preset": "quality_of_life", "discovery": ["first"], "where": "arm = 'drug'"}
    write(lake, "studies/qol.yaml", settings | QUICK | study)
    return lake


def verdict_of(lake, study="qol"):
    return lake.sql(f"select * from treatment_verdict where study = '{study}'").iloc[0]


def report_of(lake, study="qol"):
    return (lake.layout.reports / f"{study}.html").read_text()


@pytest.fixture(scope="module")
def demo(demo_lake):
    return demo_lake("quality-of-life")


def test_the_demo_finds_what_was_planted(demo):
    verdict = verdict_of(demo, "quality_of_life")
    assert verdict[["verdict", "cohort", "evidence"]].tolist() == [
        "predictive",
        "pooled",
        "independent",
    ]
    assert verdict["trials"] == "qol_phase2, qol_phase3"
    assert demo.sql("select verdict from structure")["verdict"][0] == "subtypes"
    assert len(demo.sql("select * from labels")) == 719
    right = demo.sql(
        "select avg(((subtype = 'A') = (planted_subtype = 'well'))::int) as share "
        "from trial_patients join clinical using (cohort, patient) group by cohort"
    )
    assert len(right) == 4 and right["share"].min() > 0.95
    ratios = demo.sql(
        "select lower, upper from hazard_ratios where cohort = 'pooled' and endpoint = 'os' "
        "and model = 'treatment_in_subtype' order by level"
    )
    assert (ratios["lower"] < [0.6, 1]).all() and (ratios["upper"] > [0.6, 1]).all()


def test_one_interaction_test_is_primary_and_the_others_are_adjusted(demo):
    tests = demo.sql("select * from survival_tests where test = 'interaction'")
    others = tests[~tests["is_primary"]]
    assert len(tests) - len(others) == 1 and (others["fdr"] >= others["p_value"]).all()
    discovery = tests[tests["cohort"] == "discovery"]
    assert set(discovery["evidence"]) == {"apparent", "cross_validated"}
    assert set(discovery["df"]) == {2}
    assert "qol_single_arm" not in set(tests["cohort"])


def test_the_kernels_agree_with_lifelines_on_the_pooled_trials(demo):
    lineage = Lineage.named(Ledger(demo.layout), "quality_of_life")
    figures = recompute_trials(lineage, Objects(demo.layout))
    assert len(figures) == 10 and all(figure.agrees for figure in figures)


def test_the_classifier_labels_every_arm_of_the_discovery_trial(demo):
    calls = demo.sql(
        "select t.subtype = c.subtype as is_same, c.subtype <> l.subtype as is_moved "
        "from trial_patients t join discovery_calls c using (cohort, patient) "
        "join labels l using (cohort, patient) where c.subtype is not null"
    )
    assert calls["is_same"].all() and calls["is_moved"].any()


def test_benefit_rates_count_the_patients_of_the_files(demo):
    counted = demo.sql(
        "select count(*) filter (best_response in ('CR', 'PR') or best_response = 'SD' "
        "and pfs_days >= 182.625) as successes, count(*) as patients from assignments "
        "join clinical using (cohort, patient) where cohort = 'qol_single_arm' and subtype = 'B'"
    )
    rates = demo.sql(
        "select successes, patients from benefit_rates where cohort = 'qol_single_arm' "
        "and subtype = 'B' and measure = 'clinical_benefit'"
    )
    assert rates.to_numpy().tolist() == counted.to_numpy().tolist()


def test_the_report_has_its_sections_and_the_checklist_points_to_them(demo):
    text, page = (
        check_report(demo.layout.reports / "quality_of_life.html"),
        report_of(demo, "quality_of_life"),
    )
    assert "Predictive:" in text and "It has one arm" in text
    assert not re.search(r"(first|phase\d|single)-\d{5}", page)
    titles = set(re.findall("<h2>(.*?)</h2>", page))
    rows = re.findall("<tr>(<td.*?)</tr>", page.split('id="checklist"')[1])
    places = {p for row in rows for p in re.findall(">([^<]*)</td>", row)[3].split(", ")}
    assert {"Treatment", "Patient flow"} <= places - {""} <= titles


def test_a_fifth_trial_is_assigned_and_pooled_without_reclustering(demo, tmp_path):
    lake = Lake(shutil.copytree(demo.layout.root, tmp_path / "lake"))
    trial = simulate_trial("fifth", {"immunotherapy": 100, CONTROL: 100}, Truth())
    for path, text in wide_files("qol_fifth", trial).items():
        write(lake, path, text)
    built = {key.split("/", 2)[2] for key in build(lake) if key.startswith("studies/")}
    assert {"assignments/qol_fifth", "trials/qol_fifth", "trials/pooled"} <= built
    shared = {
        "trials/pooled",
        "pooled",
        "replication",
        "treatment",
        "endpoint_exclusions",
        "feature_quartiles",
        "publish",
        "report",
    }
    assert {key for key in built if "qol_fifth" not in key} <= shared
    gained = (
        verdict_of(lake, "quality_of_life")["patients"]
        - verdict_of(demo, "quality_of_life")["patients"]
    )
    assert 195 <= gained <= 200


def test_without_validation_the_held_out_patients_give_the_verdict(tmp_path):
    lake = trial_lake(tmp_path, size=300)
    build(lake)
    verdict = verdict_of(lake)
    assert verdict[["verdict", "evidence"]].tolist() == ["predictive", "cross_validated"]
    assert 440 <= verdict["patients"] <= 450


def test_single_arm_trials_without_follow_up_say_what_they_cannot_show(tmp_path):
    lake = trial_lake(tmp_path, size=20, features={"cox_p": None}, where=None, endpoints=[])
    edit(lake, "studies/qol.yaml", discovery=["first", "second"], correct=False)
    for name in ("first", "second"):
        add_trial(lake, name, 20, change=lambda subjects: subjects.assign(arm="drug"))
        edit(lake, f"cohorts/{name}.yaml", endpoints={}, treatment={"arm": "arm"})
    build(lake)
    assert verdict_of(lake)[["verdict", "obstacle"]].tolist() == ["no_evidence", "no_comparison"]
    assert "cannot be tested" in report_of(lake)


def test_a_continuum_is_reported_as_prognostic_strata(tmp_path):
    lake = trial_lake(tmp_path, Truth(gap=0, severity_hr=1.6, treatment_hr=(0.7, 0.7)), 300)
    build(lake)
    assert "Prognostic strata:" in report_of(lake)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Blind subtypes, and validation trials of which none can speak of treatment by subtype."""
    root = tmp_path_factory.mktemp("awkward")
    lake = trial_lake(root, features={"cox_p": None}, where=None, validation=["v_*"])
    add_trial(lake, "v_registry")
    edit(lake, "cohorts/v_registry.yaml", treatment=TREATMENT | {"randomised": False})
    add_trial(lake, "v_no_events", 20, change=lambda subjects: subjects.assign(os_event=0))
    add_trial(lake, "v_no_calls", 20)
    view = {"path": "../data/demo/v_no_calls.clinical.csv", "scale": "mixed", "columns": ["age"]}
    edit(lake, "cohorts/v_no_calls.yaml", views={"baseline": view})
    add_trial(lake, "v_lopsided", 60)
    items = pd.read_csv(root / "data/demo/v_lopsided.c30.csv")
    arms = pd.read_csv(root / "data/demo/v_lopsided.clinical.csv")["arm"]
    kept = items[(arms == "drug") | (items.index % 3 == 0)]
    write(lake, "data/demo/v_lopsided.c30.csv", kept.to_csv(index=False))
    build(lake)
    return lake


def test_only_randomised_comparisons_give_the_verdict(awkward):
    designs = dict(awkward.sql("select cohort, design from trials").to_numpy())
    assert (designs["v_registry"], designs["v_lopsided"]) == ("not_randomised", "unbalanced")
    assert verdict_of(awkward)[["cohort", "evidence"]].tolist() == ["discovery", "blind"]
    overall = awkward.sql("from hazard_ratios where model = 'treatment'").set_index("cohort")
    assert overall["patients"]["pooled"] == 84
    assert overall["hr"].isna().to_dict() == {c: c == "v_no_events" for c in overall.index}
    assert "may be confounding" in report_of(awkward)
    assert "Not tested in validation, where no trial allows it" in report_of(awkward)


def test_the_populations_add_up_and_the_evaluable_are_compared_with_the_rest(awkward):
    rows = awkward.sql("from arm_summary where cohort = 'v_lopsided'")
    whole = rows[rows["subtype"].isna()].pivot(index="arm", columns="population", values="events")
    counted = awkward.sql(
        "select sum(os_event) as n from clinical where cohort = 'v_lopsided' "
        "group by arm order by arm"
    )
    assert whole["itt"].tolist() == counted["n"].tolist()
    assert whole.drop(columns="itt").sum(axis=1).tolist() == whole["itt"].tolist()
    within = rows.dropna(subset="subtype").groupby("arm")["events"].sum()
    assert within.tolist() == whole["evaluable"].tolist()
    tests = awkward.sql("from survival_tests where cohort = 'v_lopsided'").set_index("test")
    assert tests["p_value"]["evaluable_logrank"] > 0
    assert "Not evaluable (n = " in report_of(awkward)


def test_new_follow_up_or_a_withdrawal_redoes_only_its_own_trial(awkward, tmp_path):
    lake = Lake(shutil.copytree(awkward.layout.root, tmp_path / "lake"))
    add_trial(lake, "v_no_events", 20)
    withdraw(lake.layout, "v_no_events", "v_no_events-00001", "consent")
    built = {key.split("/", 2)[2] for key in build(lake) if key.startswith("studies/")}
    assert {key for key in built if key.startswith("trials/")} == {
        "trials/v_no_events",
        "trials/pooled",
    }
    assert "labels" not in built
    overall = lake.sql("from hazard_ratios where model = 'treatment' and cohort = 'v_no_events'")
    assert overall["patients"][0] == 41 and overall["hr"].notna().all()


def test_a_release_is_tested_in_a_new_trial(awkward, tmp_path):
    lake = Lake(shutil.copytree(awkward.layout.root, tmp_path / "lake"))
    lake.release("qol")
    add_trial(lake, "later")
    write(lake, "studies/locked.yaml", {"release": "qol@1", "validation": ["later"]})
    build(lake, "locked")
    verdict = verdict_of(lake, "locked")
    assert verdict[["verdict", "cohort", "evidence"]].tolist() == [
        "predictive",
        "later",
        "independent",
    ]
    areas = lake.sql(
        "from performance where study = 'locked' and metric = 'auc' and endpoint = 'os'"
    )
    assert set(areas["evidence"]) == {"independent"} and (areas["lower"] > 0.5).all()


def test_risk_groups_that_outcomes_shaped_need_another_trial(tmp_path):
    lake, disease = Lake(tmp_path), PairDisease()
    for name in ("east", "west"):
        cohort = disease.cohort(name, 260, normals=40)
        cohort.clinical["arm"] = ["drug", CONTROL] * (len(cohort.clinical) // 2)
        for path, text in cohort_files(name, cohort).items():
            write(lake, path, text)
        edit(lake, f"cohorts/{name}.yaml", treatment=TREATMENT)
    study = {"preset": "gene_pairs", "discovery": ["east"], "where": "arm = 'drug'"}
    study |= {"signature": {"repeats": 1, "shuffles": 2}}
    write(lake, "studies/qol.yaml", study)
    build(lake)
    assert verdict_of(lake)["evidence"] != "apparent"
    edit(lake, "studies/qol.yaml", validation=["west"])
    build(lake)
    assert verdict_of(lake)[["verdict", "cohort"]].tolist() == ["prognostic", "west"]
    assert "Prognostic risk groups:" in report_of(lake)


def test_mistakes_get_one_clear_message(tmp_path):
    lake = trial_lake(tmp_path, size=40, features={"cox_p": None}, trial={"subgroups": "pfs_days"})
    assert "is an outcome" in lake.status().problems[0]
    edit(lake, "studies/qol.yaml", trial={})
    add_trial(lake, "first", 40, change=lambda subjects: subjects.replace({"PR": "shrank"}))
    with pytest.raises(StepFailure, match="values other than CR, PR") as raised:
        build(lake)
    assert "shrank" not in str(raised.value)


def test_the_cdisc_pilot_is_analysed_with_its_three_arms_and_152_events(data, tmp_path):
    lake, adsl = Lake(tmp_path), {"path": f"{data}/trials/cdisc_pilot/adsl.xpt", "id": "USUBJID"}
    times = {"time": "AVAL", "censored": "CNSR", "unit": "days", "id": "USUBJID"}
    cohort = {
        "views": {"baseline": adsl | {"scale": "mixed", "columns": ["AGE", "SEX", "MMSETOT"]}},
        "clinical": adsl,
        "endpoints": {"ttde": times | {"path": f"{data}/trials/cdisc_pilot/adtte.xpt"}},
        "treatment": {"arm": "TRT01P", "control": "Placebo"},
    }
    write(lake, "cohorts/pilot.yaml", cohort)
    write(lake, "studies/pilot.yaml", {"discovery": ["pilot"], "learners": ["kmeans"], "k": 2})
    build(lake)
    test = lake.sql("from survival_tests where test = 'interaction'").iloc[0]
    assert test[["patients", "events", "df"]].tolist() == [254, 152, 2]
    described = set(lake.sql("from arm_characteristics")["variable"])
    assert described == {
        *("AGE", "AGEGR1", "SEX", "RACE", "ETHNIC", "EDUCLVL", "MMSETOT"),
        *("BMIBL", "BMIBLGR1", "HEIGHTBL", "WEIGHTBL", "DURDIS", "DURDSGR1"),
    }
