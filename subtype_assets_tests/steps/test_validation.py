"""Validation cohorts: who is called, on what scale, and what is concluded."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from subtype_assets.report.findings.record import Topic
from subtype_assets.steps.transfer.validation_patients import COPIED, SHARED
from subtype_assets_tests.lakes import DISEASE, add_cohort, build, edit, small_lake, write

TRUTH = """
    select cohort, subtype, planted_subtype from assignments join clinical using (cohort, patient)
"""


def add_array(lake, name, patients=120, genes=slice(None, None, 2), histology=None, noise=0.3):
    """Normalised log intensities of some genes, each with its own offset and gain."""
    tumours = DISEASE.batch(name, patients, 0.0)
    clinical = tumours.clinical
    if histology:
        clinical = clinical[clinical["histology"] == "glandular"].assign(histology=histology)
    counts = tumours.counts[clinical["patient"]]
    logs = np.log2(1e5 * counts / counts.sum() + 1)[genes]
    random = np.random.default_rng(1)
    values = logs * random.uniform(0.5, 0.9, (len(logs), 1)) + random.normal(
        3, noise, (len(logs), 1)
    )
    write(lake, f"data/{name}.tsv", values.round(3).reset_index())
    write(lake, f"data/{name}.clinical.tsv", clinical)
    settings = {
        "views": {"mrna": {"path": f"../data/{name}.tsv", "scale": "log2"}},
        "clinical": f"../data/{name}.clinical.tsv",
        "endpoints": {"pfi": {"time": "pfi_days", "event": "pfi_event", "unit": "days"}},
    }
    write(lake, f"cohorts/{name}.yaml", settings)


def finding(lake, study, question):
    [result] = lake.run(study).studies
    return " ".join(result.findings[question.value])


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = small_lake(
        tmp_path_factory.mktemp("lake"), validation=["v_*"], guide="histology", covariates=["age"]
    )
    add_cohort(lake, "v_same", 120)
    add_array(lake, "v_array", 200, histology="adenocarcinoma")
    add_array(lake, "v_panel", 30, genes=slice(8))
    add_array(lake, "v_few", 4)
    build(lake)
    return lake


@pytest.fixture(scope="module")
def planted(lake):
    """The planted subtype that each letter stands for."""
    rows = lake.sql(TRUTH.replace("assignments", "labels"))
    return rows.groupby("subtype")["planted_subtype"].agg(lambda own: own.mode()[0])


def test_each_cohort_reaches_the_model_as_its_platform_allows(lake):
    platforms = lake.sql("from platforms").set_index("cohort")
    assert platforms["transfer"].to_dict() == {
        "v_array": "calibrated",
        "v_few": "none",
        "v_panel": "none",
        "v_same": "frozen",
    }
    assert platforms.loc["v_array", "is_derived"]
    assert platforms.loc["v_array", "guide_matches"] == "adenocarcinoma = glandular"
    assert "3% of the classifier's features" in platforms.loc["v_panel", "problem"]
    uncalled = lake.sql("from assignments where cohort in ('v_few', 'v_panel')")
    assert uncalled["subtype"].isna().all()
    assert uncalled.groupby("cohort")["reason"].agg(set).to_dict() == {
        "v_few": {"no_calibration"},
        "v_panel": {"not_evaluable"},
    }


@pytest.mark.parametrize("cohort", ["v_same", "v_array"])
def test_planted_subtypes_are_recovered_whatever_the_case_mix(lake, planted, cohort):
    rows = lake.sql(f"{TRUTH} where cohort = '{cohort}'")
    assert (rows["subtype"].map(planted) == rows["planted_subtype"]).mean() >= 0.9


def test_the_pooled_ratios_are_those_of_a_stratified_cox_model(lake):
    rows = lake.sql(
        "select cohort, subtype, time_days, is_event from assignments "
        "join recurrence using (cohort, subtype) join endpoints using (cohort, patient) "
        "where is_compared"
    )
    frame = pd.get_dummies(rows, columns=["subtype"], drop_first=True, prefix="", prefix_sep="")
    expected = CoxPHFitter().fit(frame, "time_days", "is_event", strata="cohort").hazard_ratios_
    ratios = lake.sql("from hazard_ratios where cohort = 'pooled' and model = 'unadjusted'")
    assert set(ratios["reference"]) == {"A"}
    assert ratios.set_index("level")["hr"].to_dict() == pytest.approx(expected.to_dict(), rel=1e-3)


def test_only_the_pooled_test_is_primary_and_the_rest_are_adjusted(lake):
    tests = lake.sql("from survival_tests where test = 'logrank' and cohort <> 'discovery'")
    assert set(tests["evidence"]) == {"independent"}
    assert tests.loc[tests["is_primary"], "cohort"].tolist() == ["pooled"]
    others = tests[~tests["is_primary"]]
    assert set(others["cohort"]) == {"v_array", "v_same"}
    assert (others["fdr"] >= others["p_value"]).all()
    assert (others["fdr"] > others["p_value"]).any()


def test_the_report_says_what_held(lake):
    text = finding(lake, "small", Topic.ELSEWHERE)
    assert "Yes: progression-free interval differs between the subtypes" in text
    assert "in 2 validation cohorts together" in text
    assert "Not evaluable: v_few and v_panel" in text
    recurrence = lake.sql("from recurrence where cohort = 'v_same'")
    assert (recurrence["in_group_proportion"] > 0.9).all()
    traits = lake.sql("from clinical_recurrence where variable = 'planted_subtype'")
    assert len(traits)
    assert traits["is_same_direction"].all()


def test_a_new_cohort_and_new_follow_up_redo_only_their_own_part(lake):
    def redone():
        built = build(lake)
        return {key.removeprefix("studies/small/") for key in built if key.startswith("studies/")}

    clinical = add_cohort(lake, "v_new", 60)
    own = {
        "validation_samples/v_new",
        "validation/v_new",
        "pooled",
        "replication",
        "publish",
        "report",
    }
    own.add("endpoint_exclusions")
    assert redone() == own | {"assignments/v_new", "feature_quartiles"}
    later = clinical.assign(pfi_days=clinical["pfi_days"] + 30)
    write(lake, "data/demo/v_new.clinical.tsv", later)
    assert redone() == own


def test_an_unclear_guide_names_the_recode_that_settles_it(lake, planted):
    add_array(lake, "v_rough", 200, histology="adenocarcinoma", noise=1.0)
    build(lake)
    problem = lake.sql("from platforms where cohort = 'v_rough'")["problem"][0]
    assert "`recode: {histology: {adenocarcinoma: LEVEL}}`" in problem
    edit(lake, "cohorts/v_rough.yaml", recode={"histology": {"adenocarcinoma": "glandular"}})
    build(lake)
    rows = lake.sql(f"{TRUTH} where cohort = 'v_rough'")
    assert (rows["subtype"].map(planted) == rows["planted_subtype"]).mean() >= 0.9


def test_a_patient_of_discovery_is_known_by_id_space_and_id_or_by_values(tmp_path):
    lake = small_lake(tmp_path, validation=["again", "copy", "namesakes"])
    text = (tmp_path / "cohorts/north.yaml").read_text()
    write(lake, "cohorts/again.yaml", text + "id_space: north\n")
    write(lake, "cohorts/copy.yaml", text)
    old, new = (DISEASE.batch(name, 80, 0.0).counts for name in ("north", "east"))
    counts = pd.concat([new.iloc[:, :70], old.iloc[:, :10]], axis=1).set_axis(old.columns, axis=1)
    write(lake, "data/namesakes.tsv", counts[::-1].reset_index())
    view = {"path": "../data/namesakes.tsv", "scale": "counts"}
    write(lake, "cohorts/namesakes.yaml", {"views": {"mrna": view}})
    build(lake)
    assert lake.sql("from assignments")["cohort"].value_counts().to_dict() == {"namesakes": 70}
    assert lake.sql("from exclusions").value_counts(["cohort", "reason"]).to_dict() == {
        ("again", SHARED): 80,
        ("copy", COPIED): 80,
        ("namesakes", COPIED): 10,
    }


def test_survival_in_the_opposite_order_has_not_held(tmp_path):
    lake = small_lake(tmp_path, validation=["south"], k=2)
    for name, sign in {"north": 1, "south": -1}.items():
        clinical = add_cohort(lake, name)
        days = 1000 + sign * 900 * (clinical["histology"] == "squamous") + clinical.index
        write(lake, f"data/demo/{name}.clinical.tsv", clinical.assign(pfi_days=days, pfi_event=1))
    build(lake)
    text = finding(lake, "small", Topic.ELSEWHERE)
    assert text.startswith("No: ")
    assert "the other way round" in text
    edit(lake, "studies/small.yaml", classifier={"views": ["protein"]})
    assert 'names the view "protein"' in lake.status().problems[0]


def test_a_cohort_of_one_subtype_gets_calls_once_its_mix_is_declared(tmp_path):
    lake = small_lake(tmp_path, validation="array")
    add_array(lake, "array", 160)
    clinical = pd.read_csv(tmp_path / "data/array.clinical.tsv", sep="\t")
    only = clinical["planted_subtype"].mode()[0]
    kept = clinical.loc[clinical["planted_subtype"] == only, "patient"]
    values = pd.read_csv(tmp_path / "data/array.tsv", sep="\t")
    write(lake, "data/array.tsv", values[[values.columns[0], *kept]])
    assert "Calls are withheld in array" in finding(lake, "small", Topic.ELSEWHERE)
    assert set(lake.sql("from assignments")["reason"]) == {"unknown_case_mix"}
    assert "`case_mix: {array: discovery}`" in lake.sql("from platforms")["problem"][0]

    labels = lake.sql(TRUTH.replace("assignments", "labels"))
    letter = labels.loc[labels["planted_subtype"] == only, "subtype"].mode()[0]
    study = {"release": lake.release("small").name, "validation": "array"}
    write(lake, "studies/locked.yaml", study | {"case_mix": {"array": {letter: 1}}})
    build(lake, "locked")
    assert (lake.sql("from assignments where study = 'locked'")["subtype"] == letter).mean() > 0.9
