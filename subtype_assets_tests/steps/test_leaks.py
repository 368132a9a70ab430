"""What must not make or confirm subtypes: outcomes, copies of discovery, zeros and plates."""

import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.validity.clouds import ordinal_with_floor
from benchmarks.validity.leaks import DISGUISES, LEAKS, copies_found, leak_is_found
from subtype_assets import Lake
from subtype_assets.methods.checks.disguised import copied_from
from subtype_assets.methods.checks.measured import Measured
from subtype_assets.methods.checks.outcomes import find_copy
from subtype_assets.methods.transfer.model import LockedModel
from subtype_assets.steps.tables import STATE
from subtype_assets.store.run import StepFailure
from subtype_assets_tests.lakes import build, build_one, write

RNG = np.random.default_rng(0)
VALUES = pd.DataFrame(8 + RNG.normal(size=(60, 80)) + np.outer(np.arange(60) % 2, [2, -2] * 40))
VALUES = VALUES.add_prefix("G").set_axis([f"p{i}" for i in range(60)]).rename_axis("patient")
CLINICAL = VALUES[[]].assign(t=RNG.exponential(20, 60).round(1), e=RNG.integers(0, 2, 60))
FAST = {"learners": ["kmeans"], "seeds": 1, "k": 2}


def add(lake, name, values, clinical=None):
    view = {"path": f"../{name}.tsv", "scale": "log2", "orientation": "samples_in_rows"}
    write(lake, f"{name}.tsv", values.reset_index())
    spec = {"views": {"mrna": view}}
    if clinical is not None:
        write(lake, f"{name}.clinical.tsv", clinical.reset_index())
        spec["clinical"] = f"../{name}.clinical.tsv"
        spec["endpoints"] = {"os": {"time": "t", "event": "e", "unit": "months"}}
    write(lake, f"cohorts/{name}.yaml", spec)


def lake_of(root, values=VALUES, clinical=CLINICAL, **study):
    lake = Lake(root)
    add(lake, "one", values, clinical)
    write(lake, "studies/s.yaml", {"discovery": "one"} | study)
    return lake


@pytest.mark.parametrize("name", LEAKS)
def test_an_outcome_is_known_by_its_values_and_a_strong_marker_is_none(name):
    assert {leak_is_found(name, run) for run in range(3)} == {bool(LEAKS[name])}


def test_a_rare_mutation_may_coincide_with_a_rare_event():
    mutations = (np.random.default_rng(1).random((60, 5000)) < 0.03).astype(float)
    event = mutations[:, np.argmax(mutations.sum(axis=0) == 2)]
    assert find_copy(mutations, event) is None


@pytest.mark.parametrize(
    ("values", "study", "said"),
    [
        (VALUES.assign(G7=9 - CLINICAL["e"]), {}, '"G7" has nearly the same values as the event'),
        (VALUES.assign(G7=np.log2(CLINICAL["t"] + 1)), FAST, '"G7" has .* the time of "os"'),
        (VALUES, {"guide": "target"}, 'the guide "target" has nearly the same'),
    ],
)
def test_a_copy_of_an_outcome_stops_the_run(tmp_path, values, study, said):
    clinical = CLINICAL.assign(target=CLINICAL["e"].map({0: "good", 1: "poor"}))
    lake = lake_of(tmp_path, values, clinical, **study)
    with pytest.raises(StepFailure, match=said):
        build(lake)
    assert lake.sql("from labels").empty


def test_the_check_is_no_input_of_the_labels_and_labels_from_a_file_are_not_blind(tmp_path):
    lake = lake_of(tmp_path, learners={"mine": {"labels": "../mine.tsv"}}, k=2)
    write(lake, "mine.tsv", CLINICAL[["e"]].rename(columns={"e": "group"}).reset_index())
    build(lake)
    assert "outcome" not in build_one(lake, "studies/s/labels").artefact.marks
    assert set(lake.sql("from survival_tests")["evidence"]) == {"unverified"}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_copies_are_found_in_any_disguise_and_new_patients_stay(disguise):
    copies, others = copies_found(disguise, 0)
    assert copies.all()
    assert not others.any()


def test_copies_are_found_in_a_dozen_features_but_equal_answers_are_none():
    assert copies_found("Rounded to one decimal", 0, features=12)[0].mean() > 0.8
    few = Measured(VALUES.to_numpy()[:, :12], "numeric")
    assert copied_from(Measured(few.values * np.arange(1, 13), "numeric"), few).all()
    answers = ordinal_with_floor(np.random.default_rng(0), 1000)
    assert not copied_from(
        Measured(answers[:500], "numeric"), Measured(answers[500:], "numeric")
    ).any()


def test_renamed_and_rescaled_patients_of_one_subtype_do_not_validate(tmp_path):
    lake = lake_of(tmp_path, validation="two", **FAST)
    copied = (VALUES[::2] - VALUES[::2].mean()) * np.geomspace(0.2, 3, 80)
    copied = copied.rename(index=lambda id_: f"new{id_[::-1]}", columns=str.lower)
    add(lake, "two", copied.iloc[::-1, :9:-1].round(2))
    assert build_one(lake, "studies/s/validation_samples/two").summary["patients"] == 0


@pytest.mark.parametrize("study", [{}, FAST], ids=["tree", "consensus"])
def test_zeros_that_mean_missing_make_no_subtypes_and_the_model_reads_them_alike(tmp_path, study):
    values = VALUES * 0 + np.random.default_rng(1).normal(8, 1, VALUES.shape)
    values.iloc[:11, :12] = 0
    lake = lake_of(tmp_path, values, None, **study)
    build(lake, draws=False)
    assert lake.sql("from structure")["verdict"][0] == "no_evidence"
    model = LockedModel.from_state(json.loads(build_one(lake, "studies/s/model")(STATE)["json"][0]))
    [view] = model.views
    assert (
        np.isnan(
            view.harmonise(values[view.ids["feature"]].to_numpy()[:1], view.route("log2", None))
        ).sum()
        == 12
    )


def test_a_consensus_is_checked_against_a_plate_that_nobody_named(tmp_path):
    lake = lake_of(tmp_path, clinical=CLINICAL.assign(plate=["p1", "p2"] * 30), **FAST)
    build(lake, draws=False)
    [found] = lake.sql("from structure").itertuples()
    assert (found.verdict, found.batch_factor) == ("follows_batch", "plate")
