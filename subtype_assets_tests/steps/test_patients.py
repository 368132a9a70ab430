"""Who takes part in a study, and why the others do not."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets import RunError
from subtype_assets.steps import tables
from subtype_assets.steps.graph.outcome_names import is_outcome_name
from subtype_assets_tests.lakes import DISEASE, add_cohort, build_one, edit, small_lake, write

STUDY = "studies/small.yaml"


@pytest.fixture
def lake(tmp_path):
    return small_lake(tmp_path)


def read(lake, name):
    return pd.read_csv(lake.layout.root / f"data/demo/north.{name}", sep="\t")


def chosen(lake, **settings):
    edit(lake, STUDY, **settings)
    made = build_one(lake, "studies/small/patients")
    return made(tables.PATIENTS), made(tables.EXCLUSIONS)


def test_a_null_condition_has_a_reason_of_its_own(lake):
    clinical = read(lake, "clinical.tsv")
    clinical.loc[:4, "stage"] = None
    write(lake, "data/demo/north.clinical.tsv", clinical)
    patients, left_out = chosen(lake, where="stage <> 'III'")
    assert set(patients["patient"]) == set(clinical["patient"][clinical["stage"].isin(["I", "II"])])
    assert left_out["reason"].str.contains("missing").sum() == 5
    assert len(patients) + len(left_out) == len(clinical)


def test_the_unsequenced_are_not_wild_type(lake):
    calls = read(lake, "maf")
    calls = calls[calls["Tumor_Sample_Barcode"] > "north-00010"]
    write(lake, "data/demo/north.maf", calls)
    patients, _ = chosen(lake, where="not mutated('SIM00001', 'sim00002')")
    carriers = calls["Hugo_Symbol"].isin(["SIM00001", "SIM00002"])
    sequenced, mutant = (set(c["Tumor_Sample_Barcode"]) for c in (calls, calls[carriers]))
    assert set(patients["patient"]) == sequenced - mutant


def test_a_misspelled_gene_is_refused(lake):
    with pytest.raises(RunError, match="misspelling"):
        chosen(lake, where="not mutated('SIM0001')")


def test_a_condition_reads_no_file(lake):
    with pytest.raises(RunError, match="`where`"):
        chosen(lake, where=f"(select count(*) from read_text('{lake.layout.root / STUDY}')) > 0")


@pytest.mark.parametrize(("id_space", "expected"), [(None, 160), ("hospital", 80)])
def test_the_same_id_is_one_person_only_within_an_id_space(lake, id_space, expected):
    write(lake, "cohorts/twin.yaml", (lake.layout.cohorts / "north.yaml").read_text())
    for name in ("north", "twin"):
        edit(lake, f"cohorts/{name}.yaml", id_space=id_space)
    patients, left_out = chosen(lake, discovery=["twin", "north"], keep_suspect_samples=True)
    assert (len(patients), len(left_out)) == (expected, 160 - expected)


def test_other_arms_must_meet_the_rest_of_the_condition(lake):
    clinical = read(lake, "clinical.tsv").assign(arm=np.resize(["drug", "placebo"], 80))
    write(lake, "data/demo/north.clinical.tsv", clinical)
    edit(lake, "cohorts/north.yaml", treatment={"arm": "arm", "control": "placebo"})
    patients, _ = chosen(lake, where="arm = 'drug' and age > 55")
    roles = clinical[clinical["age"] > 55].set_index("patient")["arm"]
    expected = roles.map({"drug": "discovery", "placebo": "other_arm"}).to_dict()
    assert patients.set_index("patient")["role"].to_dict() == expected


def test_references_are_spared_by_where(lake):
    clinical = read(lake, "clinical.tsv")
    patients, _ = chosen(lake, where="sex = 'male'", reference=["sex = 'female'", "stage = 'I'"])
    is_reference = (clinical["sex"] == "female") & (clinical["stage"] == "I")
    counts = {"discovery": (clinical["sex"] == "male").sum(), "reference": is_reference.sum()}
    assert patients["role"].value_counts().to_dict() == counts


def test_an_empty_column_of_the_matrix_is_excluded(lake):
    write(
        lake, "data/demo/north.counts.tsv", read(lake, "counts.tsv").assign(**{"north-00003": None})
    )
    assert chosen(lake)[1]["sample"].tolist() == ["north-00003"]


def test_a_pattern_takes_in_a_later_cohort(lake):
    add_cohort(lake, "north_east", 30)
    assert len(chosen(lake, discovery="north*")[0]) == 110


def test_an_undeclared_outcome_cannot_be_a_feature(lake):
    write(
        lake, "data/demo/north.clinical.tsv", read(lake, "clinical.tsv").assign(os_days=range(80))
    )
    view = {
        "path": "../data/demo/north.clinical.tsv",
        "scale": "mixed",
        "columns": ["age", "os_days"],
    }
    edit(lake, "cohorts/north.yaml", views={"baseline": view})
    with pytest.raises(RunError, match='"os_days", an outcome'):
        chosen(lake)


def with_pairs(lake, column, types, **cohort):
    """Make the 80 samples those of 40 patients; the second of each is the normal one."""
    ids = read(lake, "clinical.tsv")["patient"]
    rows = {
        "sample": ids,
        "patient": [f"P{n // 2}" for n in range(80)],
        column: np.resize(types, 80),
    }
    write(lake, "samples.tsv", pd.DataFrame(rows))
    views = {"mrna": {"path": "../data/demo/north.counts.tsv", "scale": "counts"}}
    write(lake, "cohorts/north.yaml", {"views": views, "samples": "../samples.tsv"} | cohort)
    return set(ids[1::2])


@pytest.mark.parametrize(
    ("column", "types", "cohort"),
    [
        ("sample_type", ["T", "N"], {}),
        ("sample_type", ["tumor", "tumor-adjacent"], {}),
        ("sample_type", ["x", "y"], {"recode": {"sample_type": {"x": "tumour", "y": "normal"}}}),
        ("tissue", ["tumour", "normal"], {"rename": {"tissue": "sample_type"}}),
        ("keep", ["a", "b"], {"samples": {"path": "../samples.tsv", "rows": "keep = 'a'"}}),
    ],
)
def test_normal_tissue_is_never_clustered(lake, column, types, cohort):
    normals = with_pairs(lake, column, types, **cohort)
    patients, left_out = chosen(lake)
    assert (len(patients), set(left_out["sample"])) == (40, normals)


@pytest.mark.parametrize("stages", [["Stage I", "Stage IIA", "Stage IV"], [1, 2, 4]])
def test_stage_is_understood_however_it_is_written(lake, stages):
    clinical = read(lake, "clinical.tsv").assign(stage=np.resize(stages, 80))
    if isinstance(stages[0], str):
        clinical.loc[0, "stage"] = "Stage X"
    write(lake, "data/demo/north.clinical.tsv", clinical)
    kept = set(chosen(lake, where="stage <> 'IV'")[0]["patient"])
    assert kept - {"north-00001"} == set(
        clinical["patient"][clinical["stage"].isin(stages[:2])]
    ) - {"north-00001"}


def test_cohorts_may_spell_a_column_and_its_levels_differently(lake):
    south = add_cohort(lake, "south", 30).rename(columns={"age": "AGE"})
    write(lake, "data/demo/south.clinical.tsv", south.assign(sex=south["sex"].str.upper()))
    assert len(chosen(lake, discovery=["north", "south"], where="age > 18")[0]) == 110
    variables = build_one(lake, "studies/small/variables")(tables.COLUMNS)
    assert (variables["age"].count(), "AGE" in variables) == (110, False)
    assert set(variables["sex"]) == {"female", "male"}


def test_cohorts_in_different_scales_are_different_batches(lake):
    add_cohort(lake, "south", 30)
    edit(lake, "cohorts/north.yaml", batch="lab")
    edit(
        lake,
        "cohorts/south.yaml",
        batch="lab",
        views={"mrna": {"path": "../logs.tsv", "scale": "log2"}},
    )
    write(lake, "logs.tsv", np.log2(DISEASE.batch("south", 30).counts + 1).reset_index())
    assert chosen(lake, discovery=["north", "south"])[0]["batch"].nunique() == 2


def test_a_column_named_cohort_is_not_silently_replaced(lake):
    write(lake, "data/demo/north.clinical.tsv", read(lake, "clinical.tsv").assign(cohort="test"))
    with pytest.raises(RunError, match="`rename` your column"):
        chosen(lake, where="cohort <> 'test'")


def test_record_numbers_are_not_profiled(lake):
    numbers = {"mrn": range(80), "record": range(5_000_000, 5_000_080)}
    write(lake, "data/demo/north.clinical.tsv", read(lake, "clinical.tsv").assign(**numbers))
    variables = build_one(lake, "studies/small/variables")(tables.COLUMNS)
    assert "age" in variables
    assert not set(numbers) & set(variables)


def test_choosing_a_views_rows_by_outcome_leaves_a_mark(lake):
    view = {"path": "../data/demo/north.clinical.tsv", "scale": "mixed", "columns": ["age", "sex"]}
    edit(lake, "cohorts/north.yaml", views={"baseline": view | {"rows": "pfi_days > 100"}})
    assert build_one(lake, "studies/small/patients").artefact.marks == ["outcome"]


def test_outcomes_are_known_by_name():
    outcomes = ["OverallSurvival", "vitalStatus", "OSmonths", "DTHFL", "responder", "tumor_status"]
    assert all(is_outcome_name(name, ()) for name in outcomes)
    assert not any(is_outcome_name(name, ()) for name in ["dose", "smoking_status", "histology"])
