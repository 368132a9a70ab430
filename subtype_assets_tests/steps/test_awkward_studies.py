"""Studies with little or degenerate data still give a report, and claim nothing."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets import Lake, RunError
from subtype_assets_tests.lakes import QUICK_STUDY, build, edit, small_lake, write


def matrix(values, prefix="f"):
    patients = [f"p{number:03d}" for number in range(len(values))]
    names = [f"{prefix}{number}" for number in range(values.shape[1])]
    return pd.DataFrame(values, pd.Index(patients, name="patient"), names).reset_index()


def bare_lake(root, views, **study):
    lake = Lake(root)
    for name, values in views.items():
        write(lake, f"{name}.tsv", values)
    layout = {"scale": "numeric", "orientation": "samples_in_rows"}
    write(lake, "cohorts/c.yaml", {"views": {v: {"path": f"../{v}.tsv", **layout} for v in views}})
    write(lake, "studies/s.yaml", {"discovery": "c", **study})
    return lake


def findings(lake):
    return " ".join(" ".join(lines) for lines in lake.run().studies[0].findings.values())


def change_clinical(lake, **columns):
    path = "data/demo/north.clinical.tsv"
    write(lake, path, pd.read_csv(lake.layout.root / path, sep="\t").assign(**columns))


@pytest.mark.parametrize("shape", [(12, 1), (60, 30)])
def test_noise_and_nothing_else_gives_strata_by_consensus(tmp_path, shape):
    lake = bare_lake(
        tmp_path, {"noise": matrix(np.random.default_rng(1).normal(size=shape))}, preset="consensus"
    )
    build(lake)
    assert lake.sql("from structure")["verdict"].tolist() == ["no_evidence"]
    assert "no gap could be shown" in findings(lake)
    assert {"Survival", "Mutations by subtype"} <= set(lake.sql("from skipped")["analysis"])
    assert lake.sql("from survival_tests").empty


def test_gaps_constants_and_a_missing_view_drop_no_patient(tmp_path):
    random, planted = np.random.default_rng(2), np.arange(60) % 2
    wide = random.normal(size=(60, 200)) + 2 * planted[:, None]
    wide[3, 5], wide[:, 6], wide[:, 7] = np.nan, np.nan, 1.0
    narrow = random.normal(size=(60, 4)) + 3 * planted[:, None]
    views = {"wide": matrix(wide)[:50], "narrow": matrix(narrow, "g")[5:]}
    lake = bare_lake(tmp_path, views, **QUICK_STUDY | {"k": 2})
    build(lake)
    labels = lake.sql("from labels order by patient")["subtype"]
    assert pd.factorize(labels)[0].tolist() == planted.tolist()
    assert lake.sql("from prepared_features where view = 'wide'").shape[0] == 198
    assert lake.sql("from base_partitions where learner = 'kmeans'")["is_fitted"].sum() == 45


def test_no_events_give_no_p_value(tmp_path):
    lake = small_lake(tmp_path, covariates=["age", "stage"])
    change_clinical(lake, pfi_event=0)
    build(lake)
    assert lake.sql("from survival_tests")["p_value"].isna().all()
    assert lake.sql("from hazard_ratios")["hr"].isna().all()
    assert "cannot be tested" in findings(lake)


def test_one_early_death_alone_in_its_group_is_no_finding_at_any_level(tmp_path):
    values = np.random.default_rng(3).normal(size=(100, 5))
    values[0] += 50
    study = QUICK_STUDY | {"k": 2, "min_subtype_size": 1}
    lake = bare_lake(tmp_path, {"x": matrix(values)}, **study)
    write(lake, "clinical.tsv", matrix(values)[["patient"]].assign(days=range(1, 101), died=1))
    endpoint = {"time": "days", "event": "died", "unit": "days"}
    edit(lake, "cohorts/c.yaml", clinical="../clinical.tsv", endpoints={"os": endpoint})
    build(lake)
    p_values = lake.sql("from survival_tests where is_primary").set_index("test")["p_value"]
    assert 0 < p_values["logrank"] < 1e-10
    assert p_values["logrank_permutation"] > 0.005
    assert lake.sql("from structure")["verdict"].tolist() == ["no_evidence"]


def test_subtypes_that_are_only_batches_are_called_so(tmp_path):
    batch = np.arange(80) % 2
    values = np.random.default_rng(4).normal(size=(80, 20)) + 3 * batch[:, None]
    lake = bare_lake(
        tmp_path, {"x": matrix(values)}, **QUICK_STUDY | {"k": 2, "batch_factors": "plate"}
    )
    write(
        lake, "clinical.tsv", matrix(values)[["patient"]].assign(plate=np.array(["a", "b"])[batch])
    )
    edit(lake, "cohorts/c.yaml", clinical="../clinical.tsv")
    build(lake)
    assert lake.sql("from structure")["verdict"].tolist() == ["follows_batch"]


def test_a_failing_learner_is_named_and_the_others_are_kept(tmp_path):
    lake = small_lake(tmp_path, learners=["kmeans", "pfa"])
    with pytest.raises(RunError, match='the learner "pfa" failed'):
        lake.run()
    assert lake.sql("from labels").empty
    edit(lake, "studies/small.yaml", learners=["kmeans"])
    assert not [key for key in build(lake) if "base_partitions" in key]
    assert len(lake.sql("from labels")) == 80


def test_an_outlier_that_was_set_aside_does_not_spoil_the_evidence(tmp_path):
    random = np.random.default_rng(0)
    values = random.normal(size=(2, 8)).repeat(30, axis=0) * 3 + random.normal(size=(60, 8))
    values[0] = random.normal(0, 100, 8)
    study = QUICK_STUDY | {"k": 2, "features": {"standardise": False}}
    lake = bare_lake(tmp_path, {"v": matrix(values)}, **study)
    build(lake)
    assert len(lake.sql("from labels")) == 60
    assert lake.sql("select verdict, patients from structure").to_numpy().tolist() == [
        ["subtypes", 59]
    ]
    assert lake.sql("from stability")["jaccard"].min() > 0.95
