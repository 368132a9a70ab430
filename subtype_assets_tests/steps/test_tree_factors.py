"""A split that follows a nuisance is named and set aside, and the subtypes beneath it are found."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from subtype_assets import Lake
from subtype_assets.report.findings.record import Topic
from subtype_assets.steps.data.technical import is_technical
from subtype_assets_tests.lakes import build, write
from subtype_assets_tests.steps.test_validation import finding

N, P = 120, 300
IDS = pd.Index([f"p{number:03d}" for number in range(N)], name="patient")
PLANTED = np.arange(N) % 3
SIDE = np.arange(N) >= N // 2
Y_GENES = ["RPS4Y1", "DDX3Y", "KDM5D", "EIF1AY", "UTY", "USP9Y"]


def simulate(nuisance=3.0, subtypes=2.0):
    """Log expression: three subtypes, and a stronger difference between the two `SIDE`s."""
    random = np.random.default_rng(1)
    values = random.normal(8, 1, P) + random.normal(0, 0.7, (N, P))
    values[:, :90] += subtypes * (np.arange(90) % 3 == PLANTED[:, None])
    values[:, 100:200] += nuisance * np.outer(SIDE, random.choice([-1, 1], 100))
    return pd.DataFrame(values, IDS, [f"G{number}" for number in range(P)])


def run(root, values, clinical=None, scale="log2", cohorts=None, cohort=None, **study):
    lake = Lake(root)
    write(lake, "clinical.tsv", pd.DataFrame({"age": 50, **(clinical or {})}, IDS).reset_index())
    for name, rows in values.groupby(np.full(N, "c") if cohorts is None else cohorts):
        write(lake, f"{name}.tsv", rows.reset_index())
        view = {"path": f"../{name}.tsv", "scale": scale, "orientation": "samples_in_rows"}
        settings = {"views": {"mrna": view}, "clinical": "../clinical.tsv"}
        write(lake, f"cohorts/{name}.yaml", settings | (cohort or {}))
    write(lake, "studies/small.yaml", {"discovery": "*", **study})
    build(lake)
    return lake


def check(lake, follows):
    aside = lake.sql("from splits where verdict = 'set_aside'")
    assert aside["follows"].tolist()[:1] == [follows]
    assert lake.sql(
        "from memberships semi join splits using (node) where node like '%aside%'"
    ).empty
    assert adjusted_rand_score(PLANTED, labels(lake)) > 0.95
    assert follows in finding(lake, "small", Topic.STRUCTURE)


def labels(lake):
    return lake.sql("from labels order by patient")["subtype"]


@pytest.mark.parametrize(
    ("column", "values", "follows"),
    [
        ("Gender", np.where(SIDE, 1, 2), "sex"),
        ("PlateID", 1100 + np.arange(N) // 30, "PlateID"),
        ("RIN", np.where(SIDE, 5, 8) + np.arange(N) % 13 / 10, "RIN"),
        ("scan date", [f"{1 + n % 28}/{3 + 6 * s}/2009" for n, s in enumerate(SIDE)], "scan date"),
    ],
)
def test_a_recorded_column(tmp_path, column, values, follows):
    check(run(tmp_path, simulate(), {column: values}), follows)


def test_a_batch_factor_of_any_name(tmp_path):
    check(run(tmp_path, simulate(), {"freezer": SIDE}, batch_factors="freezer"), "freezer")


def test_cohorts_that_were_not_corrected(tmp_path):
    check(run(tmp_path, simulate(), cohorts=np.where(SIDE, "a", "b"), correct=False), "batch")


def test_sex_that_is_only_expressed(tmp_path):
    values = simulate(nuisance=0)
    values[Y_GENES] = values.iloc[:, -6:] + 7 * SIDE[:, None] - 4
    values["XIST"] = values["G250"] - 7 * SIDE + 3
    check(run(tmp_path, values), "sex")


def test_library_depth(tmp_path):
    depth = np.where(SIDE, 0.01, 1)[:, None]
    counts = simulate(nuisance=0).apply(np.exp2) * depth
    counts[:] = np.random.default_rng(2).poisson(counts)
    check(run(tmp_path, counts, scale="counts"), "library depth of mrna")


def test_missing_values(tmp_path):
    is_lost = SIDE[:, None] & (np.random.default_rng(2).random((N, P)) < 0.12)
    check(run(tmp_path, simulate().mask(is_lost)), "missing values in mrna")


def test_a_single_gene(tmp_path):
    values = simulate(nuisance=0).iloc[:, 50:95]
    check(run(tmp_path, values.assign(GSTM1=values["G94"] + 12 * SIDE)), "GSTM1")


@pytest.mark.parametrize(
    "settings",
    [
        {"clinical": {"plate": SIDE, "tissue": SIDE}, "guide": "tissue"},
        {"clinical": {"platform": SIDE}, "compare_with": "platform"},
        {"clinical": {"site": np.where(SIDE, "left colon", "rectum"), "batch_response": SIDE}},
        {"cohorts": np.where(SIDE, "a", "b"), "cohort": {"batch": "together"}},
    ],
    ids=["guide", "known class", "organ and outcome", "cohorts of one batch"],
)
def test_what_may_be_biology_is_not_set_aside(tmp_path, settings):
    lake = run(tmp_path, simulate(subtypes=0), **settings)
    assert adjusted_rand_score(SIDE, labels(lake)) == 1


@pytest.mark.parametrize("column", ["plate", "RIN"])
def test_a_column_that_goes_with_the_guide_is_checked_within_its_levels(tmp_path, column):
    is_spoilt, values = np.arange(N) % 2 == 1, simulate(subtypes=0)
    values.iloc[:, 200:250] += 2.0 * (is_spoilt & SIDE)[:, None]
    recorded = 2 + 4 * SIDE + is_spoilt + (column == "RIN") * np.arange(N) / 1000
    lake = run(tmp_path, values, {column: recorded, "tissue": SIDE}, guide="tissue")
    assert adjusted_rand_score(SIDE, labels(lake)) == 1
    assert lake.sql("from splits where verdict = 'set_aside'")["follows"].tolist() == [column]


def test_a_gap_that_is_only_technical_gives_follows_batch(tmp_path):
    lake = run(tmp_path, simulate(subtypes=0), {"lane": SIDE})
    [verdict] = lake.sql("select verdict, batch_factor from structure").to_numpy().tolist()
    assert verdict == ["follows_batch", "lane"]
    assert "None can be claimed" in finding(lake, "small", Topic.STRUCTURE)


def test_a_split_with_many_plates_on_each_side_is_kept_with_a_warning(tmp_path):
    lake = run(tmp_path, simulate(subtypes=0), {"plate": [f"p{n // 6}" for n in range(N)]})
    assert adjusted_rand_score(SIDE, labels(lake)) == 1
    assert "cannot be told from plate" in finding(lake, "small", Topic.STRUCTURE)


TECHNICAL = (
    "plate,Plate_ID,plateid,bcr_batch,BatchNo,Sentrix_ID,slide,chip type,array,Lane,flow cell,"
    "FlowCellID,run,seq_run,TMT plex,tmt_set,centre,sequencing_center,tissue_source_site,SITEID,"
    "platform,extraction kit,ScanDate,date_of_scan,hybridization.date,LIBSIZE,library size,depth,"
    "read_depth,protein_coding_reads,RIN,rna_integrity_number,DV200,is_ffpe,batch:ch1,tumor_plate,"
    "Median_exon_coverage,dataset,Study ID"
)
BIOLOGY = (
    "known,histology,age,platelets,tumor_site,primary site,biopsy_site,anatomic_site,METSITES,"
    "metastatic_sites,depth_of_invasion,breslow_depth,tumour depth,array_subtype,germinal_center,"
    "urine,ferritin,complex_karyotype,label,diagnosis_date,sample_type,study_arm,template"
)


@pytest.mark.parametrize(("names", "expected"), [(TECHNICAL, True), (BIOLOGY, False)])
def test_technical_columns_are_known_in_any_spelling(names, expected):
    values = pd.Series(["x1", "x2"])
    assert [n for n in names.split(",") if is_technical(n, values) != expected] == []
