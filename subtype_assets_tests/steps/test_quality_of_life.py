"""Questionnaires over time, from a lake's files to its tables and report."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.validity.claims import follow
from subtype_assets import Lake
from subtype_assets.errors import InputError
from subtype_assets.ingest.repeated_questionnaires import read_qol_scores
from subtype_assets.methods.quality_of_life import time_to_deterioration
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets_tests.lakes import build, edit, write
from subtype_assets_tests.steps.test_claims import QUICK, add_cohort

TREATMENT = {"arm": "arm", "control": "placebo"}
VISITS = {"visit": "visit", "time": "day", "unit": "days"}


def read(folder, path, **settings):
    cohort = {"views": {"x": {"path": path, "scale": "qlq_items"}}, "clinical": path}
    spec = CohortSpec(**cohort, treatment=TREATMENT, quality_of_life={"path": path} | settings)
    return read_qol_scores(spec, folder.joinpath, {})


def test_forty_patients_scores_match_qolr_at_every_visit(data):
    found = read(
        data / "trials", "qlq_c30_qolr_longitudinal.csv", visit="time", time="date", unit="days"
    )
    peer = pd.read_csv(data / "trials/qlq_c30_qolr_longitudinal_scores.csv", dtype={"Id": str})
    peer = peer.melt(["Id", "time"]).dropna().set_index(["Id", "time", "variable"])["value"]
    found = found.assign(scale=found["scale"].str.removesuffix("2"))
    found = found.set_index(["patient", "visit", "scale"])["score"]
    assert len(found) == len(peer)
    assert_allclose(found[peer.index], peer, atol=1e-4)


def test_adqs_gives_what_a_wide_table_gives_without_its_imputed_rows(tmp_path):
    wide = "id,visit,day,q29,q30\nA,0,-2,7,7\nA,6,43,4,\nB,0,1,1,4\n"
    long = (
        "USUBJID,AVISITN,ADY,ABLFL,DTYPE,PARAMCD,AVAL\nB,0,1,Y,,QS30,4\nB,0,1,Y,,QS29,1\n"
        "B,6,1,,LOCF,QS29,1\nA,6,43,,,QS29,4\nA,6,,,,QS30,\nA,0,-2,Y,,QS29,7\nA,0,-2,Y,,QS30,7\n"
        "A,6,43,,,WEIGHT,80\n"
    )
    for name, text in {"wide": wide, "long": long, "twice": long + "A,6,43,,,QS29,5\n"}.items():
        (tmp_path / f"{name}.csv").write_text(text)
    adam = {"visit": "AVISITN", "time": "ADY", "unit": "days"}
    found = read(tmp_path, "wide.csv", **VISITS)
    assert found[["score", "is_baseline"]].to_numpy().tolist() == [[100, 1], [50, 0], [25, 1]]
    pd.testing.assert_frame_equal(found, read(tmp_path, "long.csv", **adam))
    with pytest.raises(InputError, match="rows 5 and 10"):
        read(tmp_path, "twice.csv", **adam)


@pytest.mark.parametrize(
    ("scale", "rule", "times", "events"),
    [
        ("QL2", {}, [10, 30, 0, 20], [1, 1, 0, 0]),
        ("FA", {}, [30, 30, 0, 10], [0, 0, 0, 1]),
        ("QL2", {"is_confirmed": True}, [30, 30, 0, 20], [0, 0, 0, 0]),
        (
            "QL2",
            {"is_confirmed": True, "deaths": pd.Series({"b": 50, "c": 5, "e": 9})},
            [30, 30, 5, 20],
            [0, 1, 1, 0],
        ),
    ],
)
def test_deterioration_follows_its_definition(scale, rule, times, events):
    answers = {"a": [50, 40, 50, 45], "b": [50, 41, None, 0], "c": [50], "d": [50, 60, 70]}
    rows = [
        (patient, visit, 10 * visit, not visit, score)
        for patient, scores in (answers | {"e": [None, 0]}).items()
        for visit, score in enumerate(scores)
        if score is not None
    ]
    scores = pd.DataFrame(rows, columns=["patient", "visit", "time_days", "is_baseline", "score"])
    found = time_to_deterioration(scores, scale, 10, **rule)
    assert found.to_dict("list") == {"time": times, "event": events}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """In the larger subtype alone, the drug spares patients a fall of 6 points at each visit."""
    lake, rng = Lake(tmp_path_factory.mktemp("lake")), np.random.default_rng(1)
    groups, arms = (np.arange(300) % 5 < 2).astype(int), np.arange(300) % 2
    outcome, level = follow(rng, np.full(300, 0.08)), rng.normal(65, 8, 300)
    rows = [
        (f"trial-{i:04}", visit, 60 * visit, level[i] - 6 * visit * (groups[i] or not arms[i]))
        for i in range(300)
        for visit in range(4)
        if 60 * visit < outcome.time[i] * 30.4375 and (not visit or i % 7)
    ]
    answers = pd.DataFrame(rows, columns=["patient", "visit", "day", "QL2"])
    answers["QL2"] = (answers["QL2"] + rng.normal(0, 4, len(answers))).clip(0, 100).round(1)
    write(lake, "qol.tsv", answers)
    keys = {"treatment": TREATMENT, "quality_of_life": {"path": "../qol.tsv"} | VISITS}
    add_cohort(
        lake, "trial", rng, groups, outcome, {"arm": np.where(arms, "drug", "placebo")}, **keys
    )
    write(lake, "studies/s.yaml", QUICK | {"discovery": ["trial"]})
    build(lake, draws=False)
    return lake


def test_a_planted_gain_is_found_in_its_subtype_alone(lake):
    last = lake.sql(
        "from qol_change where visit = 3 and arm = 'drug' and subtype > '' order by subtype"
    )
    assert (last["difference_lower"] < [18, 0]).all() and (last["difference_upper"] > [18, 0]).all()
    rows = lake.sql("from qol_deterioration where arm = 'drug' order by subtype nulls last")
    assert rows["upper"][0] < 0.3 and rows["lower"][1] < 1 < rows["upper"][1]
    assert rows["interaction_p_value"][2] < 1e-6


def test_no_form_is_expected_of_the_dead(lake):
    found = lake.sql(
        "select sum(expected), sum(completed) from qol_completion "
        "where visit = 2 and subtype is null"
    )
    counted = lake.sql(
        "select count(*), count(*) filter (right(patient, 4)::int % 7 > 0) from endpoints "
        "where time_days > 120"
    )
    assert found.to_numpy().tolist() == counted.to_numpy().tolist()


def test_new_answers_recluster_nobody_and_an_erasure_reaches_them(lake, tmp_path):
    lake = Lake(shutil.copytree(lake.layout.root, tmp_path / "lake"))
    answers = pd.read_csv(lake.layout.root / "qol.tsv", sep="\t")
    write(lake, "qol.tsv", answers[answers["visit"] < 3])
    edit(lake, "studies/s.yaml", trial={"quality_of_life": {"counts_death": True}})
    built = {key.split("/", 2)[2] for key in build(lake) if key.startswith("studies/")}
    assert built == {"quality_of_life/trial", "publish", "report"}
    page = (lake.layout.reports / "s.html").read_text()
    assert "than at baseline, or death" in page and "trial-0" not in page
    lake.erase("trial", "trial-0001", "request")
    build(lake, draws=False)
    assert len(lake.sql("from qol_scores where patient = 'trial-0001'")) == 0
    assert not lake.verify().breaks
