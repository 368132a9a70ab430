"""Releasing a model, and classifying files with the release."""

import io
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

from subtype_assets import InputError, Lake
from subtype_assets.audit.lineage import Lineage
from subtype_assets.audit.plans.prespecification import validations
from subtype_assets.ingest.demo import network, quality_of_life
from subtype_assets.methods.simulate.trials import Truth, simulate_trial
from subtype_assets.methods.transfer.model import Platform
from subtype_assets.steps.tables import ASSIGNMENTS, STATE
from subtype_assets.steps.transfer.assignments import PLATFORMS
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.releases import unseal
from subtype_assets_tests.lakes import (
    DISEASE,
    QUICK_STUDY,
    add_cohort,
    build,
    build_one,
    edit,
    small_lake,
    subtype,
    write,
)
from subtype_assets_tests.steps.test_validation import add_array

CALL = ["patient", "subtype", "confidence"]


def assigned(lake, cohort, study="small"):
    rows = lake.sql(f"from assignments where cohort = '{cohort}' and study = '{study}'")
    return rows.sort_values("patient", ignore_index=True)[CALL]


def assert_same(calls, expected):
    calls, expected = (frame[CALL].reset_index(drop=True) for frame in (calls, expected))
    pd.testing.assert_frame_equal(calls, expected, check_dtype=False, check_exact=True)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = small_lake(tmp_path_factory.mktemp("lake"), validation=["south", "array"])
    add_cohort(lake, "south", 40)
    add_array(lake, "array", 60)
    build(lake)
    lake.release("small")
    return lake


@pytest.fixture
def copy(lake, tmp_path):
    return Lake(shutil.copytree(lake.layout.root, tmp_path / "copy"))


@pytest.mark.parametrize(
    ("cohort", "file", "like"),
    [("south", "data/demo/south.counts.tsv", None), ("array", "data/array.tsv", "array")],
)
def test_a_call_is_the_same_in_the_study_in_a_file_and_alone(lake, cohort, file, like):
    path = lake.layout.root / file
    calls = lake.classify("small@1", path, like)
    assert calls["subtype"].count() > 0.9 * len(calls)
    assert_same(calls, assigned(lake, cohort))
    table = pd.read_csv(path, sep="\t")
    alone = write(lake, "one.tsv", table.iloc[::-1, [0, 8]])
    assert_same(lake.classify("small@1", alone, like), calls.iloc[[7]])
    turned = write(lake, "turned.tsv", table.set_index("gene_id").T[7:9].reset_index())
    assert_same(lake.classify("small@1", turned, like), calls.iloc[7:9])


