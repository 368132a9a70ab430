"""A release meets a trial that contradicts it, and trials that are no independent evidence."""

import shutil

import numpy as np
import pytest

from subtype_assets import Lake
from subtype_assets.methods.simulate.trials import Truth
from subtype_assets_tests.lakes import build, build_one, edit, write
from subtype_assets_tests.steps.test_trials import add_trial, report_of, verdict_of

SAME_EFFECT = Truth(treatment_hr=(0.7, 0.7))


def with_a_note(subjects):
    notes = np.resize(["none", "smoker"], len(subjects) - 1)
    return subjects.assign(note=["sister of first-00008", *notes])


def turned(subjects):
    days, is_well = subjects["os_days"], subjects["planted_subtype"] == "well"
    return with_a_note(subjects.assign(os_days=(days / 8).where(is_well, days * 2)))


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("lake"))
    add_trial(lake, "first", 100, SAME_EFFECT, with_a_note)
    add_trial(lake, "second", 100, SAME_EFFECT, turned)
    study = {"discovery": ["first"], "validation": ["second"], "learners": ["kmeans"], "k": 2}
    write(lake, "studies/qol.yaml", study | {"endpoints": ["os"], "covariates": ["age"]})
    build(lake)
    lake.release("qol")
    write(lake, "studies/locked.yaml", {"release": "qol@1", "validation": ["second"]})
    build(lake)
    return lake


@pytest.fixture
def copy(lake, tmp_path):
    return Lake(shutil.copytree(lake.layout.root, tmp_path / "copy"))


@pytest.mark.parametrize("study", ["qol", "locked"])
def test_a_reversed_order_has_not_held_and_is_not_prognostic(lake, study):
    assert "in discovery those two were the other way round" in report_of(lake, study)
    assert verdict_of(lake, study)[["verdict", "is_reversed"]].tolist() == ["no_evidence", True]


def test_a_one_off_cell_reaches_no_report(lake):
    assert set(lake.sql("from baseline_table where variable = 'note'")["level"]) == {
        "none",
        "smoker",
    }
    assert "sister" not in report_of(lake) + report_of(lake, "locked")


def test_a_study_of_a_release_keeps_its_endpoints_and_covariates(copy):
    ratios = copy.sql("from hazard_ratios where study = 'locked'")
    assert set(ratios["endpoint"]) == {"os"} and "age" in set(ratios["variable"])
    edit(copy, "studies/locked.yaml", endpoints=["OS"])
    assert 'no cohort has an endpoint "OS"' in copy.status().problems[0]


def test_a_released_model_is_explained_back_to_its_sources(lake):
    seen = set()
    for step in lake.explain("locked", asset="hazard_ratios").steps:
        assert step.inputs.keys() <= seen
        seen.add(step.asset)
    assert {"cohorts/first/c30", "studies/qol@1/labels", "studies/locked/model"} <= seen


def test_an_outcome_in_where_undoes_the_randomisation(copy):
    edit(copy, "studies/qol.yaml", where="best_response <> 'PD'")
    assert build_one(copy, "studies/qol/trial_patients/first").summary["design"] == "selected"


@pytest.mark.parametrize("settings", [{"id_space": "first"}, {}])
def test_discoverys_patients_do_not_count_in_a_validation_trial(copy, settings):
    shutil.copy(copy.layout.cohorts / "first.yaml", copy.layout.cohorts / "later.yaml")
    edit(copy, "cohorts/later.yaml", **settings)
    edit(copy, "studies/locked.yaml", validation=["later"])
    build(copy, "locked")
    left = 210 - len(copy.sql("from labels"))
    assert copy.sql("from trials where cohort = 'later'")["patients"].tolist() == [left]


def test_an_erasure_reaches_the_rows_of_several_cohorts(copy):
    notes = ["as first-00008", "no"] * 105
    add_trial(copy, "first", 100, SAME_EFFECT, lambda s: s.assign(note=notes))
    build(copy, "qol")
    copy.release("qol", "new notes")  # or else its figures are emptied
    copy.erase("first", "first-00008", "request")
    levels = copy.sql("from baseline_table where cohort = 'discovery' and variable = 'note'")
    assert set(levels["level"]) == {"as erased", "no"}
    assert not copy.verify().breaks
