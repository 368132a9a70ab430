"""`add` and `study`, from files and from a source."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import anndata
import mudata
import pandas as pd
import pytest

from subtype_assets import InputError, Lake
from subtype_assets.runtime.downloads import fetch_sources
from subtype_assets.specs.study import parse_study
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.ingest.remote.contents import maf, star_counts
from subtype_assets_tests.ingest.remote.servers import Services
from subtype_assets_tests.lakes import DISEASE, EXAMPLES, build, subtype, write

TUMOURS = DISEASE.batch("p", 30)


@pytest.fixture
def lake(tmp_path):
    lake = Lake(tmp_path / "lake")
    write(lake, "counts.tsv", TUMOURS.counts.reset_index())
    return lake


@pytest.fixture
def services(monkeypatch):
    with Services() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        for number in range(6):
            add_patient(running, "TCGA-LUAD", number)
            add_patient(running, "TCGA-LUSC", 100 + number)
        yield running


def add_patient(services, project, number):
    patient = f"TCGA-05-{number:04}"
    calls = maf(f"{patient}-01A-01R-1107-07", ["GENE1"])
    death = {"vital_status": "Dead", "days_to_death": 100 + number, "gender": "male"}
    services.gdc.add_patient(project, patient, star_counts(number), calls, demographic=death)


def test_one_cohort_in_four_formats_has_one_content_hash(lake):
    counts, clinical, root = TUMOURS.counts, TUMOURS.clinical, lake.layout.root
    for suffix, save in (("csv", "to_csv"), ("xlsx", "to_excel"), ("parquet", "to_parquet")):
        getattr(counts.reset_index(), save)(root / f"counts.{suffix}", index=False)
        getattr(clinical[::-1], save)(root / f"clinical.{suffix}", index=False)
        lake.add(suffix, root / f"counts.{suffix}", root / f"clinical.{suffix}")
    anndata.AnnData(counts.T.astype("float32"), clinical.set_index("patient")).write_h5ad(
        root / "all.h5ad"
    )
    lake.add("h5ad", root / "all.h5ad")
    build(lake)
    versions = lake.sql("from cohort_versions")
    assert versions["patients"].tolist() == [30] * 4
    assert versions["content_hash"].nunique() == 1


def test_a_lake_with_its_data_inside_can_be_moved(lake, tmp_path):
    done = subtype(lake, "add", "mine", lake.layout.root / "counts.tsv")
    assert "30 samples by 300 features" in done.stdout
    moved = Lake(shutil.move(lake.layout.root, tmp_path / "elsewhere"))
    assert "cohorts/mine/mrna" in build(moved)


@pytest.mark.parametrize("name", ["../outside", "a/b", "a.b", "", "MINE", "mine"])
def test_a_name_neither_escapes_nor_overwrites(lake, name):
    counts = lake.layout.root / "counts.tsv"
    lake.add("mine", counts)
    before = {path: path.read_bytes() for path in lake.layout.root.parent.rglob("*.yaml")}
    with pytest.raises(InputError):
        lake.add(name, counts, scale="tpm")
    assert {path: path.read_bytes() for path in lake.layout.root.parent.rglob("*.yaml")} == before


def test_the_study_file_works_with_its_comments_switched_on(lake):
    lake.add("mine", lake.layout.root / "counts.tsv")
    with pytest.raises(InputError, match='Did you mean "mine"'):
        lake.study("s", "nine")
    text = lake.study("s", "mine", k=4, where="stage = 'I'").read_text()
    assert parse_study(text, "s").where == "stage = 'I'"
    switched_on = re.sub(r"^# (?=[a-z_]+:| )", "", text, flags=re.MULTILINE)
    assert parse_study(switched_on, "s").covariates == ["age", "sex", "stage"]


def test_a_source_gives_a_version_only_when_it_changes(lake, services):
    added = lake.add("luad", "gdc:TCGA-LUAD")
    assert services.gdc.release in added.inferred[0]
    build(lake)
    assert (fetch_sources(lake.layout), build(lake)) == ([], [])
    add_patient(services, "TCGA-LUAD", 50)
    services.fail("/gdc/status", 404)
    assert "Could not fetch" in fetch_sources(lake.layout)[0]
    assert build(lake) == []
    assert lake.run(fetch=True).built
    assert lake.sql("from cohort_versions")["patients"].tolist() == [6, 7]
    releases = [entry["release"] for entry in Ledger(lake.layout).entries("fetch")]
    assert releases == [services.gdc.release] * 2


def test_the_download_example_fetches_its_cohorts(tmp_path, services):
    lake = Lake(shutil.copytree(EXAMPLES / "nsclc" / "gdc", tmp_path / "lake"))
    done = subtype(lake, "run", "tcga_luad", "tcga_lusc")
    assert done.returncode == 0, done.stderr
    assert pd.unique(lake.sql("from endpoints")["endpoint"]).tolist() == ["os"]
    assert lake.status().problems == []


def test_frames_and_annotated_objects_give_what_their_files_give(lake):
    counts, clinical = TUMOURS.counts, TUMOURS.clinical
    annotated = anndata.AnnData(counts.T.astype("float32"), clinical.set_index("patient"))
    write(lake, "clinical.tsv", clinical)
    lake.add("files", lake.layout.root / "counts.tsv", lake.layout.root / "clinical.tsv")
    lake.add("frames", counts, clinical.sample(frac=1, random_state=0))
    lake.add("named", {"mrna": counts.T, "patients": clinical.set_index("patient")})
    lake.add("anndata", annotated)
    with mudata.set_options(pull_on_update=False):
        lake.add("mudata", mudata.MuData({"mrna": annotated}))
    with pytest.raises(InputError, match="None of the files"):
        lake.add("refused", clinical)
    assert not (lake.layout.root / "added" / "refused").exists()
    build(lake)
    assert lake.sql("from cohort_versions")["content_hash"].value_counts().tolist() == [5]


def test_files_named_after_patients_stay_out_of_the_yaml(lake, tmp_path):
    paths = [tmp_path / f"{patient}.htseq.txt" for patient in TUMOURS.counts.columns[:3]]
    for path, (_, column) in zip(paths, TUMOURS.counts.items(), strict=False):
        column.to_csv(path, sep="\t", header=False)
    added = lake.add("loose", *paths)
    assert "3 samples by 300 features" in added.inferred[0]
    assert TUMOURS.counts.columns[0] not in added.path.read_text()


def test_a_terminal_asks_and_a_run_names_what_it_leaves_out(lake):
    clinical = TUMOURS.clinical[["patient"]].assign(
        time=[None, *range(101, 130)], status=[1, 2] * 15
    )
    counts = TUMOURS.counts.astype(float)
    counts.iloc[0, :20] = None
    write(lake, "clinical.tsv", clinical)
    write(lake, "counts.tsv", counts.reset_index())
    files = [lake.layout.root / name for name in ("counts.tsv", "clinical.tsv")]
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"weeks\n2\n")
    command = [Path(sys.executable).with_name("subtype"), "--lake", lake.layout.root, "add", "c"]
    said = subprocess.check_output([*command, *files], stdin=terminal, stderr=terminal, timeout=120)
    os.close(keyboard), os.close(terminal)
    assert b'15 events in 29 patients, where "status" = 2' in said and b"weeks" in said
    lake.study("s", "c", k=2, learners={"kmeans": {}})
    [warning] = lake.run().warnings
    assert warning.endswith(f"missing in over 20% of patients: {counts.index[0]}.")
    assert lake.sql("from data_warnings")["warning"].tolist() == [warning.partition(": ")[2]]
    assert lake.sql("select feature from dropped_features")["feature"].tolist() == [counts.index[0]]
    left_out = lake.sql("select patient, endpoint from exclusions where endpoint is not null")
    assert left_out.values.tolist() == [[clinical["patient"].iloc[0], "survival"]]


def test_a_file_for_each_sample_gets_the_calls_of_their_matrix(lake, tmp_path):
    lake.add("c", lake.layout.root / "counts.tsv")
    lake.study("s", "c", k=2, learners={"kmeans": {}})
    build(lake)
    lake.release("s")
    paths = []
    for patient, column in TUMOURS.counts.iloc[:, :3].items():
        (tmp_path / patient).mkdir()
        paths.append(str(tmp_path / patient / "quant.sf"))
        quant = pd.DataFrame({"Length": 900, "TPM": 1.5, "NumReads": column}).rename_axis("Name")
        quant.to_csv(paths[-1], sep="\t")
    together = lake.classify("s@1", lake.layout.root / "counts.tsv")
    pd.testing.assert_frame_equal(lake.classify("s@1", paths), together[:3])