def test_the_command_needs_only_the_release_file_and_no_library_of_the_lake(lake, tmp_path):
    file = shutil.copy(lake.layout.releases / "small@1.json", tmp_path / "model")
    counts = lake.layout.root / "data/demo/south.counts.tsv"
    done = subtype(Lake(tmp_path / "none"), "classify", file, counts, PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout.startswith("patient,subtype,confidence,coverage,reason\n")
    calls = pd.read_csv(io.StringIO(done.stdout), float_precision="round_trip")
    assert_same(calls, assigned(lake, "south"))
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pandas" in imported
    assert not imported & {"numba", "dagster", "pandera", "duckdb"}


def test_what_the_model_cannot_judge_gets_no_call(lake):
    counts = DISEASE.batch("south", 40, 0.0).counts

    def reasons(table):
        return set(lake.classify("small@1", write(lake, "odd.tsv", table.reset_index()))["reason"])

    assert reasons(counts[:100]) == {"low_coverage"}
    assert reasons(counts.set_axis(counts.index[::-1])) == {"unlike_discovery"}
    assert reasons(np.log2(counts + 1)) == {"no_calibration"}
    with pytest.raises(InputError, match="has 0 of the 300 features"):
        reasons(counts.rename(index="other_{}".format))
    with pytest.raises(InputError, match='no calibration for "west"'):
        lake.classify("small@1", lake.layout.root / "data/array.tsv", "west")


def test_discoverys_own_patients_get_their_labels(lake):
    calls = lake.classify("small@1", lake.layout.root / "data/demo/north.counts.tsv")
    assert calls["subtype"].tolist() == lake.sql("from labels order by patient")["subtype"].tolist()


def test_a_release_holds_no_patient(lake):
    text = (lake.layout.releases / "small@1.json").read_text()
    assert not [patient for patient in lake.sql("from samples")["patient"] if patient in text]


def test_an_altered_or_swapped_release_is_refused(copy):
    path, counts = copy.layout.releases / "small@1.json", "data/demo/south.counts.tsv"
    path.write_text(path.read_text().replace('"min_coverage":0.8', '"min_coverage":0.1'))
    for release in ("small@1", path):
        with pytest.raises(InputError, match="has changed since it was released"):
            copy.classify(release, copy.layout.root / counts)


def test_only_a_current_study_is_released_and_a_replacement_needs_a_reason(copy):
    assert not copy.release("small").is_new
    edit(copy, "studies/small.yaml", classifier={"rule": "pearson"})
    with pytest.raises(InputError, match="out of date"):
        copy.release("small", "why")
    build(copy)
    with pytest.raises(InputError, match="--reason"):
        copy.release("small")
    done = subtype(copy, "release", "small", "--reason", "another rule")
    assert done.stdout.startswith("Released small@2."), done.stderr
    ledger = Ledger(copy.layout)
    entry = ledger.latest("release", "small@2")
    assert (entry["reason"], entry["run"]) == ("another rule", ledger.head("studies/small").run)
    edit(copy, "studies/small.yaml", guide="missing", learners=["unknown"])
    with pytest.raises(InputError, match="while it fails"):
        copy.release("small", "why")


def test_a_study_validates_a_release_whatever_became_of_discovery(copy):
    expected = assigned(copy, "array")
    add_cohort(copy, "north", 30)
    (copy.layout.studies / "small.yaml").unlink()
    add_array(copy, "later", 60, genes=slice(1, None, 2))
    write(copy, "studies/locked.yaml", {"release": "small@1", "validation": ["array", "later"]})
    done = subtype(copy, "run")
    assert done.returncode == 0, done.stderr
    assert "the release small@1" in " ".join(done.stdout.split())
    assert_same(assigned(copy, "array", "locked"), expected)
    later = copy.sql("from platforms where cohort = 'later'").iloc[0]
    assert later["is_derived"]
    assert later["called"] >= 55


def test_mixed_variables_are_read_as_the_cohort_reads_them(tmp_path):
    lake, random = Lake(tmp_path), np.random.default_rng(1)
    is_ill = random.random(120) < 0.5
    table = pd.DataFrame(
        {
            "id": [f"p{number:03d}" for number in range(120)],
            "years": np.round(random.normal(55 + 20 * is_ill, 4)),
            "ecog": np.where(is_ill, random.choice(["1", "2+"], 120), "0"),
            "sex": random.choice(["M", "F"], 120),
        }
    )
    for name, rows in {"one": table[:80], "two": table[80:]}.items():
        write(lake, f"{name}.tsv", rows)
        view = {"path": f"../{name}.tsv", "scale": "mixed", "columns": ["age", "ecog", "sex"]}
        edits = {"rename": {"years": "age"}, "recode": {"sex": {"M": "male", "F": "female"}}}
        write(lake, f"cohorts/{name}.yaml", {"views": {"baseline": view}} | edits)
    write(
        lake, "studies/small.yaml", QUICK_STUDY | {"discovery": "one", "validation": "two", "k": 2}
    )
    build(lake)
    lake.release("small")
    calls = lake.classify("small@1", tmp_path / "two.tsv")
    assert calls["subtype"].count() == 40
    assert_same(calls, assigned(lake, "two"))
    alone = table[80:].reset_index(drop=True).query("ecog == '1'")[:1]
    assert_same(lake.classify("small@1", write(lake, "p.tsv", alone)), calls.loc[alone.index])
    unknown = lake.classify("small@1", write(lake, "p.tsv", alone.assign(sex="man")))
    assert unknown["reason"].tolist() == ["low_coverage"]


def test_questionnaires_need_a_file_for_each_view_that_the_classifier_reads(tmp_path):
    lake = Lake(tmp_path)
    trial = simulate_trial("first", {"drug": 100, "chemotherapy": 50}, Truth())
    for path, text in quality_of_life.wide_files("trial", trial, has_lc13=True).items():
        write(lake, path, text)
    study = QUICK_STUDY | {"discovery": "trial", "where": "arm = 'drug'", "k": 2}
    write(lake, "studies/small.yaml", study)
    build(lake)
    lake.release("small")
    files = {view: tmp_path / f"data/demo/trial.{view}.csv" for view in ("c30", "lc13")}
    with pytest.raises(InputError, match="c30=FILE lc13=FILE"):
        lake.classify("small@1", files["c30"])
    others = assigned(lake, "trial")
    assert others["subtype"].count() >= 45
    calls = lake.classify("small@1", files)
    assert_same(calls[calls["patient"].isin(others["patient"])], others)

    write(lake, "studies/small.yaml", study | {"classifier": {"features": ["PF2", "FA", "QL2"]}})
    build(lake)
    lake.release("small", "three scales")
    assert set(lake.sql("from classifier_recovery")["features"]) == {3}
    assert lake.classify("small@2", files["c30"])["subtype"].count() >= 140


def test_a_network_model_aligns_a_cohort_through_its_references(tmp_path):
    lake = Lake(tmp_path)
    for path, text in network.files().items():
        write(lake, path, text)
    build(lake, "demo_network")
    lake.release("demo_network")
    expected = assigned(lake, "blood_second", "demo_network")
    path = tmp_path / "data/demo/blood_second.expression.tsv"
    calls = lake.classify("demo_network@1", path, "blood_second")
    assert lake.sql("from platforms")["transfer"].tolist() == ["aligned"]
    assert expected["subtype"].count() > 0.9 * len(expected)
    assert_same(calls[calls["patient"].isin(expected["patient"])], expected)
    alone = pd.read_csv(path, sep="\t")[["gene", expected["patient"][0]]]
    assert_same(
        lake.classify("demo_network@1", write(lake, "one.tsv", alone), "blood_second"), expected[:1]
    )


def test_a_few_patients_get_calls_only_if_their_platform_is_declared(copy):
    counts = DISEASE.batch("south", 40, 0.0).counts
    write(copy, "data/one.tsv", counts.iloc[:, :1].reset_index())
    views = {"mrna": {"path": "../data/one.tsv", "scale": "counts"}}
    write(copy, "cohorts/one.yaml", {"views": views})
    write(copy, "cohorts/declared.yaml", {"views": views, "batch": "north"})
    edit(copy, "studies/small.yaml", validation=["one", "declared"])
    refused = build_one(copy, "studies/small/assignments/one")
    assert refused(ASSIGNMENTS)["reason"].tolist() == ["no_calibration"]
    assert re.search("`batch: north`.*classify --like", refused(PLATFORMS)["problem"][0])
    assert not Platform.from_state(json.loads(refused(STATE)["json"][0])).routes
    called = build_one(copy, "studies/small/assignments/declared")(ASSIGNMENTS)
    assert called["confidence"][0] == assigned(copy, "south")["confidence"][0]


def test_corrected_batches_must_be_named_and_no_cohorts_counts_are_released(tmp_path):
    lake = small_lake(tmp_path, correct=True, validation=["south", "one"], learners=["kmeans"])
    north, south = DISEASE.batch("north", 80, 0.0), DISEASE.batch("south", 20, 0.0).counts
    logs = np.log2(1e6 * north.counts / north.counts.sum() + 1)
    logs.iloc[:, ::2] += np.random.default_rng(0).normal(0, 1.5, (len(logs), 1))
    write(lake, "data/demo/north.clinical.tsv", north.clinical.assign(plate=["p1", "p2"] * 40))
    for name, values in {"north": logs, "south": south, "one": south.iloc[:, :1]}.items():
        write(lake, f"data/{name}.tsv", values.reset_index())
        view = {"path": f"../data/{name}.tsv", "scale": "log2" if name == "north" else "counts"}
        write(lake, f"cohorts/{name}.yaml", {"views": {"mrna": view}})
    edit(lake, "cohorts/north.yaml", clinical="../data/demo/north.clinical.tsv", batch="plate")
    build(lake)
    release = unseal(lake.release("small").file)
    file = write(lake, "p1.tsv", logs.iloc[:, ::2].reset_index())
    for like in (None, "north"):
        with pytest.raises(InputError, match="--like 'north:plate p1' or --like 'north:plate p2'"):
            lake.classify("small@1", file, like)
    labels = lake.sql("from labels order by patient")["subtype"][::2]
    assert lake.classify("small@1", file, "north:plate p1")["subtype"].tolist() == labels.tolist()

    assert not Platform.from_state(release["cohorts"]["one"]["platform"]).routes
    own = Platform.from_state(release["cohorts"]["south"]["platform"]).routes["mrna"].normaliser
    [reference] = [field for field in vars(own.tmm).values() if np.size(field) > 1]
    assert not (np.sort(south, axis=0) == np.sort(reference)[:, None]).all(axis=0).any()


def test_results_that_arrive_after_the_lock_are_released_under_the_same_lock(tmp_path):
    lake = small_lake(tmp_path, validation=["south"], learners=["kmeans"])
    add_cohort(lake, "south", 40)
    whole = yaml.safe_load((tmp_path / "cohorts/south.yaml").read_text())
    write(lake, "cohorts/south.yaml", {"views": whole["views"]})
    build(lake)
    lake.release("small")
    write(lake, "cohorts/south.yaml", whole)
    build(lake)
    assert lake.release("small").name == "small@2"
    assert len(lake.sql("from hazard_ratios where cohort = 'south'", at="small@2"))
    ledger = Ledger(lake.layout)
    [south] = validations(ledger, Lineage.named(ledger, "small@2"))
    assert (south.lock["subject"], south.was_locked_first) == ("small@1", True)
