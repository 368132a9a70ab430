"""Failed samples, copies and contradicted sex, from the files to the report."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets import Lake, RunError
from subtype_assets.steps import tables
from subtype_assets.steps.data.sample_checks import SAMPLE_CHECKS
from subtype_assets.steps.transfer.validation_patients import COPIED
from subtype_assets_tests.lakes import QUICK_STUDY, build, build_one, edit, write

LEVELS, *CENTRES = np.random.default_rng(0).normal(0, [[2], [1], [1], [1]], (4, 200))
FOUND = 'select sample, "check", outcome from sample_checks'


def arrays(name, n=60):
    random = np.random.default_rng(list(name.encode()))
    values = 8 + LEVELS + np.resize(CENTRES, (n, 200)) + random.normal(size=(n, 200))
    ids = [f"{name}-{i:03d}" for i in range(n)]
    return pd.DataFrame(values, ids, [f"G{j}" for j in range(200)])


def deliver(lake, name, sex="F", **views):
    settings = {}
    for view, values in views.items():
        write(lake, f"data/{name}_{view}.tsv", values.T.rename_axis("gene").reset_index())
        settings[view] = {"path": f"../data/{name}_{view}.tsv", "scale": "log2"}
    clinical = pd.DataFrame({"patient": views["mrna"].index, "Sex": sex})
    write(lake, f"data/{name}.tsv", clinical)
    write(lake, f"cohorts/{name}.yaml", {"views": settings, "clinical": f"../data/{name}.tsv"})


@pytest.fixture
def lake(tmp_path):
    lake = Lake(tmp_path)
    write(lake, "studies/s.yaml", {"discovery": ["east"], **QUICK_STUDY, "k": 3})
    return lake


def test_faults_are_left_out_counted_and_erasable(lake):
    east, west = arrays("east"), arrays("west")
    east.iloc[0] = np.random.default_rng(1).normal(8, 3, 200)
    west.iloc[5] = east.iloc[7].round(1)
    deliver(lake, "east", mrna=east)
    deliver(lake, "west", mrna=west)
    edit(lake, "studies/s.yaml", discovery=["east", "west"])
    [study] = lake.run().studies
    assert lake.sql(FOUND).to_numpy().tolist() == [
        ["east-000", "noise", "excluded"],
        ["east-007", "duplicate", "flagged"],
        ["west-005", "duplicate", "excluded"],
    ]
    assert lake.sql("from exclusions")["sample"].tolist() == ["east-000", "west-005"]
    assert sorted(lake.sql("from subtypes")["patients"]) == [39, 39, 40]
    [line] = study.findings["Did any samples fail their checks?"]
    assert line.startswith("Left out: 1 sample without signal and 1 sample duplicating")
    report = (lake.layout.reports / "s.html").read_text()
    assert "Sample checks" in report
    assert "east-0" not in report

    lake.erase("east", "east-007", reason="asked")
    assert lake.sql(FOUND).empty  # its values were measured against the patient's
    build(lake, draws=False)
    assert lake.sql(FOUND)["sample"].tolist() == ["east-000"]  # the copy is the same person
    for path in lake.layout.objects.glob("*.parquet"):
        assert (
            not pd.read_parquet(path)
            .select_dtypes(object)
            .astype(str)
            .eq("east-007")
            .any(axis=None)
        )


def test_a_failure_costs_one_view_and_a_copy_all_unless_they_are_kept(lake):
    mrna, protein = arrays("east"), arrays("other").set_axis(arrays("east").index)
    mrna.iloc[0], mrna.iloc[2] = 5, mrna.iloc[1]
    deliver(lake, "east", mrna=mrna, protein=protein)
    used = build_one(lake, "studies/s/patients")(tables.SAMPLES_USED)
    views = used.groupby("patient").size().reindex(mrna.index, fill_value=0)
    assert views.tolist() == [1, 2, 0] + [2] * 57
    edit(lake, "studies/s.yaml", keep_suspect_samples=True)
    assert len(build_one(lake, "studies/s/patients")(tables.SAMPLES_USED)) == 120
    found = build_one(lake, "studies/s/sample_checks")(SAMPLE_CHECKS)
    assert found["outcome"].tolist() == ["flagged"] * 3


@pytest.mark.parametrize(
    "genes", [["XIST", "RPS4Y1"], ["ENSG00000229807.5", "ENSG00000129824.3"], ["7503", "6192"]]
)
def test_sex_is_flagged_and_correcting_it_redoes_no_clustering(lake, genes):
    values, is_male = arrays("east"), np.arange(60) < 25
    if genes[0] != "XIST":
        values.columns = [f"ENSG{j:011d}.1" if "." in genes[0] else f"{j + 1}" for j in range(200)]
    values[genes] = values.iloc[:, :2] / 5 + 6 * np.column_stack([~is_male, is_male])
    recorded = np.where(is_male, "M", "F")
    deliver(lake, "east", ["F", *recorded[1:]], mrna=values)
    found = build_one(lake, "studies/s/sample_checks")(SAMPLE_CHECKS)
    assert found[["sample", "check", "outcome"]].to_numpy().tolist() == [
        ["east-000", "sex", "flagged"]
    ]
    before = build_one(lake, "studies/s/labels").artefact.recipe
    deliver(lake, "east", recorded, mrna=values)
    assert build_one(lake, "studies/s/sample_checks")(SAMPLE_CHECKS).empty
    assert build_one(lake, "studies/s/labels").artefact.recipe == before


def test_near_copies_of_discovery_do_not_validate_it(lake):
    east, west = arrays("east"), arrays("west")
    west.iloc[:20] = east.iloc[:20]
    deliver(lake, "east", mrna=east)
    deliver(lake, "west", mrna=(1.1 * west.iloc[:, 20:] + 1).round(2))
    build(lake)
    edit(lake, "studies/s.yaml", validation=["west"])
    assert not [key for key in build(lake) if key.endswith(("sample_screen", "labels"))]
    left_out = lake.sql("from exclusions")
    assert left_out["sample"].tolist() == west.index[:20].tolist()
    assert set(left_out["reason"]) == {COPIED}


def test_a_kept_failure_is_no_subtype_and_the_report_says_so(lake):
    east = arrays("east")
    east.iloc[0] = np.random.default_rng(1).uniform(0, 40, 200)
    deliver(lake, "east", mrna=east)
    edit(lake, "studies/s.yaml", keep_suspect_samples=True)
    [study] = lake.run().studies
    labels = lake.sql("from labels order by patient")
    assert labels["agreement"].tolist() == [0] + [1] * 59
    assert pd.crosstab(labels["subtype"][1:], np.arange(1, 60) % 3).gt(0).sum().tolist() == [1] * 3
    assert labels["subtype"].nunique() == 3
    assert "1 patient fell into clusters below" in study.findings["Are there subtypes?"][0]


def test_an_unlogged_sample_costs_only_itself_unless_there_are_many(lake):
    east, west = arrays("east"), arrays("west")
    east.iloc[3], west.iloc[4] = 2 ** east.iloc[3], 2 ** west.iloc[4]
    deliver(lake, "east", mrna=east)
    deliver(lake, "west", mrna=west)
    edit(lake, "studies/s.yaml", validation=["west"])
    build(lake)
    assert lake.sql(FOUND).to_numpy().tolist() == [["east-003", "scale", "excluded"]]
    assert sorted(lake.sql("from exclusions")["sample"]) == ["east-003", "west-004"]
    east.iloc[40:] = 2 ** east.iloc[40:]
    deliver(lake, "east", mrna=east)
    with pytest.raises(RunError, match="is declared as log2"):
        build(lake)
